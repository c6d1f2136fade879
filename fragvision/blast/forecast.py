"""A blast's backbreak from those fired before it, and its chance of passing a limit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from fragvision.blast import vibration
from fragvision.blast.columns import MEASURED
from fragvision.blast.design import (
    USUAL_DEVIATION_M,
    complete,
    getter,
    lacking,
    predicted_sizes,
    scaled,
)
from fragvision.blast.feedback import History
from fragvision.blast.tasks import BACKBREAK
from fragvision.errors import InputError
from fragvision.settings import FINES_MM, check_positive
from fragvision.tabular.model import Model
from fragvision.tabular.scoring import CONFIDENCE, Plan, half_width
from fragvision.tabular.sheets import Values
from fragvision.tabular.tasks import THEORY, Data, given, rows_of

DRAWS = 4000
STEMMING_SD_M, CHARGE_SD, STRENGTH_SD = 0.2, 0.05, 0.2  # the last two of their logarithms
RECENT = 2000  # surveys


@dataclass(frozen=True, eq=False)
class Forecaster:
    design: Values  # one row, with only what may be known of it
    model: Model | None  # none while there are no surveys

    @classmethod
    def of(
        cls, log: Values, row: int, *, fired: bool = False, model: str = "blend"
    ) -> "Forecaster":
        """With `fired`, the blast's own fragmentation is used as well."""
        if fired and np.isnan(log["p50_mm"][row]):
            raise InputError(f"blast {log['blast'][row]} has not been measured before a crusher")
        hidden = {"backbreak_m", *([] if fired else (column.name for column in MEASURED))}
        design = {
            n: own[[row]] for n, own in log.items() if n not in hidden and given(own[[row]])[0]
        }
        earlier, surveyed = History(log).earlier(row), given(getter(log)("backbreak_m"))
        earlier, found = earlier[surveyed[earlier]][-RECENT:], None
        if len(earlier):
            known = {name: log[name] for name in (*design, "backbreak_m")}
            data = Data.of(BACKBREAK, rows_of(known, earlier))
            if THEORY in data.values or len(data) >= 5:
                found = Model.fit(data, Plan(models=[model], repeats=1 + (len(data) < 100)))
        if not found and THEORY not in design:
            raise lacking(design, ["stemming_m", "bench_height_m", "charge_kg"])
        return cls(design, found)

    @property
    def surveys(self) -> int:
        return len(self.model.data) if self.model else 0

    @property
    def basis(self) -> str:
        return f"calibrated on {self.surveys} surveys" if self.model else "uncalibrated"

    def _width(self) -> float:
        if self.model:
            return self.model.half_width(CONFIDENCE)
        return half_width(np.empty(0), 0, CONFIDENCE, guided=True)

    def predicted(self, designs: Values) -> Values:
        """`prediction`, `low`, `high` and `warning`."""
        if self.model:
            return self.model.predicted(designs)
        offset, middle = BACKBREAK.offset, designs[THEORY]
        low, high = (
            np.maximum((middle + offset) * np.exp(s * self._width()) - offset, 0) for s in (-1, 1)
        )
        return {
            "prediction": middle,
            "low": low,
            "high": high,
            "warning": np.full(len(middle), "", object),
        }

    def chance_over(self, limit_m: float) -> float:
        """By Monte Carlo over how the holes are drilled and charged, and how strong the rock is."""
        check_positive(limit_m, "the limit", "metres")
        rng, get = np.random.default_rng(0), getter(self.design)

        def scatter(share: np.ndarray | float) -> np.ndarray:
            return np.asarray(np.exp(np.nan_to_num(share) * rng.standard_normal(DRAWS)))

        deviation_m = get("deviation_m", USUAL_DEVIATION_M)
        drawn = scaled(
            self.design | {"tensile_mpa": get("tensile_mpa", vibration.TENSILE_MPA)},
            burden=scatter(deviation_m / get("burden_m")),
            spacing=scatter(deviation_m / get("spacing_m")),
            stemming=scatter(STEMMING_SD_M / get("stemming_m")),
            charge=scatter(CHARGE_SD),
        )
        strength = scatter(STRENGTH_SD)
        drawn = complete(
            drawn | {n: drawn[n] * strength for n in ("tensile_mpa", "ucs_mpa") if n in drawn}
        )
        logs = np.log(self.predicted(drawn)["prediction"] + BACKBREAK.offset)
        logs = logs[np.isfinite(logs)]
        # The model's own errors already hold the scatter of the blasts that it learnt from.
        total = (self._width() / ndtri((1 + CONFIDENCE) / 2)) ** 2
        rest = np.sqrt(max(total - logs.var(), total / 4, 1e-12))
        return float(ndtr((logs - np.log(limit_m + BACKBREAK.offset)) / rest).mean())

    def report(self, limit_m: float | None, oversize_mm: float) -> Values:
        """One row."""
        found, sizes = (
            self.predicted(self.design),
            predicted_sizes(self.design, FINES_MM, oversize_mm),
        )
        row = {"blast": self.design["blast"], "basis": np.array([self.basis], object)}
        row |= {"backbreak_m": found["prediction"], "low_m": found["low"], "high_m": found["high"]}
        row |= (
            {}
            if limit_m is None
            else {"over_limit_pct": np.array([100 * self.chance_over(limit_m)])}
        )
        row |= {"holmberg_persson_m": getter(self.design)(THEORY)} | sizes
        tracked = {name: self.design[name] for name in ("tracked_rock_factor", "tracked_blasts")}
        return row | tracked | {"warning": found["warning"]}
