"""Pool views that resolve different ranges of size, such as close-ups and overviews.

This is the Kaplan-Meier estimator, run from the top size down. At each size, the views that can
see it say what share of their mass at or below it is of that size. An overview thus sets the share
of fines, and a close-up how they are graded. Views of one scale simply add their weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

STEP = 0.005  # between sizes, in natural logarithms


@dataclass(frozen=True)
class View:
    """What one photo adds to a sample, besides its run of fragments."""

    count: int  # of fragments
    fines: float = 0.0  # the weight of the rock that has no outline
    limit_mm: float = 0.0  # sizes below this cannot be told apart
    reach_mm: float = math.inf  # and a fragment larger than this would not fit in
    blur: float = 0.0  # the spread of the logarithm of a fragment's size about its estimate


@dataclass(frozen=True, eq=False)
class Ladder:
    """The sample on rungs of size. Rung 0 holds what is under the finest view's limit.

    An item is a fragment, or all the fines of a view.
    """

    size_mm: np.ndarray  # at the top of each rung
    on: np.ndarray  # for each rung, the weight on it of the views that can see it,
    within: np.ndarray  # and their weight on or below it
    weight: np.ndarray  # the rest are for each item; the last of them are the fines
    view: np.ndarray
    resolved: np.ndarray
    first: np.ndarray  # the rungs over which it is in `within`
    last: np.ndarray
    copies: np.ndarray  # of each fragment, among which its weight is shared

    @classmethod
    def of(
        cls, size_mm: np.ndarray, weight: np.ndarray, copies: np.ndarray, views: Sequence[View]
    ) -> "Ladder | None":
        """None if no fragment is resolved. A view with none says nothing, and is left out."""
        table = np.array([(v.count, v.fines, v.limit_mm, v.reach_mm) for v in views], float)
        counts, fines, limit_mm, reach_mm = table.T
        view = np.repeat(np.arange(len(views)), counts.astype(int))
        resolved = (size_mm >= limit_mm[view]) & (weight > 0)
        if not resolved.any():
            return None
        rocky = np.bincount(view, resolved, len(views)) > 0
        top = size_mm[resolved].max()
        bottom = limit_mm[rocky].min() or size_mm[resolved].min()

        def below_top(sizes: np.ndarray) -> np.ndarray:
            steps: np.ndarray = np.log(top / np.clip(sizes, bottom, top)) * (1 / STEP) + 0.5
            return steps.astype(int)

        count = int(below_top(np.array(bottom))) + 2
        view = np.r_[view, np.arange(len(views))]
        weight, resolved = np.r_[weight, fines] * rocky[view], np.r_[resolved, rocky & False]
        first = count - 1 - below_top(np.maximum(np.r_[size_mm, limit_mm], limit_mm[view]))
        last = np.maximum(count - 1 - below_top(reach_mm)[view], first)
        on = np.bincount(first, weight * resolved, count)
        changes = np.bincount(first, weight, count + 1) - np.bincount(last + 1, weight, count + 1)
        sizes = top * np.exp(STEP * np.minimum(np.arange(count) - count + 1.5, 0))
        return cls(sizes, on, changes.cumsum()[:-1], weight, view, resolved, first, last, copies)

    @cached_property
    def _below(self) -> np.ndarray:
        """For each rung, the share of `within` that is under it."""
        total = self.weight.sum()
        under = self.within - self.on
        share = np.where(under > 1e-12 * total, under, 0) / np.maximum(self.within, 1e-300)
        return np.where(self.on > 0, share, 1)

    @cached_property
    def passing(self) -> np.ndarray:
        """The share on or under each rung."""
        return np.r_[self._below[:0:-1].cumprod()[::-1], 1.0]  # type: ignore[no-any-return]

    @property
    def effective_count(self) -> float:
        """As many equal fragments would say as much."""
        weight = self.weight[self.resolved]
        copies = self.copies[self.resolved[: len(self.copies)]]
        return float(weight.sum() ** 2 / (weight / copies @ weight))

    def influence(self, size_mm: float) -> np.ndarray:
        """How much the share passing this size moves for each item, per doubling of its weight."""
        rung = min(int(np.searchsorted(self.size_mm, size_mm)), len(self.size_mm) - 1)
        counted = (np.arange(len(self.on)) > rung) & (self.on > 0) & (self._below > 0)
        whole = np.r_[0, np.cumsum(counted / np.where(counted, self.within, 1))]
        under = np.r_[0, np.cumsum(counted / np.where(counted, self.within - self.on, 1))]
        gain = under[self.last + 1] - under[self.first + self.resolved]
        loss = whole[self.last + 1] - whole[self.first]
        return np.asarray(self.passing[rung] * self.weight * (gain - loss))
