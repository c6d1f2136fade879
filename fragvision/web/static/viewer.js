// A picture that can be panned, zoomed and drawn on, by mouse, pen or fingers.

import { button, el, fill } from "./dom.js";

const CLICK_PX = 5;

export class Viewer {
  tool = null; // {shape: "line" | "path" | "loop" | "point", done(points)}, or null to pan
  paint = () => {};
  hover = () => {};
  #view = { zoom: 1, x: 0, y: 0 };
  #pointers = new Map();
  #stroke = null;
  #moved = false;
  #asked = false;

  constructor() {
    this.canvas = el("canvas.panning", { "aria-label": "The picture" });
    this.hint = el(".floating.hint");
    const zoom = (factor) => () => this.#zoom(factor, this.canvas.clientWidth / 2, this.canvas.clientHeight / 2);
    this.node = el(".viewer", {}, this.canvas, this.hint, el(".row.zoom", {},
      button("−", zoom(1 / 1.5), "", { ariaLabel: "Zoom out" }), button("+", zoom(1.5), "", { ariaLabel: "Zoom in" }),
      button("Fit", () => this.fit())));
    new ResizeObserver(() => (this.#moved ? this.redraw() : this.fit())).observe(this.canvas);
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
    }, { passive: false });
    this.canvas.onpointerdown = (event) => this.#down(event);
    this.canvas.onpointermove = (event) => this.#move(event);
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => this.#up(event);
    this.canvas.oncontextmenu = (event) => event.preventDefault();
  }

  use(tool, ...hint) {
    this.tool = tool;
    this.canvas.classList.toggle("panning", !tool);
    fill(this.hint, ...hint);
  }

  show(image, width, height) {
    Object.assign(this, { image, width, height });
    this.fit();
  }

  fit() {
    const { clientWidth, clientHeight } = this.canvas;
    const zoom = (this.fitted = Math.min(clientWidth / this.width, clientHeight / this.height));
    this.#view = { zoom, x: (clientWidth - zoom * this.width) / 2, y: (clientHeight - zoom * this.height) / 2 };
    this.#moved = false;
    this.redraw();
  }

  #zoom(factor, x, y) {
    const view = this.#view, zoom = Math.min(Math.max(view.zoom * factor, this.fitted / 2), 16);
    this.#view = { zoom, x: x - ((x - view.x) * zoom) / view.zoom, y: y - ((y - view.y) * zoom) / view.zoom };
    this.#moved = true;
    this.redraw();
  }

  #at({ offsetX, offsetY }) {
    const { zoom, x, y } = this.#view, within = (value, side) => +Math.min(Math.max(value - 0.5, -1), side).toFixed(1);
    return [within((offsetX - x) / zoom, this.width), within((offsetY - y) / zoom, this.height)];
  }

  #down(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.#stroke = this.image && this.tool && this.#pointers.size === 1 && !event.button ? [this.#at(event)] : null;
  }

  #move(event) {
    const last = this.#pointers.get(event.pointerId), now = [event.offsetX, event.offsetY];
    if (!last) return this.image && this.hover(this.#at(event));
    const other = [...this.#pointers.values()].find((own) => own !== last);
    if (this.#stroke) {
      if (this.tool?.shape === "line") this.#stroke.length = 1;
      this.#stroke.push(this.#at(event));
    } else {
      const apart = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
      if (other) this.#zoom(apart(now) / apart(last), (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
      this.#view.x += (now[0] - last[0]) / this.#pointers.size;
      this.#view.y += (now[1] - last[1]) / this.#pointers.size;
      this.#moved = true;
    }
    this.#pointers.set(event.pointerId, now);
    this.redraw();
  }

  #up(event) {
    const stroke = this.#stroke;
    this.#pointers.delete(event.pointerId);
    this.#stroke = null;
    this.redraw();
    if (!stroke || !this.tool || event.type === "pointercancel") return;
    const far = stroke.some(([x, y]) => Math.hypot(x - stroke[0][0], y - stroke[0][1]) * this.#view.zoom > CLICK_PX);
    this.tool.done(far && this.tool.shape !== "point" ? stroke : [stroke[0]]);
  }

  redraw() {
    if (this.#asked) return;
    this.#asked = true;
    requestAnimationFrame(() => {
      this.#asked = false;
      const { canvas, image } = this, pen = canvas.getContext("2d"), { zoom, x, y } = this.#view;
      const sharp = devicePixelRatio;
      [canvas.width, canvas.height] = [canvas.clientWidth * sharp, canvas.clientHeight * sharp];
      if (!image) return;
      pen.setTransform(zoom * sharp, 0, 0, zoom * sharp, x * sharp, y * sharp);
      pen.drawImage(image, 0, 0, this.width, this.height);
      pen.lineJoin = "round";
      this.paint(pen, 1 / zoom);
      if (this.#stroke && this.tool?.shape !== "point") mark(pen, 1 / zoom, this.#stroke, this.tool?.shape === "loop");
    });
  }
}

// `unit` is the length of a screen pixel in the picture.
export function mark(pen, unit, points, closed, colour = "#fff") {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x + 0.5, y + 0.5);
  if (closed) pen.closePath();
  for (const [x, y] of points.length < 13 ? points : []) {
    pen.moveTo(x + 0.5 + 3 * unit, y + 0.5);
    pen.arc(x + 0.5, y + 0.5, 3 * unit, 0, 7);
  }
  for (const [width, style] of [[4.5, "#000a"], [2, colour]]) {
    Object.assign(pen, { lineWidth: width * unit, strokeStyle: style });
    pen.stroke();
  }
}

export async function picture(src) {
  const image = el("img", { src });
  await image.decode().catch(() => Promise.reject(new Error("The picture could not be loaded.")));
  return image;
}

// The corners in a scale or region, however the site file spells them.
export function corners(given, count = Infinity) {
  const values = (JSON.stringify(given ?? "").match(/-?\d*\.?\d+/g) ?? []).map(Number);
  return Array.from({ length: Math.min(values.length >> 1, count) }, (_, n) => values.slice(2 * n, 2 * n + 2));
}
