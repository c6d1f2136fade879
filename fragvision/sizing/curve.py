"""The passing curve."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fragvision.errors import InputError
from fragvision.sizing.pooling import STEP, Ladder, View
from fragvision.sizing.site import Calibration
from fragvision.sizing.uncertainty import Spread, interval, spread

TAIL = np.exp(np.arange(-7, 0, 0.05))  # sizes over the resolution limit
TAIL_SLOPES = 0.5, 3.0  # the range of Rosin-Rammler's n in blasted and crushed rock
CONFIDENCE = 0.9


@dataclass(frozen=True, eq=False)
class SizeCurve:
    """The share of a sample's mass that is finer than each size.

    It is measured from `limit_mm` up, and is a fitted tail below that. A sample with no fragments
    has no sizes: it gives NaN, never 0.
    """

    size_mm: np.ndarray  # the square opening that each fragment would pass
    weight: np.ndarray  # what each fragment counts for, in any unit shared by pooled curves
    views: tuple[View, ...] = field(default=(), repr=False)  # none is one exact, complete sample
    calibration: Calibration | None = None
    trusted: bool = True
    copies: np.ndarray | None = None  # how many like fragments share each size and weight

    @classmethod
    def pool(cls, curves: Iterable["SizeCurve"]) -> "SizeCurve":
        """One sample from many, by their weights and not by averaging their percentiles.

        The curves of flagged photos are not `trusted`, and are left out.
        """
        parts = [curve for curve in curves if curve.trusted]
        calibrations = {part.calibration for part in parts} or {None}
        if len(calibrations) > 1:
            raise InputError("curves with different calibrations cannot be pooled")
        return cls(
            np.concatenate([[], *(part.size_mm for part in parts)]),
            np.concatenate([[], *(part.weight for part in parts)]),
            tuple(view for part in parts for view in part.all_views),
            calibrations.pop(),
            copies=np.concatenate([[], *(part.counts for part in parts)]),
        )

    @property
    def counts(self) -> np.ndarray:
        return np.ones(len(self.size_mm)) if self.copies is None else self.copies

    @property
    def count(self) -> int:
        """Of fragments."""
        return int(self.counts.sum())

    @property
    def all_views(self) -> tuple[View, ...]:
        return self.views or (View(len(self.size_mm)),)

    @cached_property
    def _ladder(self) -> Ladder | None:
        if not len(self.size_mm):
            return None
        return Ladder.of(self.size_mm, self.weight, self.counts, self.all_views)

    @cached_property
    def _uncalibrated(self) -> tuple[np.ndarray, np.ndarray]:
        if (ladder := self._ladder) is None:
            return np.empty(0), np.empty(0)
        blur = max(view.blur for view in self.all_views)
        sizes, passing = ladder.size_mm, _smoothed(ladder, blur)
        if passing[0] > 0:
            tail = _tail(sizes, passing)
            sizes, passing = np.r_[0, TAIL * sizes[0], sizes], np.r_[0, tail, passing]
        return sizes, 100 * passing

    @cached_property
    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising sizes in mm, and the percentage passing each."""
        sizes, passing = self._uncalibrated
        return self.calibrated(sizes), passing

    def calibrated(self, size_mm: np.ndarray) -> np.ndarray:
        if self.calibration is None or self._ladder is None:
            return size_mm
        sizes, passing = self._uncalibrated
        return self.calibration.apply(size_mm, float(np.interp(50, passing, sizes)))

    @property
    def limit_mm(self) -> float:
        """The size below which the curve is extrapolated, or 0 if none of it is."""
        if self._ladder is None:
            return math.nan
        fines = self._ladder.passing[0] > 0
        return float(self.calibrated(self._ladder.size_mm[:1])[0]) if fines else 0.0

    @property
    def top_size_mm(self) -> float:
        return self.percentile(100)

    def percentile(self, passing_pct: float) -> float:
        """The size in mm that this percentage passes: P80 is `percentile(80)`."""
        if not 0 <= passing_pct <= 100:
            raise InputError(f"a percentile must be from 0 to 100, not {passing_pct}")
        sizes, passing = self.points
        return float(np.interp(passing_pct, passing, sizes)) if len(sizes) else math.nan

    def passing(self, size_mm: float) -> float:
        """The percentage that passes this size."""
        sizes, passing = self.points
        return float(np.interp(size_mm, sizes, passing, 0, 100)) if len(sizes) else math.nan

    def spread(self, passing_pct: float) -> Spread:
        """How far this percentile would move between samples of the same rock."""
        if not 0 < passing_pct < 100:
            raise InputError(f"an interval needs a percentile between 0 and 100, not {passing_pct}")
        if self._ladder is None:
            return Spread(math.nan, math.nan, 0, math.nan)
        return spread(self._ladder, self._uncalibrated, self.percentile, passing_pct)

    def interval(self, passing_pct: float) -> tuple[float, float]:
        """The 90% interval of a percentile in mm, for sampling and method error together."""
        size_mm, chance = self.percentile(passing_pct), self.spread(passing_pct)
        if self._ladder is None:
            return math.nan, math.nan
        return interval(size_mm, passing_pct, chance, self.limit_mm, self.calibration, CONFIDENCE)


def _smoothed(ladder: Ladder, blur: float) -> np.ndarray:
    """Spread each fragment over the sizes that it may really have, so that none is a cliff.

    The width is Silverman's, up to `blur`: it vanishes for many fragments, or for all of one size.
    """
    passing = ladder.passing
    shares, rungs = np.diff(passing) / (1 - passing[0]), np.arange(len(passing) - 1)
    deviation = math.sqrt(shares @ (rungs - shares @ rungs) ** 2)
    width = min(blur / STEP, 0.9 * deviation * ladder.effective_count**-0.2)
    if width < 1:
        return passing
    reach = int(3 * width)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded = np.r_[passing, np.ones(reach)]
    mirrored = 2 * passing[0] - padded[reach:0:-1]
    smooth = np.convolve(np.r_[mirrored, padded], bell / bell.sum(), "valid")
    smooth[0], smooth[-1] = passing[0], 1
    return smooth


def _tail(sizes: np.ndarray, passing: np.ndarray) -> np.ndarray:
    """Rosin-Rammler through the share at the limit, with the slope that best fits what is above."""
    fitted = max(int(np.searchsorted(passing, (1 + passing[0]) / 2)), 2)
    x = np.log(sizes[:fitted] / sizes[0])
    y = np.log(-np.log1p(-np.minimum(passing[:fitted], 1 - 1e-9)))
    slope = min(max(x @ (y - y[0]) / (x @ x), TAIL_SLOPES[0]), TAIL_SLOPES[1])
    return np.asarray(-np.expm1(np.log1p(-passing[0]) * TAIL**slope))
