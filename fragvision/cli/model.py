"""The commands of the table models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fragvision.cli.tables import (
    AsCsv,
    Dates,
    SheetName,
    SkipBad,
    TablePath,
    apart,
    reading,
    show,
    tell,
    write,
)
from fragvision.cli.terminal import progress, warn
from fragvision.errors import InputError, naming

if TYPE_CHECKING:
    from fragvision.models import Entry
    from fragvision.tabular.learner import Learner
    from fragvision.tabular.sheets import Sheet, Values

app = typer.Typer(no_args_is_help=True, help="Backbreak, toughness, rockburst and backfill models.")
Task = Annotated[
    str, typer.Argument(help="backbreak, toughness, rockburst, backfill or fragmentation.")
]
Saved = Annotated[Path, typer.Argument(metavar="FILE", help="From fragvision model fit.")]
Models = Annotated[
    str, typer.Option(help="Names between commas, or all; see fragvision model list.")
]
Tune = Annotated[
    str | None, typer.Option(help="Tune by pso, ga, abc, aco, hho, sca, woa, mfo or ica.")
]
Budget = Annotated[int | None, typer.Option(help="Settings that the tuner may try: 100.")]
Group = Annotated[
    str | None, typer.Option(help="Score rows that share this column together, or none.")
]
Inputs = Annotated[str, typer.Option(help="Only these inputs, between commas.")]
Target = Annotated[str | None, typer.Option(help="Which one, if the table has two.")]
Folds = Annotated[int | None, typer.Option(help="Of the cross-validation.")]
Repeats = Annotated[int | None, typer.Option(help="Of the cross-validation.")]
Folder = Annotated[Path | None, typer.Option(help="Write the tables and plots to this folder.")]


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _print_equation(learner: "Learner") -> None:
    if learner.equation:
        print(f"\n{learner.equation}")
    if (table := getattr(learner.estimator, "terms_table", None)) and table(learner.encoder.names):
        show(table(learner.encoder.names))


@app.command()
def fit(
    task: Task,
    table: TablePath,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    model: Models = "",
    tune: Tune = None,
    budget: Budget = None,
    group: Group = None,
    inputs: Inputs = "",
    target: Target = None,
    folds: Folds = None,
    repeats: Repeats = None,
    seed: int = 0,
    sheet: SheetName = None,
    skip_bad: SkipBad = False,
    dates: Dates = None,
) -> None:
    """Fit a model, or the best of several, and score it on rows that it did not see."""
    from fragvision import models

    options = reading(sheet, skip_bad, dates)
    own = models.read(
        task, table, group=group, inputs=_listed(inputs), target=target, options=options
    )
    apart(out, table)
    out.parent.mkdir(parents=True, exist_ok=True)
    tell(own.sheet, own.notes)
    found = models.fit(
        own, model, tuner=tune, budget=budget, folds=folds, repeats=repeats, seed=seed
    )
    models.save(found, out)
    data, choice = found.data, found.learner.choice
    settings = "".join(f", {name} {value:g}" for name, value in choice.params.items())
    print(f"{choice.model}{settings}: {data.target} from {', '.join(data.inputs)}.")
    print(f"{len(data)} rows in {len(set(data.groups))} groups. Saved as {out}.\n")
    if found.scores:
        scores = {"Held out": list(found.scores), "Model": list(found.scores.values())}
        show(scores | {"The mean": list(found.baseline.values())})
    _print_equation(found.learner)
    if data.task.caution:
        warn(data.task.caution)


def _board(entries: list["Entry"], *, subsets: bool) -> dict[str, list[object]]:
    board: dict[str, list[object]] = {"model": [entry.name for entry in entries]}
    board |= {"inputs": [", ".join(entry.inputs) for entry in entries]} if subsets else {}
    return board | {name: [entry.scores[name] for entry in entries] for name in entries[0].scores}


@app.command()
def evaluate(
    task: Task,
    table: TablePath,
    model: Models = "",
    tune: Tune = None,
    budget: Budget = None,
    group: Group = None,
    inputs: Inputs = "",
    target: Target = None,
    folds: Folds = None,
    repeats: Repeats = None,
    seed: int = 0,
    sheet: SheetName = None,
    skip_bad: SkipBad = False,
    dates: Dates = None,
    out: Folder = None,
    as_csv: AsCsv = False,
) -> None:
    """Compare models on the same folds: a leaderboard, their equations and a Taylor diagram."""
    from fragvision import models

    options = reading(sheet, skip_bad, dates)
    own = models.read(
        task, table, group=group, inputs=_listed(inputs), target=target, options=options
    )
    tell(own.sheet, own.notes)
    settings = {"tuner": tune, "budget": budget, "folds": folds, "repeats": repeats, "seed": seed}
    entries, data = models.evaluate(own, model, progress=progress, **settings), own.data
    board = _board(entries, subsets=data.task.subsets)
    equations = {"equation": [entry.equation and entry.equation.equation for entry in entries]}
    show(board | equations if as_csv else board, as_csv=as_csv, names=1 + data.task.subsets)
    for entry in [] if as_csv else entries:
        if entry.equation:
            print(f"\n{entry.name}, on {', '.join(entry.inputs)}:", end="")
            _print_equation(entry.equation)
    for name, value in data.task.report(data).items():
        (warn if as_csv else print)(f"The {name}: {value:.2f}")
    if out:
        from fragvision.report.model_plots import plot_taylor

        out.mkdir(parents=True, exist_ok=True)
        write(board | equations, out / "leaderboard.csv")
        runs = {
            f"{e.name} {', '.join(e.inputs) * data.task.subsets}": e.trial.numbers
            for e in entries
            if e.name != "mean"
        }
        plot_taylor(data.y, runs, out / "taylor.png")
    if data.task.caution:
        warn(data.task.caution)


def _beside(sheet: "Sheet", found: "Values", caution: str, *, as_csv: bool) -> None:
    """CSV repeats the table's own columns. One that has the name of a result is set apart."""
    tell(sheet, sheet.notes)
    if warned := sum(map(bool, found["warning"])):
        warn(f"{warned} of {len(sheet.places)} rows have a warning.")
    given: dict[str, object] = {} if as_csv else {"row": sheet.places}
    for n, heading in enumerate(sheet.headings * as_csv):
        while heading in found or heading in given:
            heading = f"given_{heading}"
        given[heading] = [cells[n] for cells in sheet.cells]
    noted = {"caution": [caution] * len(sheet.places)} if caution and as_csv else {}
    show(given | found | noted, as_csv=as_csv)
    if caution:
        warn(caution)


