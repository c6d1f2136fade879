"""The commands of the blast log."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from fragvision.cli.tables import (
    AsCsv,
    Dates,
    SheetName,
    SkipBad,
    TablePath,
    reading,
    show,
    tell_notes,
    write,
)
from fragvision.cli.terminal import warn
from fragvision.errors import InputError, naming
from fragvision.extras import needs_extra
from fragvision.settings import (
    COST_HOLE,
    COST_KG,
    COST_METRE,
    DESIGN_WEIGHTS,
    FINES_MM,
    MOST_OVERSIZE_PCT,
    OVERSIZE_MM,
    STORE,
)

app = typer.Typer(no_args_is_help=True, help="Log blasts, judge them, and design the next one.")
Store = Annotated[Path, typer.Option(help="The site's SQLite file.")]
Blast = Annotated[str | None, typer.Argument(help="Its name in the log; else the last one.")]
Fines = Annotated[float, typer.Option(metavar="MM", help="Rock under this size is fines.")]
Oversize = Annotated[float, typer.Option(metavar="MM", help="Rock over this size is oversize.")]
Bounds = Annotated[str | None, typer.Option(metavar="LEAST:MOST", help="Or one value, to hold it.")]
METRICS = {
    "p50_mm": "P50",
    "predicted_p50_mm": "predicted",
    "p80_mm": "P80",
    "kuz_ram_p80_mm": "Kuz-Ram",
    "kco_p80_mm": "KCO",
    "uniformity": "n",
    "fines_pct": "Fines %",
    "oversize_pct": "Over %",
    "within_pct": "Within %",
    "measured_rock_factor": "A",
    "tracked_rock_factor": "A before",
}
FIRST = 10


@app.command("import")
def import_(
    table: TablePath,
    store: Store = STORE,
    update: Annotated[
        bool, typer.Option("--update", help="Change values that the log has.")
    ] = False,
    toughness: Annotated[
        Path | None, typer.Option(help="A toughness model, to fill that in from the rock's tests.")
    ] = None,
    sheet: SheetName = None,
    skip_bad: SkipBad = False,
    dates: Dates = None,
) -> None:
    """Add designs and surveyed backbreak to the log, and show how each column was read."""
    from fragvision.blast.columns import LOGGED
    from fragvision.blast.log import import_blasts, with_toughness
    from fragvision.store.database import open_store
    from fragvision.tabular.sheets import read_sheet

    own = read_sheet(table, LOGGED, reading(sheet, skip_bad, dates))
    model = None
    if toughness:
        from fragvision.models import load

        model = load(toughness, warn)
    with open_store(store, create=True) as opened, naming(table):
        own = with_toughness(own, model) if model else own
        counts = import_blasts(opened, own, update=update)
    headings, read_as = zip(*own.read_as, strict=True)
    show({"Column": headings, "Read as": [how or "left out" for how in read_as]}, names=2)
    tell_notes(own.notes)
    print(f"\nBlasts in {store}: {', '.join(f'{n:,} {fate}' for fate, n in counts.items())}.")


@app.command()
def log(store: Store = STORE, as_csv: AsCsv = False) -> None:
    """Print the log as it was imported."""
    from fragvision.blast.log import read_log
    from fragvision.store.database import open_store

    with open_store(store) as opened:
        show(read_log(opened), as_csv=as_csv)


def _opened(store: Path, fines: float, oversize: float) -> Any:
    from fragvision.blast.feedback import open_log
    from fragvision.store.database import open_store

    with open_store(store) as opened:
        return open_log(opened, fines, oversize)


@app.command()
def metrics(
    store: Store = STORE,
    fines: Fines = FINES_MM,
    oversize: Oversize = OVERSIZE_MM,
    as_csv: AsCsv = False,
) -> None:
    """Print each blast's measured sizes beside those predicted for it, and its rock factor."""
    from fragvision.blast.design import predicted_sizes

    own = _opened(store, fines, oversize)
    own |= (predicted := predicted_sizes(own, fines, oversize))
    labels = [name for name in ("blast", "date", "domain") if name in own]
    if as_csv:
        names = [*labels, "stage", "fragments", *METRICS, *predicted, "tracked_blasts"]
        write({name: own[name] for name in names}, None)
    else:
        named = {name.capitalize(): own[name] for name in labels}
        show(named | {title: own[name] for name, title in METRICS.items()}, names=len(labels))


