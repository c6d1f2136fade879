"""A Gaussian process with a linear trend, so that it goes on sensibly beyond its rows."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel

SAMPLED = 300  # rows from which its own settings are found
AT_ONCE = 2000


class GaussianProcess(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Without a `length`, each input gets its own, and all are set by the likelihood."""

    def __init__(
        self,
        length: float | None = None,
        noise: float = 0.1,
        trend: float = 0.1,
        random_state: int = 0,
    ) -> None:
        self.length, self.noise, self.trend, self.random_state = length, noise, trend, random_state

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        length = self.length or np.full(x.shape[1], max(np.sqrt(x.shape[1]), 1.5))
        kernel = ConstantKernel(self.trend, (1e-3, 10)) * DotProduct(1, "fixed")
        kernel += ConstantKernel(0.3, (1e-3, 30)) * Matern(length, (1, 100), nu=1.5)
        kernel += WhiteKernel(self.noise, (0.01, 2))
        if not self.length:
            some = np.random.default_rng(self.random_state).permutation(len(y))[:SAMPLED]
            kernel = GaussianProcessRegressor(kernel).fit(x[some], y[some]).kernel_
        self.process_ = GaussianProcessRegressor(kernel, optimizer=None).fit(x, y)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        parts = np.array_split(x, 1 + len(x) // AT_ONCE)
        return np.concatenate([self.process_.predict(part) for part in parts])
