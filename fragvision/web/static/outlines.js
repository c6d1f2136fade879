// A photo's fragments on the viewer, coloured by size.

import { el, fill, number } from "./dom.js";
import { corners, mark, picture } from "./viewer.js";

const SHADES = 24;
const shade = (n) => `hsl(${235 - (235 * n) / (SHADES - 1)} 95% ${n < 5 ? 66 : 54}%)`;

export class Outlines {
  visible = true;
  key = el(".floating.key");
  #paths = new Map();
  #shaded = [];
  #cover = null;

  async update(photo) {
    const cover = await picture(photo.cover);
    if (!photo.changed) this.#paths.clear();
    for (const label of photo.changed ?? []) this.#paths.delete(label);
    for (const [label, rings] of Object.entries(photo.outlines)) {
      this.#paths.set(+label, new Path2D(rings.map((ring) => `M${ring.join(" ")}Z`).join("")));
    }
    const sorted = Float64Array.from(photo.size_mm).sort();
    const high = sorted.at(-1) * 1.01, low = Math.max(sorted[sorted.length >> 2], high / 100) / 1.01;
    this.#shaded = Array.from({ length: SHADES }, () => []);
    photo.labels.forEach((label, n) => {
      const place = Math.max(Math.log(photo.size_mm[n] / low) / Math.log(high / low), 0);
      if (this.#paths.has(label)) this.#shaded[Math.floor(SHADES * place)].push(this.#paths.get(label));
    });
    const ramp = el("i"), unit = photo.mm_per_px ? "mm" : "px";
    ramp.style.background = `linear-gradient(90deg, ${this.#shaded.map((_, n) => shade(n))})`;
    fill(this.key, sorted.length > 0 && [number(low, 0), ramp, `${number(high / 1.01, 0)} ${unit}`]);
    [this.photo, this.#cover] = [photo, cover];
  }

  paint(pen, unit) {
    if (!this.visible || !this.photo) return;
    pen.drawImage(this.#cover, 0, 0, 4 * this.#cover.width, 4 * this.#cover.height);
    pen.lineWidth = unit / Math.max(devicePixelRatio / 1.5, 1);
    this.#shaded.forEach((paths, n) => {
      pen.fillStyle = pen.strokeStyle = shade(n);
      for (const [alpha, how] of [[0.2, "fill"], [1, "stroke"]]) {
        pen.globalAlpha = alpha;
        for (const path of paths) pen[how](path);
      }
    });
    for (const [x, y, radius] of this.photo.balls) {
      mark(pen, unit, Array.from({ length: 40 }, (_, n) => [x + radius * Math.cos(n / 6.366), y + radius * Math.sin(n / 6.366)]), true);
    }
    mark(pen, unit, corners(this.photo.settings.scale.line, 2), false);
  }
}
