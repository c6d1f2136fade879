"""Networks of Gaussian units: a radial basis function network, and ANFIS."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

EPOCHS = 15


def _centres(x: np.ndarray, count: int, seed: int) -> np.ndarray:
    count = min(count, len(np.unique(x, axis=0)))
    return np.asarray(KMeans(count, n_init=1, random_state=seed).fit(x).cluster_centers_)


class RadialBasis:
    def __init__(
        self, centres: int = 0, width: float = 1.5, ridge: float = 0.01, random_state: int = 0
    ) -> None:
        self.centres, self.width, self.ridge, self.seed = centres, width, ridge, random_state

    def _hidden(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(-cdist(x, self._at, "sqeuclidean") / (self.width**2 * x.shape[1])))

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self._at = _centres(x, self.centres or int(3 * np.sqrt(len(y))), self.seed)
        self._output = Ridge(self.ridge).fit(self._hidden(x), y)
        return self

    def predict(self, x: np.ndarray) -> Any:
        return self._output.predict(self._hidden(x))


class Anfis:
    """First-order Sugeno rules from clusters, with Jang's hybrid learning.

    Least squares sets the consequents, and the gradient moves the memberships' centres and widths.
    """

    def __init__(
        self, rules: int = 3, width: float = 1.5, ridge: float = 0.5, random_state: int = 0
    ) -> None:
        self.rules, self.width, self.ridge, self.seed = rules, width, ridge, random_state

    def _fired(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        centres, log_widths = self._premises
        away = (x[:, None] - centres) * np.exp(-log_widths)
        strengths = softmax(-0.5 * (away**2).sum(axis=2), axis=1)
        return strengths, away, np.c_[x, np.ones(len(x))]

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        centres = _centres(x, self.rules, self.seed)
        start = np.array([centres, np.full_like(centres, np.log(self.width))])

        def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
            self._premises = flat.reshape(start.shape)
            strengths, away, inputs = self._fired(x)
            design = (strengths[..., None] * inputs[:, None]).reshape(len(x), -1)
            solved = np.linalg.solve(
                design.T @ design + self.ridge * np.eye(design.shape[1]), design.T @ y
            )
            self._consequents = solved.reshape(len(centres), -1)
            outputs, predicted = inputs @ self._consequents.T, design @ solved
            pull = 2 * (predicted - y)[:, None] * strengths * (outputs - predicted[:, None])
            slopes = np.einsum("nr,knri->kri", pull, [away * np.exp(-self._premises[1]), away**2])
            moved = flat - start.ravel()
            total = ((predicted - y) ** 2).sum() + self.ridge * (solved @ solved + moved @ moved)
            return total, slopes.ravel() + 2 * self.ridge * moved

        cost(
            minimize(
                cost, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": EPOCHS}
            ).x
        )
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        strengths, _, inputs = self._fired(x)
        return np.asarray((strengths * (inputs @ self._consequents.T)).sum(axis=1))