@app.command()
def predict(
    saved: Saved,
    table: TablePath,
    confidence: Annotated[float, typer.Option(help="Of the intervals.")] = 0.9,
    sheet: SheetName = None,
    skip_bad: SkipBad = False,
    dates: Dates = None,
    as_csv: AsCsv = False,
) -> None:
    """Predict each row of a table, with an interval or each level's chance."""
    from fragvision import models

    model = models.load(saved, warn)
    own = model.read(table, reading(sheet, skip_bad, dates))
    with naming(table):
        found = model.predicted(own.values, confidence)
    _beside(own, found, model.data.task.caution, as_csv=as_csv)


@app.command()
def cement(
    saved: Saved,
    table: TablePath,
    target: Annotated[float, typer.Option(help="In the model's own unit: MPa, or Pa.")],
    confidence: Annotated[float, typer.Option(help="The chance of reaching it.")] = 0.9,
    sheet: SheetName = None,
    skip_bad: SkipBad = False,
    as_csv: AsCsv = False,
) -> None:
    """Find the least cement with which each backfill mix reaches a target."""
    from fragvision import models
    from fragvision.geomech.backfill import least_cement

    model = models.load(saved, warn)
    own = model.read(table, reading(sheet, skip_bad, None))
    _beside(own, least_cement(model, own.values, target, confidence), "", as_csv=as_csv)


@app.command()
def explain(saved: Saved, out: Folder = None) -> None:
    """Show what a model goes by: permutation importance, SHAP values and ICE curves."""
    from fragvision import models

    model = models.load(saved, warn)
    found, target = models.explain(model), model.data.target
    order = abs(found.shap).mean(axis=0).argsort()[::-1]
    names = [model.data.inputs[n] for n in order]
    table = {"input": names, "mean_shap": abs(found.shap).mean(axis=0)[order]}
    show(table := table | {"error_when_shuffled": [found.importance[name] for name in names]})
    _print_equation(model.learner)
    if out:
        from fragvision.report.model_plots import plot_ice, plot_shap

        out.mkdir(parents=True, exist_ok=True)
        write(table, out / "importance.csv")
        shares = {f"shap_{name}": found.shap[:, n] for n, name in enumerate(found.values)}
        write(found.values | {"base": found.base} | shares, out / "shap.csv")
        plot_shap(found, target, out / "shap.png")
        plot_ice(found, target, out / "ice.png")
    if model.data.task.caution:
        warn(model.data.task.caution)


@app.command("list")
def list_(
    task: Annotated[str | None, typer.Argument(help="List its columns instead.")] = None,
) -> None:
    """List the models and tuners, or the columns that a task reads."""
    from fragvision import models
    from fragvision.tabular.regressors.table import REGRESSORS
    from fragvision.tabular.tuners import TUNERS

    if task:
        columns = models.find_task(task).columns
        others = [", ".join(c.words) or ", ".join(c.units) for c in columns]
        show(
            {
                "column": [c.name for c in columns],
                "also": [c.synonyms for c in columns],
                "in": others,
            },
            names=3,
        )
        return
    known = REGRESSORS | {
        name: own for t in models.TASKS.values() for name, own in t.models.items()
    }
    titles = [own.title + ", for levels only" * (not own.build) for own in known.values()]
    show(
        {"model": list(known), "": titles, "tuned": [", ".join(r.space) for r in known.values()]},
        names=3,
    )
    print()
    show({"tuner": list(TUNERS), "": list(TUNERS.values())}, names=2)


@app.command()
def sample(
    out: Annotated[Path, typer.Argument(help="The CSV file to write.")] = Path(
        "synthetic-toughness.csv"
    ),
) -> None:
    """Write a synthetic toughness table, from an invented equation, to try the commands on."""
    from fragvision.geomech.toughness import synthetic

    if out.exists():
        raise InputError(f"{out}: it is already there")
    write(synthetic(), out)
    print(f"Wrote {out}. It is synthetic, and says nothing of real rock.")
