// One photo: its tools, and the panel with its curve and settings.

import { api, reportButtons } from "./api.js";
import { curveChart, shares, sizeFigures } from "./chart.js";
import { amount, busy, button, choice, dialog, el, field, fill, note, number, section, tick, toast } from "./dom.js";
import { Outlines } from "./outlines.js";
import { picture, Viewer } from "./viewer.js";

const TOOLS = {
  split: ["Split", "path", "Draw a line right across a fragment."],
  merge: ["Merge", "path", "Draw a line from one piece to the other."],
  delete: ["Delete", "path", "Click what is not a fragment, or draw across several."],
  draw: ["Draw", "loop", "Draw around a fragment."],
  fines: ["Fines", "loop", "Draw around fines, or click a fragment that is really fines."],
  exclude: ["Exclude", "loop", "Draw around what should not be measured."],
};
const STAGES = { "muck-pile": "Muck pile", "run-of-mine": "Run of mine", crushed: "Crushed" };

export class PhotoEditor {
  #viewer = new Viewer();
  #outlines = new Outlines();
  #queue = Promise.resolve();
  #opened = null;
  #photo = null;
  #tool = "";

  constructor(changed, signal) {
    this.changed = changed;
    this.#viewer.paint = (pen, unit) => this.#outlines.paint(pen, unit);
    this.#viewer.node.append(this.#outlines.key);
    this.tools = el(".row.tools", { role: "toolbar" });
    this.stage = el(".stage", {}, this.tools, this.#viewer.node);
    this.sizes = el("section.stack");
    this.settings = [el(), el(), el()];
    this.panel = el("aside.panel.stack", {}, this.sizes, this.settings);
    addEventListener("keydown", (event) => {
      if (event.target.closest("input, dialog") || !this.#photo) return;
      if (event.key === "Escape") this.#use("");
      if (event.key === "z" && (event.ctrlKey || event.metaKey) && this.#photo.edits) this.#send("DELETE", "/edits/last");
    }, { signal });
  }

  // Called whenever the list is read. It loads only another photo.
  async open({ id }, siblings) {
    this.siblings = siblings;
    if (this.#opened?.id === id) return;
    const opened = (this.#opened = { id });
    this.#photo = this.#outlines.photo = null;
    this.#viewer.show(null, 1, 1);
    this.#viewer.use(null, busy("Opening"));
    [this.sizes, this.tools, ...this.settings].forEach((part) => fill(part));
    try {
      const [photo, image] = await Promise.all([api("GET", `photos/${id}`), picture(`api/photos/${id}/view.jpg`)]);
      if (this.#opened !== opened) return;
      this.#viewer.show(image, photo.width, photo.height);
      await this.#show(photo, true);
    } catch (error) {
      this.#opened = null;
      this.#viewer.use(null, error.message);
    }
  }

  async #show(photo, settings) {
    await this.#outlines.update((this.#photo = photo));
    this.#viewer.redraw();
    this.#drawSizes(photo);
    if (settings) this.#drawSettings(photo);
    this.#use(this.#tool);
    Object.assign(this.stage.dataset, { fragments: photo.labels.length, edits: photo.edits });
  }

  // One at a time, since each answer holds only what changed since the last.
  #send(method, path, json, quietly = false) {
    const { id } = this.#photo;
    const sent = this.#queue.then(async () => {
      const photo = await api(method, `photos/${id}${path}`, { json });
      if (this.#photo?.id === id) await this.#show(photo, method === "PATCH" && !("blast" in json));
      this.changed();
    });
    this.#queue = sent.catch((error) => quietly || toast(error.message, true));
    return quietly ? sent : this.#queue;
  }

  #use(name) {
    this.#tool = name;
    const [, shape, hint] = TOOLS[name] ?? [], outlines = this.#outlines;
    if (name === "line") this.#viewer.use({ shape: "line", done: (ends) => this.#askLength(ends) }, "Drag along something of known length.");
    else if (shape) this.#viewer.use({ shape, done: (points) => this.#send("POST", "/edits", { tool: name, points }) }, hint);
    else this.#viewer.use(null);
    const tool = (key, text, more) => button(text, () => this.#use(key), "", { ariaPressed: key === name, ...more });
    fill(this.tools,
      tool("", "Move"), Object.entries(TOOLS).map(([key, [text, , title]]) => tool(key, text, { title })), el(".gap"),
      button("Undo", () => this.#send("DELETE", "/edits/last"), "", { disabled: !this.#photo.edits, title: "Ctrl+Z" }),
      button(outlines.visible ? "Hide" : "Show", () => {
        outlines.visible = !outlines.visible;
        this.#viewer.redraw();
        this.#use(name);
      }, "", { title: "The outlines" }));
  }

  #askScale(title, label, value, scaleOf, shared) {
    const others = shared ? this.siblings.filter(({ id }) => id !== this.#photo.id) : [];
    const all = others.length > 0 && tick(`Also for the ${others.length} other photos of this group`, { name: "all" });
    const accept = async (form) => {
      const json = { scale: scaleOf(+form.value) };
      await this.#send("PATCH", "", json, true);
      for (const { id, name } of form.all ? others : []) {
        await api("PATCH", `photos/${id}`, { json }).catch((error) => toast(`${name}: ${error.message}`, true));
      }
      this.changed();
    };
    return dialog(title, [amount(label, "value", value, { required: true }), all], { action: "Set the scale", accept });
  }

  async #askLength(ends) {
    if (ends.length < 2) return toast("Drag from one end to the other.");
    if (await this.#askScale("How long is that?", "Length (mm)", null, (mm) => ({ line: `${ends},${mm}` }))) this.#use("");
  }

  #drawSizes({ name, sizes, flags, settings, mm_per_px, labels }) {
    const pooled = tick("Use it all the same", { checked: settings.keep_flagged, onchange: ({ target }) => this.#send("PATCH", "", { keep_flagged: target.checked }) });
    const missing = mm_per_px ? "No rock was found in this photo." : `${number(labels.length, 0)} fragments are outlined. Set the scale to see their sizes.`;
    fill(this.sizes, el("h2", {}, name),
      flags.length > 0 && [note(`This photo is ${flags.join(" and ")}${settings.keep_flagged ? "" : ", and is left out of its blast"}.`), pooled],
      sizes ? [sizeFigures(sizes), curveChart([{ name, sizes }], [], 215), shares(sizes)] : note(missing));
  }

  #drawSettings({ id, name, settings, mm_per_px, balls }) {
    const set = (key, read = (input) => input.value) => ({ onchange: ({ target }) => this.#send("PATCH", "", { [key]: read(target) }) });
    const source = balls.length ? `, from ${balls.length} ball${balls.length > 1 ? "s" : ""}` : "";
    const remove = () => dialog(`Delete ${name}?`, el("p", {}, "Its corrections go with it."), {
      action: "Delete", accept: () => api("DELETE", `photos/${id}`).then(this.changed),
    });
    fill(this.settings[0], section(mm_per_px ? `Scale: ${+mm_per_px.toPrecision(3)} mm per pixel${source}` : "Scale", el(".row", {},
      button("Draw a line", () => this.#use("line"), mm_per_px ? "" : ".primary"),
      button("Find balls", () => this.#askScale("Scale from balls", "Diameter (mm)", settings.scale.ball_mm ?? localStorage.ball, (mm) => ({ ball_mm: mm }), true)),
      button("Type it", () => this.#askScale("A known scale", "Millimetres per pixel", settings.scale.mm_per_px, (mm) => ({ mm_per_px: mm }), true)))));
    fill(this.settings[1], section("Sample",
      el(".row", {},
        field("Blast", { value: settings.blast, list: "blast-names", maxLength: 200, ...set("blast") })),
      el(".row", {},
        choice("Scene", { pile: "Pile", belt: "Belt" }, settings.scene, set("scene")),
        choice("Stage", STAGES, settings.stage, set("stage")),
        tick("Count fines", { checked: settings.fines, ...set("fines", (input) => input.checked) }))));
    fill(this.settings[2], section("Report", el(".row.spread", {},
      reportButtons(() => ({ photo: id })), button("Delete photo", remove, ".quiet.danger"))));
  }
}
