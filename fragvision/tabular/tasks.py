"""A task is a recipe for the engine; and a table that has been read for one is its data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fragvision.errors import InputError
from fragvision.tabular.columns import Column
from fragvision.tabular.sheets import Sheet, Values

if TYPE_CHECKING:
    from fragvision.tabular.regressors.table import Regressor

THEORY = "theory"  # among the values: what physics alone predicts
LIMIT_ROWS = 10_000
FILLED = 0.7  # the share of rows in which an input must be given


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    name: str
    targets: Sequence[Column]  # a table gives one of them
    inputs: Sequence[Column]
    others: Sequence[Column] = ()  # which are read, but only to derive from or to group by
    default: Sequence[str] = ("blend",)  # the best of these models is taken
    compared: Sequence[str] = ("linear", "power-law", "rf", "boosting", "gpr", "blend")
    models: Mapping[str, "Regressor"] = field(default_factory=dict)  # of its own
    offset: float = 0.0  # errors are judged in the logarithm of the target plus this
    levels: Sequence[str] = ()  # if the target is one of these, in order
    derive: Callable[[Values], Values] = dict
    spare: Mapping[str, str] = field(default_factory=dict)  # unused if the other one is there
    rising: Sequence[str] = ()  # the target cannot fall as these grow
    group: str | None = None  # rows that share this are kept together in scoring
    folds: int = 5  # when models are tuned
    subsets: bool = False  # compare every combination of the inputs
    report: Callable[["Data"], dict[str, float]] = lambda data: {}
    caution: str = ""

    @property
    def columns(self) -> list[Column]:
        return [*self.inputs, *self.targets, *self.others]


def given(values: np.ndarray) -> np.ndarray:
    return np.asarray(values != "" if values.dtype == object else ~np.isnan(values))


def rows_of(values: Values, chosen: Any) -> Values:
    return {name: column[chosen] for name, column in values.items()}


@dataclass(frozen=True, kw_only=True, eq=False)
class Data:
    task: Task
    target: str
    inputs: tuple[str, ...]
    values: Values
    groups: np.ndarray  # a number for each row

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, chosen: np.ndarray) -> "Data":
        return replace(self, values=rows_of(self.values, chosen), groups=self.groups[chosen])

    @property
    def y(self) -> np.ndarray:
        return self.values[self.target]

    @classmethod
    def of(
        cls,
        task: Task,
        values: Values,
        *,
        target: str | None = None,
        inputs: Sequence[str] = (),
        groups: np.ndarray | None = None,
        notes: list[str] | None = None,
    ) -> "Data":
        """Rows without the target are left out. Rows with the same inputs are always one group."""
        notes, target = [] if notes is None else notes, _target(task, values, target)
        measured = given(values[target])
        if measured.sum() > LIMIT_ROWS:
            raise InputError(f"a model is fitted to at most {LIMIT_ROWS:,} rows")
        if not measured.all():
            notes.append(f"{(~measured).sum()} rows have no {target}, and are left out")
        stated, values = values.keys(), rows_of(task.derive(values), measured)
        usable = [
            c.name
            for c in task.inputs
            if c.name in values and given(values[c.name]).mean() >= FILLED
        ]
        sparse = [c.name for c in task.inputs if c.name in stated and c.name not in usable]
        notes += [f"{name} is empty in too many rows to be used" for name in sparse]
        if wrong := [name for name in inputs if name not in usable]:
            raise InputError(f"no input {wrong[0]!r}; the table has {', '.join(usable)}")
        names = tuple(inputs or [name for name in usable if task.spare.get(name) not in usable])
        if not names:
            examples = ", ".join(column.name for column in task.inputs[:5])
            raise InputError(f"the table has none of the inputs, such as {examples}")
        for name in names:
            if gaps := (~given(values[name])).sum():
                notes.append(f"{name} is empty in {gaps} rows, which take its usual value")
        guided = THEORY in values and not inputs and given(values[THEORY]).mean() >= FILLED
        kept = {name: values[name] for name in (*names, target, *[THEORY] * bool(guided))}
        labels = [list(map(str, zip(*(kept[name] for name in names), strict=True)))]
        labels += [] if groups is None else [list(groups[measured])]
        return cls(task=task, target=target, inputs=names, values=kept, groups=_linked(labels))


def _target(task: Task, values: Values, wanted: str | None) -> str:
    names = [column.name for column in task.targets]
    found = [n for n in names if n in values and given(values[n]).any() and wanted in (None, n)]
    if not found:
        raise InputError(f"the table has no {wanted or ' or '.join(names)}")
    if len(found) > 1:
        raise InputError(f"the table has both {' and '.join(found)}; choose one with --target")
    return found[0]


def _linked(labels: list[list[str]]) -> np.ndarray:
    """Rows that share any label that is not empty get the same number."""
    from scipy.sparse import coo_array, csgraph

    count, links = len(labels[0]), []
    for own in labels:
        first: dict[str, int] = {}
        links += [(row, first.setdefault(label, row)) for row, label in enumerate(own) if label]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), (count, count))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1])


def groups_of(task: Task, sheet: Sheet, heading: str | None) -> np.ndarray | None:
    """By this column; else by the task's own, if the table has three or more of those."""
    if heading:
        return None if heading.lower() == "none" else sheet.raw(heading)
    own = sheet.values.get(task.group or "")
    return own if own is not None and len(set(own) - {""}) >= 3 else None
