"""Linear regression, on all the inputs or on those that earn their place."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy.special import stdtr
from sklearn.linear_model import Ridge


def written(constant: float, terms: Iterable[tuple[float, str]]) -> str:
    parts = (f" {'-' if factor < 0 else '+'} {abs(factor):.6g} * {term}" for factor, term in terms)
    return f"{constant:.6g}{''.join(parts)}"


class Linear:
    def __init__(self, ridge: float = 1e-6) -> None:
        self.ridge = ridge

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        spread = x.std(axis=0) + 1e-300
        found = Ridge(self.ridge, solver="svd").fit(x / spread, y)
        self.coef_, self.intercept_ = found.coef_ / spread, float(found.intercept_)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(x @ self.coef_ + self.intercept_)

    def equation(self, names: Sequence[str]) -> str:
        return written(self.intercept_, (t for t in zip(self.coef_, names, strict=True) if t[0]))


class Mean(Linear):
    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.coef_, self.intercept_ = np.zeros(x.shape[1]), float(y.mean())
        return self


class Stepwise(Linear):
    """An input enters with a p-value under `enter`, and leaves with one over twice that."""

    def __init__(self, enter: float = 0.05) -> None:
        self.enter = enter

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        kept: list[int] = []
        for _ in range(4 * x.shape[1]):
            others = [n for n in range(x.shape[1]) if n not in kept and len(kept) + 2 < len(y)]
            # Strength decides between p-values that are all too small to tell apart.
            tries = [
                (p[-1], -abs(t[-1]), n)
                for n in others
                for _, t, p, _ in [_tested(x[:, [*kept, n]], y)]
            ]
            if not tries or min(tries)[0] >= self.enter:
                break
            kept.append(min(tries)[2])
            if (p_values := _tested(x[:, kept], y)[2]).max() > 2 * self.enter:
                kept.pop(int(p_values.argmax()))
        self.kept, self.coef_ = sorted(kept), np.zeros(x.shape[1])
        self.coef_[self.kept], _, self.p_values, self.inflation = _tested(x[:, self.kept], y)
        self.intercept_ = float(y.mean() - x.mean(axis=0) @ self.coef_)
        return self

    def terms_table(self, names: Sequence[str]) -> dict[str, Any]:
        table = {"input": [names[n] for n in self.kept], "coefficient": self.coef_[self.kept]}
        return table | {"p_value": self.p_values, "vif": self.inflation} if self.kept else {}


def _tested(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each coefficient, with its t, its p-value and its variance inflation factor."""
    x, y, degrees = x - x.mean(axis=0), y - y.mean(), len(y) - x.shape[1] - 1
    lengths = np.linalg.norm(x, axis=0) + 1e-300
    unit = x / lengths
    inverse = np.linalg.inv(unit.T @ unit + 1e-12 * np.eye(x.shape[1]))
    slopes, inflation = inverse @ unit.T @ y, inverse.diagonal()
    variance = max(((y - unit @ slopes) ** 2).sum(), 1e-18 * (y @ y)) / degrees
    t = slopes / np.sqrt(variance * inflation)
    return slopes / lengths, t, 2 * stdtr(degrees, -np.abs(t)), inflation
