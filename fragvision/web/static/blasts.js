import { api, reportButtons } from "./api.js";
import { curveChart, shares, sizeFigures } from "./chart.js";
import { designCard, forecastCard } from "./design.js";
import { choice, dialog, el, empty, field, filePicker, fill, load, note, number, table, tick } from "./dom.js";

const FIRST_ROWS = 200;
const COLUMNS = [
  ["Burden m", "burden_m", 1], ["Spacing m", "spacing_m", 1], ["kg/m³", "powder_factor_kg_m3", 2],
  ["P50 mm", "p50_mm", 0], ["Predicted", "predicted_p50_mm", 0], ["P80 mm", "p80_mm", 0], ["Predicted", "kuz_ram_p80_mm", 0],
  ["Oversize %", "oversize_pct", 1], ["Rock factor", "measured_rock_factor", 1], ["Backbreak m", "backbreak_m", 1],
];

async function importTable(file) {
  let found;
  const accept = async (form) => {
    const query = { ...form, update: "update" in form, skip_bad: "skip_bad" in form };
    found = await api("POST", "blasts", { file, query });
  };
  await accept({}).catch((error) => dialog("Nothing has been imported", [
    note(error.message, true),
    tick("Leave cells that cannot be read empty (--skip-bad)", { name: "skip_bad" }),
    tick("Change values that the log already has (--update)", { name: "update" }),
    el(".row", {},
      choice("Dates", { "": "As the table shows", "day-first": "Day first", "month-first": "Month first" }, "", { name: "dates" }),
      field("Sheet", { name: "sheet", placeholder: "if there are several" })),
  ], { action: "Try again", accept }));
  if (!found) return;
  const counts = Object.entries(found.blasts).map(([fate, count]) => `${count} ${fate}`).join(", ");
  dialog(`Imported: ${counts}`, [
    table([["Column", ([heading]) => heading], ["Read as", ([, how]) => how || "left out"]], found.columns, { names: 2 }),
    found.notes.length > 0 && el(".scroll.stack", {}, found.notes.map((text) => note(text))),
  ]);
}

async function curvesOf(name) {
  const [{ sizes, predicted }] = await api("GET", "blasts/curves", { query: { name } });
  return [
    sizes ? sizeFigures(sizes) : note("It has not been measured before a crusher. Add photos with this blast's name."),
    (sizes || predicted.length > 0) && curveChart(sizes ? [{ name: "Measured", sizes }] : [], predicted, 280),
    sizes && shares(sizes),
  ];
}

async function comparison(names) {
  const found = await api("GET", "blasts/curves", { query: { name: names } });
  const measured = found.filter((own) => own.sizes), signed = (value) => `${value > 0 ? "+" : ""}${number(value, 0)}%`;
  const size = (p) => [`P${p} mm`, ({ sizes, change }) => {
    const own = change?.[`p${p}`], remark = own && ` ${signed(own.change_pct)}, ${own.different ? "real" : "may be chance"}`;
    return [number(sizes[`p${p}_mm`], 0), el("small", {}, remark)];
  }];
  return [
    found.filter((own) => !own.sizes).map((own) => note(`${own.blast} has not been measured.`)),
    measured.length > 0 && el(".columns", {},
      curveChart(measured.map(({ blast, sizes }) => ({ name: blast, sizes })), [], 300),
      table([["Blast", (own) => own.blast], size(50), size(80)], measured)),
  ];
}

export function blastsPage(main, signal) {
  let blasts = null, wanted = "";
  const compared = new Set(), log = el("section.card.stack"), detail = el(".stack"), both = el(".stack");
  const comparing = el("section.card.stack", { hidden: true }, el("h2", {}, "Comparison"), both);
  const search = el("input", { type: "search", placeholder: "Find a blast", ariaLabel: "Find a blast", oninput: drawLog });
  const rows = el(), page = el(".page.stack");
  const picker = (classes) => filePicker("Import a table", {}, ([file]) => importTable(file).then(read), classes);
  const current = () => blasts.find(({ blast }) => blast === wanted) ?? blasts[0];

  function compare(name, event) {
    event.stopPropagation();
    event.target.checked ? compared.add(name) : compared.delete(name);
    comparing.hidden = compared.size < 2;
    if (compared.size > 1) load(both, "Pooling", () => comparison([...compared]));
  }

  function drawLog() {
    const found = blasts.filter(({ blast }) => blast.toLowerCase().includes(search.value.toLowerCase()));
    const has = (key) => blasts.some((own) => own[key] || own[key] === 0), top = rows.firstChild?.scrollTop;
    const texts = [["Date", "date"], ["Domain", "domain"]].filter(([, key]) => has(key));
    const columns = [
      ["Compare", ({ blast }) => el("input", { type: "checkbox", ariaLabel: `Compare ${blast}`, checked: compared.has(blast), onclick: (event) => compare(blast, event) })],
      ["Blast", ({ blast }) => el("a", { href: `#blasts/${encodeURIComponent(blast)}` }, blast)],
      ...texts.map(([title, key]) => [title, (own) => own[key]]),
      ...COLUMNS.filter(([, key]) => has(key)).map(([title, key, digits]) => [title, (own) => number(own[key], digits)]),
    ];
    const properties = (own) => ({ className: "pick", ariaSelected: own === current(), onclick: () => (location.hash = `#blasts/${encodeURIComponent(own.blast)}`) });
    fill(rows, table(columns, found.slice(0, FIRST_ROWS), { names: 2 + texts.length, properties }),
      found.length > FIRST_ROWS && el("small", {}, `The latest ${FIRST_ROWS} of ${found.length}. Search to find the others.`));
    rows.firstChild.scrollTop = top;
  }

  function drawDetail() {
    const own = current(), curves = el(".stack");
    fill(detail,
      el(".row.spread", {}, el("h2", {}, `Blast ${own.blast}`), reportButtons(() => ({ blast: own.blast }))),
      el(".columns", {}, el("section.card.stack", {}, el("h3", {}, "Measured and predicted"), curves), forecastCard(own)),
      designCard(own));
    load(curves, "Pooling", () => curvesOf(own.blast));
  }

  async function read() {
    await load(page, "Reading the log", async () => {
      blasts = await api("GET", "blasts");
      if (signal.aborted) return null;
      if (!blasts.length) return empty("No blasts yet", "Import your designs and surveyed backbreak from CSV or Excel, as you keep them. Photos that are given a blast's name appear here too.", picker(".primary"));
      fill(log, el(".row.spread", {}, el("h2", {}, "Blast log"), el(".row", {}, el("", {}, search), picker())), rows);
      drawLog();
      drawDetail();
      return [log, comparing, detail];
    });
  }

  fill(main, page);
  read();
  return (name) => {
    wanted = name;
    if (blasts?.length) [drawLog, drawDetail].forEach((draw) => draw());
  };
}
