"""Any number of fragments in a few kilobytes, as a histogram that can be added to others."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from fragvision.sizing.correction import BLUR
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.pooling import View
from fragvision.sizing.site import Calibration

STEP, LIMIT_STEP = 0.03, 0.12  # between sizes and between resolution limits, in natural logarithms
BLOCKS = 100  # a long run is pooled from this many tallies, whose scatter widens its intervals
SMALLEST_MM = 0.01
# Class 0 of `limit` is no limit, and class 0 of `size` holds the fines. Stores keep these bytes.
BIN = np.dtype([("limit", "<u2"), ("size", "<u2"), ("count", "<u4"), ("weight", "<f8")])


def _classes(size_mm: np.ndarray, step: float) -> np.ndarray:
    return np.asarray(np.log(np.maximum(size_mm / SMALLEST_MM, 1)) / step + 0.5, np.int64)


@dataclass(frozen=True, eq=False)
class Tally:
    """Views of each resolution limit are kept apart, so that they pool as photos do."""

    bins: np.ndarray = field(default_factory=lambda: np.empty(0, BIN))

    @classmethod
    def of(cls, curve: SizeCurve) -> "Tally":
        """In the curve's calibrated sizes."""
        views = curve.all_views
        counts, fines, limit_mm = np.array([(v.count, v.fines, v.limit_mm) for v in views], float).T
        limit = _classes(curve.calibrated(limit_mm), LIMIT_STEP)
        size = np.maximum(_classes(curve.calibrated(curve.size_mm), STEP), 1)
        return cls._gathered(
            np.r_[limit.repeat(counts.astype(int)), limit],
            np.r_[size, 0 * limit],
            np.r_[curve.counts, 0 * limit],
            np.r_[curve.weight, fines],
        )

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> "Tally":
        bins = np.frombuffer(b"".join(tally.bins.tobytes() for tally in tallies), BIN)
        return cls._gathered(bins["limit"], bins["size"], bins["count"], bins["weight"])

    @classmethod
    def _gathered(
        cls, limit: np.ndarray, size: np.ndarray, count: np.ndarray, weight: np.ndarray
    ) -> "Tally":
        keys, which = np.unique(limit.astype(np.int64) << 16 | size, return_inverse=True)
        bins = np.empty(len(keys), BIN)
        bins["limit"], bins["size"] = keys >> 16, keys & 0xFFFF
        bins["count"], bins["weight"] = np.bincount(which, count), np.bincount(which, weight)
        return cls(bins[bins["weight"] > 0])

    def __add__(self, other: "Tally") -> "Tally":
        return Tally.sum([self, other]) if len(other.bins) else self

    def __mul__(self, factor: float) -> "Tally":
        """The same fragments, standing for this many times the load."""
        bins = self.bins.copy()
        bins["weight"] *= factor
        return Tally(bins)

    @property
    def count(self) -> int:
        return int(self.bins["count"].sum())

    @property
    def weight(self) -> float:
        return float(self.bins["weight"].sum())

    def curve(self, calibration: Calibration | None = None) -> SizeCurve:
        limits, view = np.unique(self.bins["limit"], return_inverse=True)
        outlined = self.bins["size"] > 0
        views = zip(
            np.bincount(view, outlined).tolist(),
            np.bincount(view, self.bins["weight"] * ~outlined).tolist(),
            (SMALLEST_MM * np.exp(LIMIT_STEP * limits) * (limits > 0)).tolist(),
            strict=True,
        )
        rock = self.bins[outlined]
        return SizeCurve(
            SMALLEST_MM * np.exp(STEP * rock["size"]),
            rock["weight"],
            tuple(View(int(count), fines, limit, blur=BLUR) for count, fines, limit in views),
            calibration,
            copies=rock["count"],
        )

    def packed(self) -> bytes:
        return zlib.compress(self.bins.tobytes(), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> "Tally":
        return cls(np.frombuffer(zlib.decompress(packed), BIN))
