"""One fitted regressor, with the encoding of its inputs and its target."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fragvision.errors import InputError
from fragvision.tabular.regressors.blend import level_chances
from fragvision.tabular.regressors.table import Form, Setting, find_regressor
from fragvision.tabular.sheets import Values
from fragvision.tabular.tasks import THEORY, Data, given


@dataclass(frozen=True)
class Choice:
    model: str
    params: Mapping[str, float] = field(default_factory=dict)


def working(data: Data, y: np.ndarray) -> np.ndarray:
    """The scale on which errors are alike for small and large values."""
    return y if data.task.levels else np.log(np.maximum(y + data.task.offset, 1e-9))


def natural(data: Data, value: np.ndarray) -> np.ndarray:
    return (
        value
        if data.task.levels
        else np.maximum(np.exp(np.minimum(value, 30)) - data.task.offset, 0)
    )


class Encoder:
    """Values to a matrix. An input that never varies says nothing, and is left out."""

    def __init__(self, data: Data, form: Form) -> None:
        lows = {column.name: column.low for column in data.task.inputs} | {THEORY: 0}
        names = [*data.inputs, *[THEORY] * (form is Form.SCALED and THEORY in data.values)]
        self.usual: dict[str, Any] = {}
        self.parts: list[tuple[str, Any]] = []  # an input, with a category or whether it is logged
        for name in names:
            known = data.values[name][given(data.values[name])]
            if known.dtype == object:
                kinds = sorted({text.casefold() for text in known})
                self.parts += [(name, kind) for kind in kinds[form is Form.RAW :] if len(kinds) > 1]
            elif len(known):
                self.usual[name] = np.median(known)
                logged = form is not Form.RAW and (lows[name] > 0 or name == THEORY)
                self.parts += [(name, logged)] * bool(np.ptp(known))
        self._centre, self._spread = 0.0, np.ones(len(self.parts))
        if form is Form.SCALED and self.parts:
            matrix, numeric = self(data.values), [isinstance(how, bool) for _, how in self.parts]
            self._centre, self._spread = (
                matrix.mean(axis=0),
                np.where(numeric, matrix.std(axis=0), 1),
            )

    def filled(self, values: Values, name: str) -> np.ndarray:
        return np.where(given(values[name]), values[name], self.usual[name])

    def __call__(self, values: Values) -> np.ndarray:
        matrix = np.empty((len(next(iter(values.values()))), len(self.parts)))
        for n, (name, how) in enumerate(self.parts):
            if isinstance(how, str):
                matrix[:, n] = [text.casefold() == how for text in values[name]]
            else:
                own = self.filled(values, name)
                matrix[:, n] = np.log(np.maximum(own, 1e-3 * self.usual[name])) if how else own
        return np.asarray((matrix - self._centre) / self._spread)

    @property
    def names(self) -> list[str]:
        return [f"[{name} is {how}]" if isinstance(how, str) else name for name, how in self.parts]


class Learner:
    def __init__(self, data: Data, choice: Choice, seed: int, frozen: Any = None) -> None:
        """`frozen` is an earlier learner's, for a model that is found by chance."""
        self.data, self.choice = data, choice
        regressor = find_regressor(choice.model, data.task.models)
        self._native = bool(data.task.levels and regressor.classifier)
        self._form, self.encoder = regressor.form, Encoder(data, regressor.form)
        self._guided = self._form is Form.SCALED and THEORY in self.encoder.usual
        x, y = self.encoder(data.values), self._forward(data.y) - self._theory(data.values)
        self._centre, self._spread = 0.0, 1.0
        if not self._native and (self._form is Form.SCALED or not x.shape[1] or not np.ptp(y)):
            self._centre, self._spread = float(y.mean()), float(y.std()) or 1.0
        self.estimator = None
        if x.shape[1] and np.ptp(y) and len(y) >= regressor.least_rows:
            inputs = tuple(name for name, _ in self.encoder.parts)
            rising = tuple(int(name in data.task.rising) for name in inputs)
            build = regressor.classifier if self._native else regressor.build
            assert build
            self.estimator = build(Setting(seed, len(y), inputs, rising), **choice.params)
            with warnings.catch_warnings(action="ignore"):  # of convergence, which the scores show
                if frozen is not None:
                    self.estimator.thaw(frozen, x.shape[1])
                else:
                    self.estimator.fit(
                        x, y.astype(int) if self._native else (y - self._centre) / self._spread
                    )
        else:
            self._native, self._centre = False, float(y.mean())
        if data.task.levels and not self._native:
            self._errors = self._regressed(data.values) - data.y

    @property
    def _offset(self) -> float:
        """A power law is exact unless a zero makes that impossible."""
        exact = self._form is Form.POWER and self.data.y.min() > 0
        return 0.0 if exact else self.data.task.offset or 1.0

    def _forward(self, y: np.ndarray) -> np.ndarray:
        if self._form is Form.POWER:
            return np.asarray(np.log(y + self._offset))
        return working(self.data, y) if self._form is Form.SCALED else y

    def _theory(self, values: Values) -> Any:
        return working(self.data, self.encoder.filled(values, THEORY)) if self._guided else 0.0

    def _regressed(self, values: Values) -> np.ndarray:
        x = self.encoder(values)
        own = np.zeros(len(x)) if self.estimator is None else self.estimator.predict(x)
        y = np.ravel(own).astype(float) * self._spread + self._centre + self._theory(values)
        if self._form is Form.POWER:
            y = np.exp(np.minimum(y, 30)) - self._offset
        y = natural(self.data, y) if self._form is Form.SCALED else y
        if not np.isfinite(y).all():
            raise InputError(f"the {self.choice.model} model is undefined for one of the rows")
        return y if self.data.task.levels else np.maximum(y, 0)

    def predict(self, values: Values) -> np.ndarray:
        """The target; or for levels, an (N, levels) array of their probabilities."""
        if not (count := len(self.data.task.levels)):
            return self._regressed(values)
        if self._native and self.estimator is not None:
            own = self.estimator.predict_proba(self.encoder(values))
            chances = np.zeros((len(own), count))
            chances[:, self.estimator.classes_] = own
            return chances
        return level_chances(np.arange(count), self._regressed(values), self._errors)

    @property
    def frozen(self) -> Any:
        return getattr(self.estimator, "frozen", lambda: None)()

    @property
    def equation(self) -> str | None:
        if self._form is Form.SCALED or self._native:
            return None
        target, names, own = self.data.target, self.encoder.names, self.estimator
        if own is None:
            return f"{target} = {self._regressed(self.data.values)[0]:.6g}"
        if self._form is Form.RAW:
            return f"{target} = {own.equation(names)}"
        factors = [
            f"{name}^{power:.6g}" if how is True else f"exp({power:.6g} * {name})"
            for name, (_, how), power in zip(names, self.encoder.parts, own.coef_, strict=True)
        ]
        less = f" - {self._offset:g}" * bool(self._offset)
        return f"{target} = {' * '.join([f'{np.exp(own.intercept_):.6g}', *factors])}{less}"
