import { button, dialog, el, field, toast } from "./dom.js";

export const UPLOAD_MB = 200;
let loggingIn = null;

export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value].flat().map((own) => [key, own]));
  return `api/${path}?${new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== ""))}`;
}

async function logIn() {
  const token = field("Token", { name: "token", type: "password", required: true });
  const accept = (json) => api("POST", "login", { json });
  const done = await dialog("This server needs its token", token, { action: "Open", accept });
  loggingIn = null;
  return done;
}

export async function request(method, path, { query, json, file } = {}) {
  if (file?.size > UPLOAD_MB * 1e6) throw new Error(`${file.name}: larger than the limit of ${UPLOAD_MB} MB`);
  const headers = json ? { "Content-Type": "application/json" } : {};
  const offline = document.getElementById("offline");
  const reply = await fetch(address(path, { ...query, ...(file && { name: file.name }) }), {
    method, headers, body: file ?? (json && JSON.stringify(json)),
    signal: method === "GET" && path.startsWith("cameras") ? AbortSignal.timeout(4000) : null,
  }).catch(() => null);
  offline.hidden = Boolean(reply);
  if (!reply) throw new Error("The server does not answer.");
  if (reply.status === 401 && path !== "login" && (await (loggingIn ??= logIn()))) {
    return request(method, path, { query, json, file });
  }
  if (reply.ok) return reply;
  const detail = (await reply.json().catch(() => null))?.detail ?? `The server failed (${reply.status}).`;
  throw new Error(detail);
}

export async function api(...given) {
  const reply = await request(...given);
  return reply.status === 204 ? null : reply.json();
}

// Fetched first, so that a refusal is shown and not saved as a file.
export function download(text, path, query = () => ({})) {
  return button(text, async ({ currentTarget: own }) => {
    own.disabled = true;
    own.classList.add("busy");
    try {
      const reply = await request("GET", path, { query: query() });
      const href = URL.createObjectURL(await reply.blob());
      el("a", { href, download: reply.headers.get("Content-Disposition").split('"')[1] }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch (error) {
      toast(error.message, true);
    }
    own.disabled = false;
    own.classList.remove("busy");
  });
}

export const reportButtons = (query) =>
  el(".row", {}, Object.entries({ pdf: "PDF", html: "HTML", xlsx: "Excel", csv: "CSV" })
    .map(([kind, text]) => download(text, `report.${kind}`, query)));
