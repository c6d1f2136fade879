"""A fitted model: its predictions with their intervals and warnings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fragvision.errors import InputError
from fragvision.tabular.columns import Column, Kind
from fragvision.tabular.learner import Learner, natural, working
from fragvision.tabular.scoring import CONFIDENCE, Plan, Trial, half_width, learn
from fragvision.tabular.sheets import Options, Sheet, Source, Values, read_sheet
from fragvision.tabular.tasks import THEORY, Data, given

LEAST_GROUPS = 5
BEYOND = 0.01  # of an input's own size: less than this outside the range is rounding


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    learner: Learner
    seed: int
    residuals: np.ndarray  # out of fold, on the working scale
    scores: dict[str, float]  # cross-validated; and `baseline`, those of the mean
    baseline: dict[str, float]

    @classmethod
    def fit(cls, data: Data, plan: Plan) -> "Model":
        """Physics needs only one row to be corrected by. Anything else needs a few."""
        plan.check(data)
        groups = len(set(data.groups))
        if len(data) < LEAST_GROUPS > groups and THEORY not in data.values:
            raise InputError(f"{len(data)} rows are too few; a model needs {LEAST_GROUPS}")
        if groups < 2 and THEORY not in data.values:
            raise InputError("all the rows are one group, so no model could be scored")
        residuals, scores, baseline = np.empty(0), {}, {}
        if groups > 1:
            trial = Trial.of(data, plan)
            residuals = residuals if data.task.levels else trial.residuals.ravel()
            scores, baseline = trial.scores(), Trial.baseline(data, plan).scores()
        return cls(
            learner=learn(data, plan),
            seed=plan.seed,
            residuals=residuals,
            scores=scores,
            baseline=baseline,
        )

    @property
    def data(self) -> Data:
        return self.learner.data

    @property
    def equation(self) -> str | None:
        return self.learner.equation

    def half_width(self, confidence: float) -> float:
        if not 0 < confidence < 1:
            raise InputError(f"a confidence is between 0 and 1, not {confidence:g}")
        groups, guided = len(set(self.data.groups)), THEORY in self.data.values
        return half_width(self.residuals, groups, confidence, guided=guided)

    def completed(self, values: Values, *, free: str = "") -> Values:
        """With what can be derived. Every input that the model uses must be there, but `free`."""
        values, count = self.data.task.derive(values), len(next(iter(values.values())))
        used = {name for name, _ in self.learner.encoder.parts} - {THEORY, free}
        if missing := [
            n for n in self.data.inputs if n in used and not given(values.get(n, np.empty(0))).any()
        ]:
            raise InputError(f"the table has no {', '.join(missing)}, which the model needs")
        blanks = {
            n: np.full(count, "" if v.dtype == object else np.nan, v.dtype)
            for n, v in self.data.values.items()
        }
        return blanks | values

    def predict(
        self, table: Source, *, confidence: float = CONFIDENCE, options: Options | None = None
    ) -> Values:
        """Columns: `prediction`, then its interval or each level's chance, and `warning`."""
        return self.predicted(self.read(table, options).values, confidence)

    def read(self, table: Source, options: Options | None = None) -> Sheet:
        """The target is known, so that its column is not called unknown, but is not judged."""
        targets = [
            Column(c.name, c.synonyms, c.units, kind=Kind.TEXT) for c in self.data.task.targets
        ]
        sheet = read_sheet(
            table, [*self.data.task.inputs, *targets, *self.data.task.others], options
        )
        names = {column.name for column in targets}
        values = {name: own for name, own in sheet.values.items() if name not in names}
        return replace(sheet, values=values | {self.data.target: np.full(len(sheet.cells), np.nan)})

    def predicted(self, values: Values, confidence: float = CONFIDENCE) -> Values:
        values = self.completed(values)
        own, levels = self.learner.predict(values), self.data.task.levels
        if levels:
            columns = {"prediction": own.argmax(axis=1)}
            columns["level"] = np.array(levels, object)[columns["prediction"]]
            columns |= {f"p_{name}": own[:, n] for n, name in enumerate(levels)}
        else:
            middle, width = working(self.data, own), self.half_width(confidence)
            low, high = (natural(self.data, middle + sign * width) for sign in (-1, 1))
            columns = {"prediction": own, "low": low, "high": high}
        return columns | {"warning": self.warnings(values)}

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        numbers = {
            n: self.data.values[n] for n in self.data.inputs if n in self.learner.encoder.usual
        }
        return {name: (np.nanmin(own), np.nanmax(own)) for name, own in numbers.items()}

    def warnings(self, values: Values) -> np.ndarray:
        notes: list[list[str]] = [[] for _ in values[self.data.target]]
        used = {name for name, _ in self.learner.encoder.parts}
        for name in self.data.inputs:
            own = values[name]
            if name in self.ranges:
                low, high = self.ranges[name]
                slack = BEYOND * min(abs(low), abs(high))
                odd = (own < low - slack) | (own > high + slack)
                text = f"{name} is outside the fitted {low:.4g} to {high:.4g}"
            else:
                known = {
                    kind.casefold() for kind in self.data.values[name] if isinstance(kind, str)
                }
                odd = np.array(
                    [isinstance(k, str) and k.casefold() not in {*known, ""} for k in own]
                )
                text = f"this {name} was not among those fitted"
            for row in np.flatnonzero(odd):
                notes[row].append(text)
            for row in np.flatnonzero(~given(own) & (name in used)):
                notes[row].append(f"{name} is empty, so its usual value is taken")
        return np.array(["; ".join(own) for own in notes], object)
