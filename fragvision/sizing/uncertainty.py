"""How sure a percentile is. Errors are standard deviations of the logarithm of size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fragvision.sizing.pooling import Ladder
from fragvision.sizing.site import Calibration

PHOTO_ERROR = 0.04  # of one photo's outlines and scale, which averages out over photos
METHOD_ERROR = {20: 0.07, 50: 0.05, 80: 0.05}  # of the correction, which does not
FINES_ERROR = 0.3  # of a photo's area of fines
TAIL_ERROR = 0.4  # for each factor of e below the resolution limit
PRIOR_DEGREES = 4  # the scatter within photos is worth this many photos in judging that between
SWING = 1.5  # standard errors over which the slope of the curve is taken


@dataclass(frozen=True)
class Spread:
    down: float
    up: float
    photos: float  # as many of equal weight would say as much
    degrees: float  # of freedom

    @property
    def error(self) -> float:
        return (self.down + self.up) / 2


def spread(
    ladder: Ladder,
    uncalibrated: tuple[np.ndarray, np.ndarray],
    percentile: Callable[[float], float],
    passing_pct: float,
) -> Spread:
    """The error of the share passing, carried along the curve to an error of size.

    It comes from the chance of which fragments are in view, or from the scatter between the
    photos, whichever is greater.
    """
    moves = ladder.influence(float(np.interp(passing_pct, *uncalibrated[::-1])))
    weights = np.bincount(ladder.view, ladder.weight)
    photos = float(weights.sum() ** 2 / (weights @ weights))
    fragments, fines = np.split(moves, [len(ladder.copies)])
    within = fragments / ladder.copies @ fragments + FINES_ERROR**2 * (fines @ fines)
    # With a handful of fragments, the next view might hold none like them.
    within = max(within, (0.3 / ladder.effective_count) ** 2)
    by_photo = np.bincount(ladder.view, moves)
    between = by_photo @ by_photo * photos / max(photos - 1, 0.5)

    share, size_mm = passing_pct / 100, percentile(passing_pct)

    def errors(variance: float) -> np.ndarray:
        odds = np.exp(min(SWING * math.sqrt(variance) / (share * (1 - share)), 9) * np.r_[-1, 1])
        ends = [percentile(100 * p) for p in share * odds / (1 - share + share * odds)]
        return np.asarray(np.abs(np.log(np.maximum(ends, 1e-3 * size_mm) / size_mm)) / SWING)

    inside, across = (
        np.hypot(errors(within), PHOTO_ERROR / math.sqrt(photos)),
        errors(float(between)),
    )
    if across.sum() <= inside.sum():
        return Spread(float(inside[0]), float(inside[1]), photos, math.inf)
    down, up = np.maximum(across, inside).tolist()
    return Spread(down, up, photos, photos - 1 + PRIOR_DEGREES)


def band(
    interval: Callable[[float], tuple[float, float]], passing_pct: Sequence[float]
) -> np.ndarray:
    """(N, 3): rising percentages with their intervals, widened so that neither edge turns back."""
    low, high = np.array([interval(passing) for passing in passing_pct]).T
    low = np.minimum.accumulate(low[::-1])[::-1]
    return np.column_stack([passing_pct, low, np.maximum.accumulate(high)])


def student(chance: float, degrees: float) -> float:
    """The value that Student's t stays below with this chance."""
    from scipy.special import stdtrit

    return float(stdtrit(min(degrees, 1e6), chance))


def interval(
    size_mm: float,
    passing_pct: float,
    chance: Spread,
    limit_mm: float,
    calibration: Calibration | None,
    confidence: float,
) -> tuple[float, float]:
    level = (1 + confidence) / 2
    method, degrees = METHOD_ERROR, math.inf
    if calibration:
        method, degrees = dict(calibration.errors), calibration.samples - 1
    steady = np.interp(passing_pct, list(method), list(method.values())) * student(level, degrees)
    tail = TAIL_ERROR * math.log(max(limit_mm / size_mm, 1)) * student(level, math.inf)
    down, up = (
        math.hypot(error * student(level, chance.degrees), steady, tail)
        for error in (chance.down, chance.up)
    )
    return size_mm * math.exp(-down), size_mm * math.exp(up)
