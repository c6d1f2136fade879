"""From visible outlines to what a sieve would give. datasets/fit_correction.py fits the numbers."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fragvision.measure.cover import Cover
from fragvision.measure.fragments import Fragments
from fragvision.scale.perspective import Scale
from fragvision.segment.grid import GRID_PX
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.pooling import View

LIMITS_PX = 5, 12  # smaller fragments are not reliably outlined; the least is for fine gravel
SPECK_PX, SPECKS_COVER = 20, 0.002  # a view with only a few such scraps has no rock
BLUR = 0.12  # a sieve size lies within about this share of what its outline suggests
USUAL_SPREAD, LEAST_SPREAD = 0.6, 0.45  # of log(width), by area
RELATIVE = -1.5, 0.7  # the range of log(width / typical width) that the simulated beds span


class Correction(NamedTuple):
    """The logarithm of sieve size over width is `base` plus each next term times its cue."""

    base: float
    long: float  # log of elongation: a long outline is often a rock on edge, or half of one
    hidden: float  # 1 - solidity
    cut: float
    relative: float  # log(width / typical width): a small outline is more often a glimpse
    graded: float  # adds to `relative`, by log(spread / usual): a wide spread is mostly real
    mass: float  # a fragment counts by its area times (width / typical width) to this power


HEAP = Correction(-0.0978, 0.2546, 0.2164, 0.1811, -0.2412, 0.1942, 0.0)
LAYER = Correction(-0.138, 0.12, -0.1146, 0.2295, -0.0406, 0.0, 0.841)
BELT_SHARES = 0.0, 0.3  # a bed is a heap up to the first, and one loose layer from the second


def looseness(belt_share: float) -> float:
    """0 for a heap and 1 for one loose layer."""
    return min(max((belt_share - BELT_SHARES[0]) / (BELT_SHARES[1] - BELT_SHARES[0]), 0), 1)


def view_of(
    fragments: Fragments, cover: Cover, scale: Scale, *, side_px: int, count_fines: bool
) -> View:
    """With its fines as an area in mm2."""
    if not len(fragments):
        return View(0)
    mm_per_px = math.sqrt(fragments.area_mm2.sum() / fragments.area_px.sum())
    if scale.tilted:
        y, x = np.nonzero(cover.fines)
        fines_mm2 = float((scale.nearness(GRID_PX * x, GRID_PX * y) ** -2.0).sum())
    else:
        fines_mm2 = np.count_nonzero(cover.fines) * mm_per_px**2
    view = View(len(fragments), reach_mm=side_px * mm_per_px, blur=BLUR)
    covered = fragments.area_px.sum() / (cover.seen.size * GRID_PX**2)
    if covered < SPECKS_COVER and fragments.feret_min_mm.max() < SPECK_PX * mm_per_px:
        return replace(view, limit_mm=10 * SPECK_PX * mm_per_px)  # so that none is resolved
    if not count_fines:
        return view
    least_mm, most_mm = (limit * mm_per_px for limit in LIMITS_PX)
    limit_mm = min(max(fragments.typical(fragments.feret_min_mm) / 2, least_mm), most_mm)
    return replace(view, fines=fines_mm2 * GRID_PX**2, limit_mm=limit_mm)


def corrected(
    fragments: Fragments,
    view: View,
    *,
    loose: float | None,
    width_factor: float = 1.0,
    heap: Correction = HEAP,
    layer: Correction = LAYER,
) -> SizeCurve:
    """One view's curve. `loose` is a belt's `looseness`, or None for a pile.

    In a deep bed the share of the surface already estimates the share of the volume. In one loose
    layer every piece is seen, so it counts by its volume. On a belt the weights are volumes in
    either case, so that frames pool by their load.
    """
    width, area, share = fragments.feret_min_mm, fragments.area_mm2, loose or 0.0
    if not len(fragments):
        return SizeCurve(width, area, (view,))
    own = Correction(*(a + share * (b - a) for a, b in zip(heap, layer, strict=True)))
    relative = np.log(width / fragments.typical(width))
    spread = math.sqrt(area @ np.maximum(relative, -2) ** 2 / area.sum())
    slope = min(own.relative + own.graded * math.log(max(spread, LEAST_SPREAD) / USUAL_SPREAD), 0)
    growth = own.base + own.long * np.log(np.minimum(fragments.elongation, 4))
    growth += own.hidden * np.minimum(1 - fragments.solidity, 0.4)
    growth += own.cut * fragments.cut + slope * np.clip(relative, *RELATIVE)
    size_mm = width_factor * width * np.exp(growth)

    weight = area * np.exp(own.mass * relative)
    depth = 1.0 if loose is None else area @ size_mm / area.sum()
    weight *= depth * area.sum() / weight.sum()
    fines_depth = depth ** (1 - share) * (view.limit_mm / 2) ** share
    return SizeCurve(size_mm, weight, (replace(view, fines=view.fines * fines_depth),))
