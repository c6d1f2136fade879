"""How far two sets of outlines of the same frames are from each other."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fragvision.pipeline import Result
from fragvision.sizing.curve import SizeCurve
from fragvision.training.scores import match


def matched_areas(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The area of every fragment of both label images, and whether it has a twin at IoU > 0.5."""
    sides = match(first, second)
    return np.concatenate([s.area_px for s in sides]), np.concatenate([s.iou > 0.5 for s in sides])


@dataclass(frozen=True)
class Drift:
    """All in percent, and NaN where there are no fragments to compare."""

    matched_pct: float  # of the fragments of both
    matched_area_pct: float
    count_change_pct: float
    p80_change_pct: float  # of the pooled sample
    worst_p80_change_pct: float  # of one frame


def drift(pairs: Iterable[tuple[Result, Result]]) -> Drift:
    """From (reference, other) for each frame."""
    matches, curves = [], []
    for reference, other in pairs:
        matches.append(matched_areas(reference.labels, other.labels))
        curves.append((reference.curve, other.curve))
    area, matched = map(np.concatenate, zip(*matches, strict=True))
    if not len(area):
        return Drift(*[np.nan] * 5)
    before, after = map(SizeCurve.pool, zip(*curves, strict=True))
    changes = np.array([b.percentile(80) / a.percentile(80) - 1 for a, b in curves])
    return Drift(
        100 * float(matched.mean()),
        100 * float(np.average(matched, weights=area)),
        100 * (len(after.size_mm) / max(len(before.size_mm), 1) - 1),
        100 * (after.percentile(80) / before.percentile(80) - 1),
        100 * float(changes[np.argmax(np.nan_to_num(np.abs(changes)))]),
    )
