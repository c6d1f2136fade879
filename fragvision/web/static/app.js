import { api } from "./api.js";
import { blastsPage } from "./blasts.js";
import { amount, button, dialog, el, filePicker, fill, note, toast } from "./dom.js";
import { livePage } from "./live.js";
import { photosPage } from "./photos.js";

const PAGES = { photos: photosPage, blasts: blastsPage, live: livePage };
let shown = null;

// A page gives a function that shows a part of it, and stops its work when `signal` aborts.
function route(afresh = false) {
  const [, name = "photos", part = ""] = location.hash.match(/^#(photos|blasts|live)\/?(.*)/) ?? [];
  if (afresh || shown?.name !== name) {
    shown?.leaving.abort();
    const leaving = new AbortController();
    shown = { name, leaving, show: PAGES[name](document.querySelector("main"), leaving.signal) };
    for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  shown.show?.(decodeURIComponent(part));
}

async function editLimits() {
  const limits = await api("GET", "limits");
  const state = el("p.muted");
  const describe = ({ envelope }) =>
    fill(state, envelope.length ? `The specification has ${envelope.length} sieves.` : "There is no specification.");
  const change = (...given) => api(...given).then(describe, (error) => fill(state, note(error.message, true)));
  describe(limits);
  await dialog("Limits", [
    el(".row", {},
      amount("Fines are under (mm)", "fines_mm", limits.fines_mm, { required: true }),
      amount("Oversize is over (mm)", "oversize_mm", limits.oversize_mm, { required: true })),
    state,
    el(".row", {},
      filePicker("Load a specification", {}, ([file]) => change("PUT", "specification", { file })),
      button("Remove it", () => change("DELETE", "specification"), ".quiet")),
    el("small", {}, "A specification is a table with the columns size_mm, min_pct and max_pct."),
  ], { action: "Save", accept: (json) => api("PUT", "limits", { json }) });
  route(true);
}

document.getElementById("limits").onclick = editLimits;
addEventListener("hashchange", () => route());
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, true));
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
route();
