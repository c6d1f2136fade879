// Building blocks. Text only ever enters the page as text nodes, so a name cannot become markup.

export function el(tag = "", properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name || "div");
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key.includes("-") || key === "list") node.setAttribute(key, value);
    else node[key] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(9).filter((child) => child || child === 0));
  return node;
}

export function number(value, digits) {
  if (value === null || value === undefined) return "–";
  digits ??= (Math.abs(value) < 10) + (Math.abs(value) < 100);
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export const button = (text, onclick, classes = "", more = {}) =>
  el(`button${classes}`, { type: "button", onclick, ...more }, text);
export const busy = (text) => el(".busy", { role: "status" }, text);
export const note = (text, bad) => el(bad ? "p.note.bad" : "p.note", { role: bad ? "alert" : null }, text);
export const section = (title, ...children) => el("section.stack", {}, el("h3", {}, title), children);
export const field = (text, properties) => el("label", {}, text, el("input", properties));
export const amount = (text, name, value, more) =>
  field(text, { name, value, type: "number", step: "any", min: 0, inputMode: "decimal", ...more });
export const tick = (text, properties) => el("label.check", {}, el("input", { type: "checkbox", ...properties }), text);

export function choice(text, options, value, properties) {
  const items = Object.entries(options).map(([key, label]) => el("option", { value: key, selected: key === value }, label));
  return el("label", {}, text, el("select", { "aria-label": text, ...properties }, items));
}

export const empty = (title, text, ...more) =>
  el(".empty", {}, el("img", { src: "icon.svg", alt: "" }), el("h2", {}, title), el("p", {}, text), more);

export const figures = (items) =>
  el(".figures", {}, items.map(([name, value, remark]) =>
    el("", { "data-figure": name }, el("small", {}, name), el("b", {}, value), el("small", {}, remark))));

// A column is a title and a function of the row. The first `names` of them hold text.
export function table(columns, rows, { names = 1, properties = () => ({}) } = {}) {
  const kind = (tag, n) => (n < names ? `${tag}.text` : tag);
  return el(".scroll", {}, el("table", {},
    el("tr", {}, columns.map(([title], n) => el(kind("th", n), {}, title))),
    rows.map((row) => el("tr", properties(row), columns.map(([, cell], n) => el(kind("td", n), {}, cell(row)))))));
}

export function toast(text, bad = false) {
  const line = el(bad ? "p.bad" : "p", { role: bad ? "alert" : "status", onclick: () => line.remove() }, text);
  document.getElementById("toasts").append(line);
  setTimeout(() => line.remove(), bad ? 12000 : 5000);
}

// Resolves when it closes: to true if `accept` took the form's values without an error.
export function dialog(title, contents, { action, accept = () => {}, wide } = {}) {
  const problem = el("", { hidden: true });
  const submit = action && el("button.primary", {}, action);
  const form = el("form.stack", {}, el("h2", {}, title), contents, problem,
    el(".row.actions", {}, button(action ? "Cancel" : "Close", () => box.close()), submit));
  const box = el(wide ? "dialog.wide" : "dialog", { "aria-label": title }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      await accept(Object.fromEntries(new FormData(form)));
      box.close("accepted");
    } catch (error) {
      fill(problem, note(error.message, true)).hidden = false;
    }
    submit.disabled = false;
  };
  document.body.append(box);
  box.showModal();
  return new Promise((resolve) => box.addEventListener("close", () => {
    box.remove();
    resolve(box.returnValue === "accepted");
  }));
}

// Shows that it is working, and then what it made or why it could not. A later call wins.
export async function load(place, waiting, make) {
  const turn = (place.turn = {});
  fill(place, busy(waiting));
  const made = await make().catch((error) => note(error.message, true));
  if (place.turn === turn) fill(place, made);
}

export function filePicker(text, properties, take, classes = "") {
  const input = el("input", { type: "file", hidden: true, ...properties });
  input.onchange = () => {
    take([...input.files]);
    input.value = "";
  };
  return [button(text, () => input.click(), classes), input];
}
