"""The table of fragments, measured from the runs of equal labels along each row."""

from dataclasses import dataclass

import numpy as np

from fragvision.devices import Array, Device
from fragvision.devices.kernels import add, at_least, at_most, items, kernel
from fragvision.measure.feret import LEFT, RIGHT, UNSET, convex_hull, feret_diameters

AREA, X, Y, CUT, FERET_MIN, FERET_MAX = range(6)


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
    cut: np.ndarray  # it touches the side of the frame, so it may be larger than it looks

    def __len__(self) -> int:
        return len(self.label)


def measure(device: Device, labels: Array, counts: Array, mm_per_px: float) -> list[Fragments]:
    """A table for each of (N, H, W) int32 label images, in which frame n has up to counts[n]."""
    last = counts.cumsum(0)
    bounds = [0, *device.download(last).tolist()]
    table = device.download(_measure_px(device, labels, last - counts, bounds[-1]))
    return [_scaled(table[a:b], mm_per_px) for a, b in zip(bounds, bounds[1:], strict=False)]


def _scaled(table: np.ndarray, mm_per_px: float) -> Fragments:
    present = np.flatnonzero(table[:, AREA])
    column = np.ascontiguousarray(table.take(present, axis=0).T)
    return Fragments(
        label=present + 1,
        x_px=column[X],
        y_px=column[Y],
        area_px=column[AREA].astype(np.int64),
        area_mm2=column[AREA] * mm_per_px**2,
        feret_min_mm=column[FERET_MIN] * mm_per_px,
        feret_max_mm=column[FERET_MAX] * mm_per_px,
        cut=column[CUT] > 0,
    )


def _measure_px(device: Device, labels: Array, earlier: Array, count: int) -> Array:
    _, height, width = labels.shape
    flat = labels.reshape(-1)
    ending = device.empty(flat.shape, "bool")
    device.launch(_mark_changes, flat.shape, flat, ending)
    ending[width - 1 :: width] = True
    stops = device.where(ending)

    runs = device.empty((len(stops), 4), "int32")
    sums = device.full((count, 4), 0, "int64")
    top, bottom = device.full((count,), height, "int32"), device.full((count,), 0, "int32")
    arguments = (stops, flat, height, width, earlier, runs, sums, top, bottom)
    device.launch(_add_runs, stops.shape, *arguments)

    after = (bottom - top).clip(0).cumsum(0)
    ends = device.full((int(after[-1]) if count else 0, 2), UNSET, "int32")
    device.launch(_find_ends, stops.shape, runs, after, bottom, ends)
    corners, table = (
        device.empty((2, 2 * len(ends)), "int32"),
        device.full((count, 6), 0, "float64"),
    )
    device.launch(_finish, (count,), sums, after, ends, corners, table)
    return table


@kernel
def _mark_changes(flat: Array, ending: Array) -> None:
    for i in items(len(flat) - 1):
        ending[i] = flat[i] != flat[i + 1]


@kernel
def _add_runs(
    stops: Array,
    flat: Array,
    height: int,
    width: int,
    earlier: Array,
    runs: Array,
    sums: Array,
    top: Array,
    bottom: Array,
) -> None:
    for k in items(len(stops)):
        stop = stops[k]
        runs[k, 0] = -1
        if flat[stop]:
            length = stop - (stops[k - 1] if k else -1)
            line, right = stop // width, stop % width
            fragment, y = earlier[line // height] + flat[stop] - 1, line % height
            left = right - length + 1
            runs[k, 0], runs[k, 1], runs[k, 2], runs[k, 3] = fragment, y, left, right
            add(sums, (fragment, AREA), length)
            add(sums, (fragment, X), length * (left + right) // 2)
            add(sums, (fragment, Y), length * y)
            if (left == 0) | (right == width - 1) | (y == 0) | (y == height - 1):
                sums[fragment, CUT] = 1
            at_most(top, fragment, y)
            at_least(bottom, fragment, y + 1)


@kernel
def _find_ends(runs: Array, after: Array, bottom: Array, ends: Array) -> None:
    for k in items(len(runs)):
        fragment = runs[k, 0]
        if fragment >= 0:
            row = after[fragment] - bottom[fragment] + runs[k, 1]
            at_most(ends, (row, LEFT), runs[k, 2])
            at_most(ends, (row, RIGHT), -runs[k, 3])


@kernel
def _finish(sums: Array, after: Array, ends: Array, corners: Array, table: Array) -> None:
    for k in items(len(table)):
        area = sums[k, AREA]
        if area:
            start = after[k - 1] if k else 0
            xs, ys = corners[0][2 * start :], corners[1][2 * start :]
            count = convex_hull(ends[start : after[k]], xs, ys)
            table[k, FERET_MIN], table[k, FERET_MAX] = feret_diameters(xs[:count], ys[:count])
            table[k, AREA], table[k, CUT] = area, sums[k, CUT]
            table[k, X], table[k, Y] = sums[k, X] / area, sums[k, Y] / area
