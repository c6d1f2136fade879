"""The table of fragments, measured from the runs of equal labels along each row."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
from numpy import int64, uint32

from fragvision.devices import Array, Device
from fragvision.devices.kernels import add, at_least, at_most, columns, items, kernel, rows
from fragvision.measure.feret import LEFT, RIGHT, UNSET, convex_hull, feret_diameters, hull_extent
from fragvision.scale.perspective import Scale

AREA, X, Y, CUT, FERET_MIN, FERET_MAX, HULL_AREA, HULL_PERIMETER = range(8)


@dataclass(frozen=True, eq=False)
class Fragments:
    """One row for each fragment, and one array for each column."""

    label: np.ndarray  # its number in the label image
    x_px: np.ndarray  # centroid
    y_px: np.ndarray
    area_px: np.ndarray
    area_mm2: np.ndarray
    feret_min_mm: np.ndarray  # its width
    feret_max_mm: np.ndarray  # its length
    cut: np.ndarray  # by the side of the frame or region, so it may be larger than it looks
    elongation: np.ndarray  # length over width
    roundness: np.ndarray  # 4 pi area over the square of its hull's perimeter: 1 for a disc
    solidity: np.ndarray  # area over its hull's: well under 1 if other fragments lie on it

    def __len__(self) -> int:
        return len(self.label)

    def typical(self, width: np.ndarray) -> float:
        """The geometric mean of a column, by visible area."""
        return float(np.exp(self.area_mm2 @ np.log(width) / self.area_mm2.sum()))

    def __getitem__(self, chosen: np.ndarray) -> "Fragments":
        return Fragments(*(getattr(self, column.name)[chosen] for column in fields(self)))

    @classmethod
    def none(cls) -> "Fragments":
        return _scaled(np.empty((0, 8)), Scale(1))

    @classmethod
    def join(cls, tables: Sequence["Fragments"]) -> "Fragments":
        return cls(*(np.concatenate([getattr(t, c.name) for t in tables]) for c in fields(cls)))


def measure(
    device: Device, labels: Array, counts: Array, scales: Sequence[Scale]
) -> list[Fragments]:
    """A table for each of (N, H, W) int32 label images, in which frame n has up to counts[n]."""
    last = counts.cumsum(0)
    bounds = [0, *device.download(last).tolist()]
    table = device.download(_measure_px(device, labels, last - counts, bounds[-1]))
    return [_scaled(table[a:b], s) for (a, b), s in zip(pairwise(bounds), scales, strict=True)]


def _scaled(table: np.ndarray, scale: Scale) -> Fragments:
    present = np.flatnonzero(table[:, AREA])
    column = np.ascontiguousarray(table.take(present, axis=0).T)
    mm_per_px = 1 / (scale.nearness(column[X], column[Y]) if scale.tilted else scale.px_per_mm)
    return Fragments(
        label=present + 1,
        x_px=column[X],
        y_px=column[Y],
        area_px=column[AREA].astype(np.int64),
        area_mm2=column[AREA] * mm_per_px**2,
        feret_min_mm=column[FERET_MIN] * mm_per_px,
        feret_max_mm=column[FERET_MAX] * mm_per_px,
        cut=column[CUT] > 0,
        elongation=column[FERET_MAX] / column[FERET_MIN],
        roundness=np.minimum(4 * np.pi * column[AREA] / column[HULL_PERIMETER] ** 2, 1),
        solidity=column[AREA] / column[HULL_AREA],
    )


def _measure_px(device: Device, labels: Array, earlier: Array, count: int) -> Array:
    _, height, width = labels.shape
    lines = labels.reshape(-1, width)
    marks = device.empty((2, *lines.shape), "bool")
    device.launch(_mark_runs, lines.shape, lines, marks[0], marks[1])
    starts, stops = (device.where(mark.reshape(-1)) for mark in marks)

    runs = device.empty((len(starts), 4), "int32")
    sums = device.full((count, 4), 0, "int64")
    top, bottom = device.full((count,), height, "int32"), device.full((count,), 0, "int32")
    device.launch(
        _list_runs, starts.shape, starts, stops, lines.reshape(-1), height, width, earlier, runs
    )
    device.launch(_add_runs, starts.shape, runs, height, width, sums, top, bottom)

    after = (bottom - top).clip(0).cumsum(0)
    ends = device.full((int(after[-1]) if count else 0, 2), UNSET, "int32")
    device.launch(_find_ends, starts.shape, runs, after - bottom, ends)
    corners = device.empty((2 * len(ends), 2), "int32")
    table = device.full((count, 8), 0, "float64")
    device.launch(_finish, (count,), sums, after, ends, corners, table)
    return table


@kernel
def _mark_runs(lines: Array, starting: Array, stopping: Array) -> None:
    last = lines.shape[1] - 1
    for y in rows(len(lines)):
        starting[y, 0], stopping[y, last] = lines[y, 0] > 0, lines[y, last] > 0
        for x in columns(last):
            left, right = lines[y, x], lines[y, x + 1]
            stopping[y, x] = (left != right) & (left > 0)
            starting[y, x + 1] = (left != right) & (right > 0)


@kernel
def _list_runs(
    starts: Array, stops: Array, flat: Array, height: int, width: int, earlier: Array, runs: Array
) -> None:
    per_width, per_height = 1 / width, 1 / height  # multiplying is far quicker than dividing
    for k in items(len(starts)):
        line = int((starts[k] + 0.5) * per_width)
        frame = int((line + 0.5) * per_height)
        runs[k, 0], runs[k, 1] = earlier[frame] + flat[starts[k]] - 1, line - frame * height
        runs[k, 2], runs[k, 3] = starts[k] - line * width, stops[k] - line * width


@kernel
def _add_runs(runs: Array, height: int, width: int, sums: Array, top: Array, bottom: Array) -> None:
    for k in items(len(runs)):
        fragment, y, left, right = uint32(runs[k, 0]), runs[k, 1], runs[k, 2], runs[k, 3]
        length = int64(right - left + 1)
        add(sums[fragment], AREA, length)
        add(sums[fragment], X, length * (left + right))
        add(sums[fragment], Y, length * y)
        if (left == 0) | (right == width - 1) | (y == 0) | (y == height - 1):
            sums[fragment, CUT] = 1
        at_most(top, fragment, y)
        at_least(bottom, fragment, y + 1)


@kernel
def _find_ends(runs: Array, row_zero: Array, ends: Array) -> None:
    for k in items(len(runs)):
        row = ends[uint32(row_zero[uint32(runs[k, 0])] + runs[k, 1])]
        at_most(row, LEFT, runs[k, 2])
        at_most(row, RIGHT, -runs[k, 3])


@kernel
def _finish(sums: Array, after: Array, ends: Array, corners: Array, table: Array) -> None:
    for k in items(len(table)):
        area = sums[k, AREA]
        if area:
            start = after[k - 1] if k else 0
            hull = corners[2 * start :]
            count = convex_hull(ends[start : after[k]], hull)
            table[k, FERET_MIN], table[k, FERET_MAX] = feret_diameters(hull[:count])
            table[k, HULL_AREA], table[k, HULL_PERIMETER] = hull_extent(hull[:count])
            table[k, AREA], table[k, CUT] = area, sums[k, CUT]
            table[k, X], table[k, Y] = sums[k, X] / (2 * area), sums[k, Y] / area
