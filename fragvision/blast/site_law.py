"""A power law that sites share, with each site's own level, as Kuz-Ram has a rock factor.

It is a mixed model, so a few measured blasts of a new site move its predictions at once.
"""

from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from fragvision.tabular.regressors.table import Setting

START = np.log([0.5, 0.03, 0.05])  # the variances of the levels, the powers and the noise
SAMPLED = 400  # rows from which those are found


class SiteLaw:
    def __init__(self, setting: Setting) -> None:
        self._site, self._seed = np.array(setting.inputs) == "site", setting.seed

    def _parts(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        same = cdist(a[:, self._site], b[:, self._site]) == 0 if self._site.any() else 1
        linear = a[:, ~self._site] @ b[:, ~self._site].T
        return np.array([same + 0 * linear, linear])

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        some = np.random.default_rng(self._seed).permutation(len(y))[:SAMPLED]
        parts, sample = np.array([*self._parts(x[some], x[some]), np.eye(len(some))]), y[some]

        def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
            """The negative log-likelihood, with a weak prior."""
            factor = cho_factor(np.tensordot(np.exp(logs), parts, 1))
            inverse = cho_solve(factor, np.eye(len(sample)))
            pull, away = inverse @ sample, (logs - START) / 2
            total = sample @ pull / 2 + np.log(factor[0].diagonal()).sum() + away @ away / 2
            slopes = np.tensordot(parts, inverse - np.outer(pull, pull), 2) * np.exp(logs) / 2
            return total, slopes + away / 2

        *self._variances, noise = np.exp(minimize(cost, START, jac=True, bounds=[(-9, 3)] * 3).x)
        self._rows = x
        self._pull = cho_solve(cho_factor(self._covariance(x) + noise * np.eye(len(y))), y)
        return self

    def _covariance(self, x: np.ndarray) -> np.ndarray:
        blocks = np.array_split(x, 1 + len(x) // 500)
        return np.concatenate(
            [np.tensordot(self._variances, self._parts(b, self._rows), 1) for b in blocks]
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(self._covariance(x) @ self._pull)
