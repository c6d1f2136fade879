"""The mean of several models, which is steadier on few rows than the best of them."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

LEAST_SPREAD = 0.5  # of a level that is regressed, for models that fit their rows exactly


class Blend:
    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = parts

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        for part in self.parts:
            part.fit(x, y)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.mean([part.predict(x) for part in self.parts], axis=0))

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.mean([part.predict_proba(x) for part in self.parts], axis=0))


def level_chances(levels: np.ndarray, predicted: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """(N, levels), from a regressor's predictions of the level and its errors on its own rows."""
    between = (levels[1:] + levels[:-1]) / 2
    below = ndtr((between - predicted[:, None]) / max(float(errors.std()), LEAST_SPREAD))
    return np.asarray(np.diff(below, prepend=0, append=1))


class Levels:
    """A regressor as a classifier of ordered levels."""

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, self._errors = np.unique(y), self.regressor.fit(x, y).predict(x) - y
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return level_chances(self.classes_, self.regressor.predict(x), self._errors)
