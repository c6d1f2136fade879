"""Honest scores: every choice is made inside the folds, and like rows stay together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy.special import stdtrit
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

from fragvision.errors import InputError
from fragvision.tabular.learner import Choice, Learner, working
from fragvision.tabular.regressors.table import find_regressor
from fragvision.tabular.tasks import THEORY, Data
from fragvision.tabular.tuners import TUNERS, minimise

CONFIDENCE, WORST = 0.9, 1e30
INNER_FOLDS, TUNING_FOLDS = 5, 3
THEORY_SPREAD, THEORY_ROWS = 0.45, 2  # assumed for physics alone, and how many rows that is worth


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How a model is arrived at, and how that is scored."""

    models: Sequence[str]  # the best is taken
    tuner: str | None = None
    budget: int = 100  # settings that the tuner may try for each model
    folds: int = 5
    repeats: int = 3
    seed: int = 0

    def check(self, data: Data) -> None:
        for name in self.models:
            if find_regressor(name, data.task.models).build is None and not data.task.levels:
                raise InputError(f"{name} predicts only levels")
        if self.tuner and self.tuner not in TUNERS:
            raise InputError(f"no tuner {self.tuner!r}; choose from {', '.join(TUNERS)}")
        if self.folds < 2 or self.repeats < 1 or self.budget < 8 or self.seed < 0:
            raise InputError(
                "give 2 or more folds, 1 or more repeats, a budget from 8, a seed from 0"
            )


