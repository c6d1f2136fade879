"""A Mamdani fuzzy system whose rules are learnt from the rows, by Wang and Mendel's method."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

UNIVERSE = 101
AT_ONCE = 500


class Mamdani:
    """Evenly spaced Gaussian sets, product for AND, minimum for THEN, maximum, and the centroid."""

    def __init__(self, sets: int = 7, overlap: float = 0.5) -> None:
        self.sets, self.overlap = sets, overlap

    def _places(self, x: np.ndarray) -> np.ndarray:
        """In steps between sets. The end sets are shoulders, which hold beyond the range."""
        return np.asarray(np.clip((x - self._low) / self._step, 0, self.sets - 1))

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self._low, self._step = x.min(axis=0), np.ptp(x, axis=0) / (self.sets - 1) + 1e-12
        places, outputs = self._places(x), np.linspace(y.min(), y.max(), 2 * self.sets + 1)
        self._rules, rule = np.unique(places.round(), axis=0, return_inverse=True)
        degree = (
            np.exp(-0.5 * ((places - places.round()) ** 2).sum(axis=1) / self.overlap**2) + 1e-99
        )
        # Rows that make the same rule with different conclusions settle on their weighted mean.
        concluded = np.bincount(rule, degree * y) / np.bincount(rule, degree)
        self._then = np.abs(concluded[:, None] - outputs).argmin(axis=1)
        step = outputs[1] - outputs[0]
        self._universe = np.linspace(y.min() - step, y.max() + step, UNIVERSE)
        self._shapes = np.maximum(1 - np.abs(self._universe - outputs[:, None]) / step, 0)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [self._inferred(part) for part in np.array_split(x, 1 + len(x) // AT_ONCE)]
        )

    def _inferred(self, x: np.ndarray) -> np.ndarray:
        away = cdist(self._places(x), self._rules, "sqeuclidean") / (2 * self.overlap**2)
        # Relative to the strongest rule, so that a row far from all of them still fires one.
        fired, joined = np.exp(away.min(axis=1, keepdims=True) - away), np.zeros((len(x), UNIVERSE))
        for then in np.unique(self._then):
            strength = fired[:, self._then == then].max(axis=1, keepdims=True)
            joined = np.maximum(joined, np.minimum(strength, self._shapes[then]))
        return np.asarray(joined @ self._universe / joined.sum(axis=1))
