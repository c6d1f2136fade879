// A blast's backbreak forecast, and the trade-off for the next design.

import { api } from "./api.js";
import { chart, COLOURS } from "./chart.js";
import { amount, choice, el, figures, load, note, number, table, tick } from "./dom.js";

const FIRST_DESIGNS = 8;
const PRIORITIES = { "backbreak=1,cost=1": "Both alike", "backbreak=3,cost=1": "Less backbreak", "backbreak=1,cost=3": "Less cost" };
const BOUNDS = { burden_m: "Burden (m)", spacing_m: "Spacing (m)", stemming_m: "Stemming (m)", charge_kg: "Charge (kg)" };
const values = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value));

export function forecastCard(blast) {
  const result = el(".stack");
  const form = el("form.row", {}, amount("Limit (m)", "limit_m", localStorage.limit, { placeholder: "optional" }),
    tick("Use its own photos too", { name: "fired", value: "true", disabled: !blast.p50_mm }));
  const forecast = () => load(result, "Learning from the earlier blasts", async () => {
    const own = await api("GET", "blasts/forecast", { query: { name: blast.blast, ...values(form) } });
    localStorage.limit = form.limit_m.value;
    const uncalibrated = own.basis === "uncalibrated";
    return [
      figures([
        ["Forecast m", number(own.backbreak_m, 1), `${number(own.low_m, 1)} to ${number(own.high_m, 1)}`],
        ["Surveyed m", number(blast.backbreak_m, 1)],
        ["Over the limit", "over_limit_pct" in own ? `${number(own.over_limit_pct, 0)}%` : "–", "chance"],
      ]),
      uncalibrated
        ? note("Uncalibrated: no earlier blast has a survey, so this is Holmberg-Persson alone and its interval is assumed.")
        : el("p.muted", {}, `It is ${own.basis} of earlier blasts, with a 90% interval. Holmberg-Persson alone gives ${number(own.holmberg_persson_m, 1)} m.`),
      el("p.muted", {}, `The rock factor is taken as ${number(own.tracked_rock_factor, 1)}, from ${own.tracked_blasts} measured blasts in this domain.`),
      own.warning && note(`${own.warning}.`),
    ];
  });
  form.onchange = forecast;
  form.onsubmit = (event) => event.preventDefault();
  const designed = blast.theory || blast.burden_m;
  if (designed) forecast();
  return el("section.card.stack", {}, el("h3", {}, "Backbreak"),
    designed ? [result, form] : note("Import this blast's design to forecast its backbreak."));
}

function tradeOff({ front, current, basis, notes }) {
  const point = (own) => [own.cost_per_m3, own.backbreak_m], all = [...front, current], costs = all.map((own) => own.cost_per_m3);
  const byCost = [...front].sort((a, b) => a.cost_per_m3 - b.cost_per_m3), side = (key) => byCost.map((own) => [own.cost_per_m3, own[key]]);
  const plot = chart({
    x: { title: "Cost of a cubic metre", low: Math.min(...costs) * 0.97, high: Math.max(...costs) * 1.03 },
    y: { title: `Backbreak (m), ${basis}`, low: 0, high: 1.05 * Math.max(...all.map((own) => own.backbreak_high_m)) },
    series: [
      { colour: COLOURS[0], area: true, points: [...side("backbreak_low_m"), ...side("backbreak_high_m").reverse()] },
      { name: "Designs that nothing beats", colour: COLOURS[0], dots: 2.5, points: front.map(point) },
      { name: "First", colour: COLOURS[1], dots: 6, points: [point(front[0])] },
      { name: "This blast", colour: "#1c2430", dots: 5, points: [point(current)] },
    ],
    height: 290, label: "Trade-off",
  });
  const columns = [["", (own) => own.rank], ...[
    ["Burden", "burden_m", 1], ["Spacing", "spacing_m", 1], ["Stemming", "stemming_m", 1], ["kg", "charge_kg", 0],
    ["Backbreak", "backbreak_m", 1], ["P80", "kuz_ram_p80_mm", 0], ["Cost", "cost_per_m3", 2],
  ].map(([title, key, digits]) => [title, (own) => number(own[key], digits)])];
  const rows = [{ ...current, rank: "Now" }, ...front.slice(0, FIRST_DESIGNS).map((own, n) => ({ ...own, rank: `${n + 1}` }))];
  return [el(".columns", {}, plot, table(columns, rows)), notes.map((text) => note(text))];
}

export function designCard(blast) {
  if (!blast.theory) return null;
  const result = el(".stack"), p80 = Math.ceil((blast.kuz_ram_p80_mm ?? 500) / 50) * 50;
  const form = el("form.stack", {},
    el(".row", {},
      amount("Largest P80 (mm)", "p80_mm", p80, { required: true }), amount("Most oversize (%)", "oversize_pct", 5),
      amount("Cost of a metre", "per_metre", 15), amount("Cost of a kg", "per_kg", 1.2), amount("Cost of a hole", "per_hole", 25),
      choice("Priority", PRIORITIES, "", { name: "weights" }), el("button.primary", {}, "Find designs")),
    el("details", {}, el("summary.muted", {}, "Bounds"), el(".row", {},
      Object.entries(BOUNDS).map(([key, title]) => [amount(`${title} from`, `${key}.0`), amount("to", `${key}.1`)]),
      amount("Most on a delay (kg)", "delay_charge_kg"))));
  form.onsubmit = (event) => {
    event.preventDefault();
    const json = { name: blast.blast, bounds: {} };
    for (const [name, value] of Object.entries(values(form))) {
      const [key, end] = name.split(".");
      if (end) (json.bounds[key] ??= [1e-3, 1e6])[end] = +value;
      else json[key] = value;
    }
    load(result, "Trying designs", async () => tradeOff(await api("POST", "blasts/designs", { json })));
  };
  return el("section.card.stack", {}, el("h3", {}, "The next design on this bench"), form, result);
}