def splits(data: Data, folds: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if (folds := min(folds, groups := len(set(data.groups)))) < 2:
        return iter(())
    kind, by = GroupKFold, cast("np.ndarray | None", data.groups)
    if data.task.levels and np.unique_counts(data.y).counts.min() >= folds:
        kind, by = (StratifiedKFold, None) if groups == len(data) else (StratifiedGroupKFold, by)
    found = kind(folds, shuffle=True, random_state=seed).split(data.y, data.y, by)
    return ((train, test) for train, test in found if len(test))


def losses(data: Data, predicted: np.ndarray) -> np.ndarray:
    """Each row's squared error; for levels, that of the chance of each level or less."""
    if data.task.levels:
        truth = data.y[:, None] <= np.arange(predicted.shape[1])
        return np.asarray(((predicted.cumsum(axis=1) - truth) ** 2).sum(axis=1))
    return np.asarray((predicted - data.y) ** 2)


def _out_of_fold(
    data: Data, fit: Callable[[Data], Learner], folds: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's prediction by a model that never saw its group, and the number of its fold."""
    predicted = np.full((len(data), *[len(data.task.levels)][: len(data.task.levels)]), np.nan)
    fold = np.zeros(len(data), int)
    for n, (train, test) in enumerate(splits(data, folds, seed)):
        predicted[test], fold[test] = fit(data[train]).predict(data[test].values), n
    return predicted, fold


def _inner(data: Data, choice: Choice, folds: int, seed: int) -> np.ndarray:
    try:
        predicted, _ = _out_of_fold(data, lambda part: Learner(part, choice, seed), folds, seed)
    except InputError:  # an equation with a pole on a row
        return np.full(len(data), WORST)
    return np.asarray(np.nan_to_num(losses(data, predicted), nan=WORST))


def _tuned(data: Data, name: str, plan: Plan) -> Choice:
    space = find_regressor(name, data.task.models).space
    if not plan.tuner or not space:
        return Choice(name)

    def at(point: np.ndarray) -> Choice:
        return Choice(
            name, {k: own.at(x) for (k, own), x in zip(space.items(), point, strict=True)}
        )

    tried: dict[str, float] = {}  # whole-numbered settings come up again and again

    def cost(choice: Choice) -> float:
        if repr(choice) not in tried:
            tried[repr(choice)] = _inner(data, choice, TUNING_FOLDS, plan.seed).mean()
        return tried[repr(choice)]

    point, _ = minimise(plan.tuner, lambda x: cost(at(x)), len(space), plan.budget, plan.seed)
    return min(Choice(name), at(point), key=cost)


def learn(data: Data, plan: Plan) -> Learner:
    """The first model stands unless another beats it by more than the error of the comparison."""
    choices = [_tuned(data, name, plan) for name in plan.models]
    if len(choices) > 1:
        errors = np.array([_inner(data, choice, INNER_FOLDS, plan.seed) for choice in choices])
        excess = errors - errors[0]
        bound = excess.mean(axis=1) + excess.std(axis=1) / np.sqrt(len(set(data.groups)))
        choices = [choices[bound.argmin()]]
    return Learner(data, choices[0], plan.seed)


def half_width(residuals: np.ndarray, groups: int, confidence: float, *, guided: bool) -> float:
    """Of an interval on the working scale: conformal, or Student's t where rows are too few."""
    if confidence * (groups + 1) <= groups - 1:
        return float(np.quantile(np.abs(residuals), confidence * (groups + 1) / groups))
    rows, assumed = groups * bool(residuals.size), THEORY_ROWS * guided
    square = rows * np.mean(residuals**2) if rows else 0.0
    spread = np.sqrt((square + assumed * THEORY_SPREAD**2) / (rows + assumed))
    return float(spread * stdtrit(rows + 4 * assumed, (1 + confidence) / 2))


@dataclass(frozen=True, eq=False)
class Trial:
    data: Data
    predicted: np.ndarray  # for each repeat and row
    fold: np.ndarray

    @classmethod
    def of(cls, data: Data, plan: Plan) -> "Trial":
        runs = [
            _out_of_fold(data, lambda part: learn(part, plan), plan.folds, seed)
            for seed in range(plan.seed, plan.seed + plan.repeats)
        ]
        return cls(data, *map(np.array, zip(*runs, strict=True)))

    @classmethod
    def baseline(cls, data: Data, plan: Plan) -> "Trial":
        return cls.of(data, replace(plan, models=["mean"], tuner=None))

    @property
    def numbers(self) -> np.ndarray:
        """The predictions; or for levels, the expected level."""
        levels = self.data.task.levels
        return self.predicted @ np.arange(len(levels)) if levels else self.predicted

    @property
    def residuals(self) -> np.ndarray:
        return np.asarray(working(self.data, self.data.y) - working(self.data, self.predicted))

    def scores(self) -> dict[str, float]:
        """Each is the mean over the repeats. The first has its spread between them as well."""
        y, levels = self.data.y, self.data.task.levels
        if levels:
            right = self.predicted.argmax(axis=2) == y
            own = {"accuracy": right.mean(axis=1), "accuracy_sd": right.mean(axis=1).std()}
            own["within_one"] = np.abs(self.predicted.argmax(axis=2) - y) <= 1
            own |= {f"recall_{name}": right[:, y == n] for n, name in enumerate(levels) if n in y}
            own["rps"] = np.array([losses(self.data, run) for run in self.predicted])
        else:
            errors, variance = self.predicted - y, y.var() or np.nan
            r2 = 1 - (errors**2).mean(axis=1) / variance
            own = {"r2": r2, "r2_sd": r2.std(), "rmse": np.sqrt((errors**2).mean(axis=1))}
            own |= {"mae": np.abs(errors), "vaf_pct": 100 * (1 - errors.var(axis=1) / variance)}
            own["coverage_pct"] = 100 * np.array(list(self._covered()))
        return {name: float(np.mean(values)) for name, values in own.items()}

    def _covered(self) -> Iterator[float]:
        """By intervals that are set from the other folds' errors."""
        guided = THEORY in self.data.values
        for residuals, fold in zip(self.residuals, self.fold, strict=True):
            for n in set(fold):
                groups = len(set(self.data.groups[fold != n]))
                width = half_width(residuals[fold != n], groups, CONFIDENCE, guided=guided)
                yield from np.abs(residuals[fold == n]) <= width
