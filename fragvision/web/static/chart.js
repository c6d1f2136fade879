import { el, figures, fill, number } from "./dom.js";

export const COLOURS = ["#1668c7", "#e07b00", "#15803d", "#a333c8", "#c62828", "#0e9aa7", "#795548", "#607d8b"];
const MARGIN = { left: 42, right: 12, top: 20, bottom: 36 };

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return fill(node, ...children);
}

function roundTicks(low, high, count) {
  const rough = (high - low) / count || 1, decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((own) => own * decade >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => +((first + n) * step).toPrecision(9));
}

function logTicks(low, high, count) {
  const within = (parts) => [-2, -1, 0, 1, 2, 3, 4, 5]
    .flatMap((power) => parts.map((part) => +(part * 10 ** power).toPrecision(1)))
    .filter((tick) => tick >= low && tick <= high);
  return [[1, 2, 3, 5, 7], [1, 2, 5]].map(within).find((ticks) => ticks.length <= count + 3) ?? within([1]);
}

// An axis is {title, low, high, log, ticks, format}. A series has `points` and is a line, unless
// it is an `area` or `dots`. A null point breaks a line.
export function chart({ x, y, series, height = 240, label }) {
  const plot = el(), named = series.filter((own) => own.name).map((own) => {
    const swatch = el("i");
    swatch.style.background = own.colour;
    return el("span", {}, swatch, own.name);
  });
  const draw = (width) => {
    const scale = ({ low, high, log }, from, to) => (value) =>
      from + (to - from) * (log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low || 1));
    const right = width - MARGIN.right, bottom = height - MARGIN.bottom;
    const across = scale(x, MARGIN.left, right), up = scale(y, bottom, MARGIN.top);
    const ticks = (axis, count) => (axis.ticks ?? (axis.log ? logTicks : roundTicks))(axis.low, axis.high, count);
    const rule = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: "#e3e8ee" });
    const text = (left, top, anchor, words) => svg("text", { x: left, y: top, "text-anchor": anchor }, words);
    const shape = ({ points, colour, area, dots, dashed, faint }) => {
      if (dots) return points.map(([a, b]) => svg("circle", { cx: across(a), cy: up(b), r: dots, fill: colour }));
      const d = points.map((p, n) => (p ? `${points[n - 1] ? "L" : "M"}${across(p[0])} ${up(p[1])}h0` : "")).join("");
      if (area) return svg("path", { d, fill: colour, opacity: 0.15 });
      const style = { "stroke-width": dashed ? 1.5 : 2.2, "stroke-dasharray": dashed ? "5 5" : "", "stroke-linecap": "round" };
      return svg("path", { d, fill: "none", stroke: colour, opacity: faint ? 0.2 : 1, ...style });
    };
    const inside = { x: MARGIN.left, y: 0, width: right - MARGIN.left, height: bottom + 2 };
    fill(plot, svg("svg", { class: "chart", height, role: "img", "aria-label": label },
      ticks(x, width / 90).map((tick) => [rule(across(tick), MARGIN.top, across(tick), bottom), text(across(tick), bottom + 15, "middle", (x.format ?? String)(tick))]),
      ticks(y, 5).map((tick) => [rule(MARGIN.left, up(tick), right, up(tick)), text(MARGIN.left - 6, up(tick) + 4, "end", `${tick}`)]),
      text((MARGIN.left + right) / 2, height - 4, "middle", x.title), text(0, 10, "start", y.title),
      svg("svg", { ...inside, viewBox: Object.values(inside).join(" ") }, series.map(shape))));
  };
  plot.style.height = `${height}px`;
  const observer = new ResizeObserver(() => (plot.isConnected ? draw(plot.clientWidth) : observer.disconnect()));
  observer.observe(plot);
  return el("", {}, plot, named.length > 1 && el(".legend", {}, named));
}

const pointsOf = ({ size_mm, passing_pct }) => size_mm.map((size, n) => [size, passing_pct[n]]).filter(([size]) => size > 0);

// Measured curves are {name, sizes}, and predicted ones have their own points.
export function curveChart(measured, predicted = [], height) {
  const series = [], reach = [];
  const limits = measured[0]?.sizes.specification?.sieves ?? [];
  if (limits.length) {
    const side = (key) => limits.map((limit) => [limit.size_mm, limit[key]]);
    series.push({ name: "Specification", colour: "#5d6878", area: true, points: [...side("min_pct"), ...side("max_pct").reverse()] });
    series.push({ colour: "#5d6878", faint: true, points: limits.flatMap((_, n) => [side("min_pct")[n], side("max_pct")[n], null]) });
    reach.push(...limits.map((limit) => limit.size_mm));
  }
  measured.forEach(({ name, sizes }, n) => {
    const colour = COLOURS[n % COLOURS.length], points = pointsOf(sizes.curve);
    const band = [...sizes.band.map(([p, low]) => [low, p]), ...sizes.band.map(([p, , high]) => [high, p]).reverse()];
    const first = points.findIndex(([size]) => size >= sizes.measured_from_mm);
    series.push({ colour, area: true, points: band }, { colour, dashed: true, points: points.slice(0, first + 1) });
    series.push({ name, colour, points: points.slice(first) });
    reach.push(sizes.curve.size_mm[5], sizes.top_size_mm);
  });
  predicted.forEach((curve, n) => {
    series.push({ name: curve.name, colour: COLOURS[measured.length + n], dashed: true, points: pointsOf(curve) });
    reach.push(curve.size_mm[3], curve.size_mm.at(-2));
  });
  const high = Math.max(...reach) * 1.15, low = Math.max(Math.min(...reach) / 1.3, high / 1000);
  const x = { title: "Sieve size (mm)", low, high, log: true };
  return chart({ x, y: { title: "Passing (%)", low: 0, high: 100 }, series, height, label: "Size curve" });
}

export const sizeFigures = (sizes) =>
  figures([20, 50, 80].map((p) => [`P${p} mm`, number(sizes[`p${p}_mm`]), sizes[`p${p}_interval_mm`].map((end) => number(end, 0)).join(" to ")]));

export function shares(sizes) {
  const verdict = sizes.specification && (sizes.specification.passed ? "In specification." : "Out of specification.");
  return el("p.muted", {},
    `${number(sizes.fragments, 0)} fragments. ${number(sizes.fines_pct, 1)}% under ${sizes.fines_mm} mm, `,
    `${number(sizes.oversize_pct, 1)}% over ${sizes.oversize_mm} mm. `, verdict && el("b", {}, verdict));
}