@app.command()
def forecast(
    blast: Blast = None,
    store: Store = STORE,
    limit: Annotated[
        float | None, typer.Option(metavar="M", help="Give the chance of more backbreak.")
    ] = None,
    fired: Annotated[
        bool, typer.Option("--fired", help="Use its own measured sizes as well.")
    ] = False,
    model: Annotated[str, typer.Option(help="See fragvision model list.")] = "blend",
    oversize: Oversize = OVERSIZE_MM,
    as_csv: AsCsv = False,
) -> None:
    """Forecast a blast's backbreak and sizes from the blasts fired before it."""
    with needs_extra("models"):
        from fragvision.blast.forecast import Forecaster
    from fragvision.blast.log import find_blast

    own = _opened(store, FINES_MM, oversize)
    found = Forecaster.of(own, find_blast(own, blast), fired=fired, model=model).report(
        limit, oversize
    )
    if as_csv:
        write(found, None)
    else:
        warnings = [text for text in found.pop("warning")[0].split("; ") if text]
        show({"": list(found), "Estimate" if fired else "Forecast": [v[0] for v in found.values()]})
        tell_notes(warnings)
    if found["basis"][0] == "uncalibrated":
        warn("Uncalibrated: this is Holmberg-Persson alone, and its interval is assumed.")


def _bounds(text: str) -> tuple[float, float]:
    if not (ends := re.fullmatch(r"\s*(\d*\.?\d+)\s*(?:(?::|-|to)\s*(\d*\.?\d+)\s*)?", text)):
        raise InputError(f"{text!r} is not a range such as 3:4.5")
    return float(ends[1]), float(ends[2] or ends[1])


@app.command()
def optimize(
    p80: Annotated[
        float, typer.Option(metavar="MM", help="The largest P80 that is in specification.")
    ],
    blast: Blast = None,
    store: Store = STORE,
    oversize: Oversize = OVERSIZE_MM,
    oversize_pct: Annotated[
        float, typer.Option(help="The most oversize that is.")
    ] = MOST_OVERSIZE_PCT,
    burden: Bounds = None,
    spacing: Bounds = None,
    stemming: Bounds = None,
    charge: Bounds = None,
    delay_charge: Annotated[
        float | None, typer.Option(metavar="KG", help="The most on one delay; else the log's most.")
    ] = None,
    cost_metre: Annotated[float, typer.Option(help="Of drilling.")] = COST_METRE,
    cost_kg: Annotated[float, typer.Option(help="Of explosive.")] = COST_KG,
    cost_hole: Annotated[float, typer.Option(help="Of priming and stemming.")] = COST_HOLE,
    weights: Annotated[
        str, typer.Option(help="Of backbreak, cost, p80 and oversize.")
    ] = DESIGN_WEIGHTS,
    ahp: Annotated[
        str | None, typer.Option(help="Or comparisons, such as backbreak/cost=3.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the whole front and its plot.")
    ] = None,
    as_csv: AsCsv = False,
) -> None:
    """Find the designs with least backbreak and cost that keep the sizes in specification."""
    with needs_extra("models"):
        from fragvision.blast.optimise import CRITERIA, SHOWN, STEPS, Brief, optimise
    from fragvision.blast.log import find_blast
    from fragvision.blast.ranking import ahp_weights, given_weights

    ranges = zip(STEPS, (burden, spacing, stemming, charge), strict=True)
    brief = Brief(
        p80_mm=p80,
        oversize_pct=oversize_pct,
        oversize_mm=oversize,
        bounds={name: _bounds(text) for name, text in ranges if text},
        delay_charge_kg=delay_charge,
        per_metre=cost_metre,
        per_kg=cost_kg,
        per_hole=cost_hole,
        weights=ahp_weights(ahp, list(CRITERIA)) if ahp else given_weights(weights, list(CRITERIA)),
    )
    own = _opened(store, FINES_MM, oversize)
    found = optimise(own, row := find_blast(own, blast), brief)
    count = len(found.front["closeness"])
    table = {"rank": range(1, count + 1)} | {
        n: found.front[n] for n in (*SHOWN, "closeness", "warning")
    }
    if as_csv:
        write(table, None)
    else:
        rows = {
            title: [*found.current[name], *found.front[name][:FIRST]]
            for name, title in SHOWN.items()
        }
        show({"Rank": [own["blast"][row], *range(1, min(count, FIRST) + 1)]} | rows)
        shares = ", ".join(f"{name} {share:.0%}" for name, share in brief.weights.items())
        print(
            f"\n{count} designs are on the front, ranked by {shares}. Backbreak is {found.basis}."
        )
    tell_notes(
        found.notes + [f"The first design: {text}." for text in found.front["warning"][:1] if text]
    )
    if out:
        from fragvision.report.model_plots import plot_front

        out.mkdir(parents=True, exist_ok=True)
        write(table, out / "front.csv")
        plot_front(found.front, found.current, found.basis, out / "front.png")
