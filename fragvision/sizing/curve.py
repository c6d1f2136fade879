"""The passing curve."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fragvision.errors import InputError


@dataclass(frozen=True, eq=False)
class SizeCurve:
    """The share of a sample that is finer than each size.

    Fragments of one size form one point, at the middle of the step that they add, and the curve is
    straight between points. A sample with no fragments has no sizes: it gives NaN, never 0.
    """

    size_mm: np.ndarray
    weight: np.ndarray  # what each fragment counts for, in any unit shared by pooled curves

    @classmethod
    def pool(cls, curves: Iterable["SizeCurve"]) -> "SizeCurve":
        """One sample from many, by their weights and not by averaging their percentiles."""
        parts = [cls(np.empty(0), np.empty(0)), *curves]
        return cls(
            np.concatenate([c.size_mm for c in parts]), np.concatenate([c.weight for c in parts])
        )

    @cached_property
    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising sizes in mm, and the percentage passing each."""
        sizes, group = np.unique(self.size_mm, return_inverse=True)
        steps = np.bincount(group, self.weight)
        return sizes, 100 * (np.cumsum(steps) - steps / 2) / steps.sum()

    def percentile(self, passing_pct: float) -> float:
        """The size in mm that this percentage passes: P80 is `percentile(80)`."""
        if not 0 <= passing_pct <= 100:
            raise InputError(f"a percentile must be from 0 to 100, not {passing_pct}")
        sizes, passing = self.points
        return float(np.interp(passing_pct, passing, sizes)) if len(sizes) else np.nan

    def passing(self, size_mm: float) -> float:
        """The percentage that passes this size."""
        sizes, passing = self.points
        return (
            float(np.interp(size_mm, sizes, passing, left=0, right=100)) if len(sizes) else np.nan
        )
