"""Fit, compare, save and explain the table models: backbreak, toughness, rockburst and backfill."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from fragvision.errors import InputError, naming
from fragvision.extras import needs_extra

with needs_extra("models"):
    from fragvision.blast.tasks import BACKBREAK, FRAGMENTATION
    from fragvision.geomech import backfill, rockburst, toughness
    from fragvision.tabular.explaining import explain
    from fragvision.tabular.learner import Learner
    from fragvision.tabular.model import Model
    from fragvision.tabular.regressors.table import REGRESSORS
    from fragvision.tabular.saving import load_model, save_model
    from fragvision.tabular.scoring import Plan, Trial, learn
    from fragvision.tabular.sheets import Options, Sheet, Source, Values, read_sheet
    from fragvision.tabular.tasks import Data, Task, groups_of

__all__ = ["Model", "Options", "evaluate", "explain", "fit", "least_cement", "load", "read", "save"]
TASKS = {
    t.name: t for t in (BACKBREAK, FRAGMENTATION, toughness.TASK, rockburst.TASK, backfill.TASK)
}
MANY_ROWS = 200  # with more, one repeat of the folds is enough


def find_task(name: str) -> Task:
    if name.lower() not in TASKS:
        raise InputError(f"no task {name!r}; choose from {', '.join(TASKS)}")
    return TASKS[name.lower()]


@dataclass(frozen=True, eq=False)
class Table:
    sheet: Sheet
    data: Data
    notes: list[str]


def read(
    task: str,
    table: Source,
    *,
    group: str | None = None,
    inputs: Sequence[str] = (),
    target: str | None = None,
    options: Options | None = None,
) -> Table:
    """A file, or columns by their headings. Rows that share `group` are scored together."""
    own = find_task(task)
    sheet = read_sheet(table, own.columns, options)
    with naming(table if isinstance(table, str | Path) else "the table"):
        notes, groups = list(sheet.notes), groups_of(own, sheet, group)
        data = Data.of(own, sheet.values, target=target, inputs=inputs, groups=groups, notes=notes)
    return Table(sheet, data, notes)


def _names(task: Task, models: str | Sequence[str]) -> list[str]:
    names = [
        name.strip().lower() for name in (models.split(",") if isinstance(models, str) else models)
    ]
    return [n for n in (*REGRESSORS, *task.models) if n != "mean"] if names == ["all"] else names


def _plan(data: Data, models: Sequence[str], **settings: Any) -> Plan:
    few = len(data) <= MANY_ROWS and len(models) == 1 and not settings.get("tuner")
    usual: dict[str, Any] = {
        "folds": data.task.folds if settings.get("tuner") else 5,
        "repeats": 3 if few else 1,
    }
    return Plan(models=models, **usual | {k: v for k, v in settings.items() if v is not None})


def fit(table: Table, model: str | Sequence[str] = (), **settings: Any) -> Model:
    """The best of these models, or the task's default. The settings are the fields of `Plan`."""
    data = table.data
    return Model.fit(data, _plan(data, _names(data.task, model or data.task.default), **settings))


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    inputs: tuple[str, ...]
    trial: Trial
    scores: dict[str, float]
    equation: Learner | None  # fitted to all the rows, if the model has one to show


def evaluate(
    table: Table,
    model: str | Sequence[str] = (),
    *,
    progress: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, name: items,
    **settings: Any,
) -> list[Entry]:
    """A leaderboard from the best, with the mean among it. All see the same folds.

    "default" is the task's own choice among models, made inside each fold.
    """
    data, task = table.data, table.data.task
    if len(set(data.groups)) < 2:
        raise InputError("all the rows are one group, so no model could be scored")
    usual = [
        *task.compared,
        *["default"] * bool(set(task.default) - set(task.compared) or task.levels),
    ]
    names, plan = _names(task, model or usual), _plan(data, ["mean"], **settings)
    subsets = [data.inputs]
    if task.subsets:
        subsets = [own for n in range(len(data.inputs)) for own in combinations(data.inputs, n + 1)]
    plans = {
        n: replace(plan, models=task.default if n == "default" else [n]) for n in (*names, "mean")
    }
    for own in plans.values():
        own.check(data)
    entries = []
    for name, inputs in progress(
        [*((n, s) for n in names if n != "mean" for s in subsets), ("mean", data.inputs)], "Models"
    ):
        trial = Trial.of(part := replace(data, inputs=inputs), plans[name])
        whole = (
            learn(part, plans[name]) if name in REGRESSORS and REGRESSORS[name].written else None
        )
        entries.append(Entry(name, inputs, trial, trial.scores(), whole))
    return sorted(
        entries, key=lambda entry: entry.scores.get("rmse", -entry.scores.get("accuracy", 0))
    )


def save(model: Model, path: str | Path) -> None:
    save_model(model, Path(path))


def load(path: str | Path, warn: Callable[[str], None] = warnings.warn) -> Model:
    return load_model(Path(path), TASKS, warn)


def least_cement(model: Model, table: Source, target: float, confidence: float = 0.9) -> Values:
    return backfill.least_cement(model, model.read(table).values, target, confidence)
