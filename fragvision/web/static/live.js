import { aimCamera } from "./aim.js";
import { address, api, reportButtons, request } from "./api.js";
import { chart, COLOURS } from "./chart.js";
import { button, dialog, el, empty, field, figures, fill, load, note, number } from "./dom.js";

const SPANS = { "1 h": 1, "12 h": 12, Week: 168, Month: 730, Year: 8766 };
const STEPS_S = [60, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 86400, 172800, 604800, 1209600, 2629800, 5259600, 7889400];
const OLD_PICTURE_S = 5, SLOW_EVERY = 10;
const words = (name) => name.replaceAll("_", " ");

function trendChart({ start_s, end_s, points }) {
  const sized = points.filter((own) => own.p80_mm), span = end_s - start_s;
  if (!points.length) return el("p.muted", {}, "There are no readings in this time.");
  const gaps = points.slice(1).map((own, n) => own.time_s - points[n].time_s).sort((a, b) => a - b), usual = gaps[gaps.length >> 1] ?? 60;
  const line = (key) => sized.flatMap((own, n) => [...(own.time_s - sized[n - 1]?.time_s > 2.5 * usual ? [null] : []), [own.time_s, own[key]]]);
  const high = 1.1 * Math.max(1, ...sized.map((own) => own.high_mm)), east = -60 * new Date().getTimezoneOffset();
  const ticks = (low, _, count) => {
    const step = STEPS_S.find((own) => own >= span / count) ?? span, first = Math.ceil((low + east) / step) * step - east;
    return Array.from({ length: Math.floor((end_s - first) / step) + 1 }, (_, n) => first + n * step);
  };
  const style = span > 2e5 ? { day: "numeric", month: "short" } : { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const format = (time) => new Date(1000 * time).toLocaleString([], style);
  return chart({
    x: { title: "", low: start_s, high: end_s, ticks, format }, y: { title: "Size (mm)", low: 0, high }, height: 190, label: "Trend",
    series: [
      { colour: COLOURS[0], faint: true, points: sized.flatMap((own) => [[own.time_s, own.low_mm], [own.time_s, own.high_mm], null]) },
      { name: "P80", colour: COLOURS[0], points: line("p80_mm") }, { name: "P50", colour: COLOURS[1], points: line("p50_mm") },
      { name: "Camera fault", colour: COLOURS[4], dots: 2.5, points: points.filter((own) => own.faulty).map((own) => [own.time_s, 0.01 * high]) },
    ],
  });
}

class CameraCard {
  #hours = 1;

  constructor({ camera, editable }) {
    this.path = `cameras/${encodeURIComponent(camera)}`;
    [this.badge, this.image, this.over, this.values, this.trend, this.spans] = [el("span"), el("img", { alt: `Latest frame of ${camera}`, hidden: true }), el("b"), el(".stack"), el(), el(".row")];
    this.frame = el(".frame", {}, this.image, this.over);
    const at = field("A time in the shift, if not now", { type: "datetime-local" });
    const report = () => dialog(`Shift report for ${camera}`, [at, reportButtons(() => ({ camera, at: at.lastChild.value }))]);
    const aim = button("Region and scale", () => aimCamera(camera, this.path), "", { disabled: !editable, title: editable ? null : "Start the server with --site FILE" });
    this.node = el("section.card.stack", { "data-camera": camera },
      el(".row.spread", {}, el(".row.spread", {}, el("h2", {}, camera), this.badge), el(".row", {}, aim, button("Shift report", report))),
      el(".columns", {}, this.frame, el(".stack", {}, this.values, this.spans, this.trend)));
    this.#span(1);
  }

  #span(hours) {
    this.#hours = hours;
    fill(this.spans, Object.entries(SPANS).map(([text, own]) => button(text, () => this.#span(own), "", { ariaPressed: own === hours })));
    load(this.trend, "Reading", async () => trendChart(await api("GET", `${this.path}/trend`, { query: { hours } })));
  }

  async refreshTrend() {
    const hours = this.#hours, found = hours <= 12 && (await api("GET", `${this.path}/trend`, { query: { hours } }));
    if (found && hours === this.#hours) fill(this.trend, trendChart(found));
  }

  // Without a status, the server is silent, and nothing that was shown may go on looking current.
  show({ state, watched, alarms, ...own } = { state: "lost", watched: true, alarms: [] }) {
    this.lost = state === "lost";
    fill(this.badge, state).className = `badge ${state === "empty" ? "empty-belt" : state.replace(" ", "-")}`;
    fill(this.values,
      figures([
        ["P50 mm", number(own.p50_mm), `shift ${number(own.shift_p50_mm)}`], ["P80 mm", number(own.p80_mm), `shift ${number(own.shift_p80_mm)}`],
        ["Oversize %", number(own.oversize_pct, 1)], ["Belt m/s", number(own.speed_m_s, 2), own.tonnes_per_hour > 0 && `${number(own.tonnes_per_hour, 0)} t/h`],
      ]),
      alarms.length > 0 && note(`Alarm: ${alarms.map(words).join(", ")}`, true));
    if (this.lost) this.#veil(watched ? "No picture" : "fragvision watch is not running");
  }

  #veil(text) {
    fill(this.over, text);
    this.frame.classList.toggle("stale", Boolean(text));
  }

  async refreshPicture() {
    const reply = await request("GET", `${this.path}/outlined.jpg`).catch(() => null);
    if (!this.lost) this.#veil(reply?.headers.get("X-Age-Seconds") < OLD_PICTURE_S ? "" : "Waiting for a frame");
    if (!reply) return;
    const old = this.image.src;
    Object.assign(this.image, { src: URL.createObjectURL(await reply.blob()), hidden: false });
    URL.revokeObjectURL(old);
  }
}

const alarmList = (alarms) => (alarms.length
  ? el(".alarms", {}, alarms.map(({ id, camera, time_s, alarm, detail, pictured }) => el("figure", {},
    pictured > 0 && el("a", { href: address(`alarms/${id}.jpg`), target: "_blank" }, el("img", { src: address(`alarms/${id}.jpg`), alt: detail, loading: "lazy" })),
    el("figcaption", {}, el("b", {}, `${camera}: ${words(alarm)}`), el("p", {}, detail), el("small", {}, new Date(1000 * time_s).toLocaleString())))))
  : el("p.muted", {}, "None has been raised."));

export function livePage(main, signal) {
  const cards = new Map(), page = el(".page.stack"), alarms = el();
  let latestAlarm;
  fill(main, page);

  async function tick(count) {
    const cameras = await api("GET", "cameras");
    if (!count || cameras.some(({ camera }) => !cards.has(camera)) || !page.firstChild) {
      for (const own of cameras) cards.has(own.camera) || cards.set(own.camera, new CameraCard(own));
      fill(page, cameras.length
        ? [[...cards.values()].map((card) => card.node), el("section.card.stack", {}, el("h2", {}, "Alarms"), alarms)]
        : empty("No cameras yet", "Run “fragvision watch site.toml”, and start this server with “--site site.toml”. To try it without a camera, run “fragvision watch --demo --out demo” and serve “--site demo/demo.toml”."));
    }
    for (const own of cameras) cards.get(own.camera).show(own);
    await Promise.all([...cards.values()].flatMap((card) => [card.refreshPicture(), count % SLOW_EVERY === 2 && card.refreshTrend()]));
    const raised = await api("GET", "alarms", { query: { count: 12 } });
    if (latestAlarm !== (latestAlarm = raised[0]?.id ?? 0)) fill(alarms, alarmList(raised));
  }

  (async () => {
    for (let count = 0; !signal.aborted; count++) {
      await tick(count).catch(() => cards.forEach((card) => card.show()));
      await new Promise((resolve) => setTimeout(resolve, 700));
    }
  })();
}
