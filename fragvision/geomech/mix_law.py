"""Backfill's default: boosting for tailings that it knows, leaning on a general law for others."""

from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from fragvision.tabular.regressors.blend import Blend
from fragvision.tabular.regressors.table import Setting, built

CEMENT = "cement_tailings_ratio"
MIX = CEMENT, "solids_pct", "curing_days"
FAMILIAR = 0.2  # standard deviations: tailings this like a fitted one count as half known


class MixLaw:
    """A few dozen tailings cannot teach how grading and oxides act, and trees would overfit them.

    So for new tailings, half of the prediction is from cement, solids and age alone.
    """

    def __init__(self, setting: Setting, **params: Any) -> None:
        self._mix = np.isin(setting.inputs, MIX)
        self._whole = Blend([built(name, setting, **params) for name in ("xgboost", "boosting")])
        self._law = built("svr", setting)

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self._whole.fit(x, y)
        self._known = None
        if 0 < self._mix.sum() < len(self._mix):
            self._law.fit(x[:, self._mix], y)
            self._known = KDTree(np.unique(x[:, ~self._mix], axis=0))
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        whole = np.asarray(self._whole.predict(x))
        if self._known is None:
            return whole
        share = 0.5 * (1 - 0.5 ** (self._known.query(x[:, ~self._mix])[0] / FAMILIAR) ** 2)
        return np.asarray(whole + share * (self._law.predict(x[:, self._mix]) - whole))
