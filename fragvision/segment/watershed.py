"""Cut the maps into basins: a marker watershed by steepest ascent.

The cells of a batch lie in one flat array, each frame inside a rim of background, so that the
neighbours of cell i are i +- 1 and i +- pitch with no test for the frame's side.
"""

from dataclasses import dataclass

from numpy import float32

from fragvision.devices import Array, Device
from fragvision.devices.kernels import columns, items, kernel, rows
from fragvision.runtimes.bundle import Thresholds
from fragvision.runtimes.maps import DEPTH, EDGE, FRAGMENT
from fragvision.segment.sets import join, root

BACKGROUND, MARKER = -1.0, 2.0  # below and above every other height
WALL_STEPS = 255


@dataclass(frozen=True, eq=False)
class Basins:
    cells: Array  # (N, R + 2, C + 2) int32: basins from 1, and 0 for background
    peaks: Array  # (basins,) int64: the flat index of a top cell of each, rising
    wall: Array  # like cells, uint8: how much the cell looks like an outline
    fragment: Array  # like cells, float32: the fragment map


def flood(device: Device, maps: Array, cells: tuple[int, int], thresholds: Thresholds) -> Basins:
    """Each patch of marker cells is a basin, and so is each peak outside them.

    Every other fragment cell belongs where the steepest way up from it ends.
    """
    shape = (len(maps), cells[0] + 2, cells[1] + 2)
    height, fragment = device.full(shape, BACKGROUND, "float32"), device.empty(shape, "float32")
    wall = device.empty(shape, "uint8")
    levels = map(float32, (thresholds.fragment, thresholds.marker_depth, thresholds.marker_edge))
    device.launch(_rate, (len(maps) * cells[0], cells[1]), maps, height, wall, fragment, *levels)
    fill_rim(fragment)

    height = height.reshape(-1)
    parent, flag = device.full(height.shape, 0, "int32"), device.full(height.shape, 0, "bool")
    device.launch(_ascend, height.shape, height, shape[2], parent, flag)
    forks = device.where(flag)
    device.launch(_join_markers, forks.shape, forks, parent)
    device.launch(_jump, parent.shape, parent)
    device.launch(_climb, parent.shape, parent, flag)
    peaks = device.where(flag)
    basin = device.full(parent.shape, 0, "int32")
    device.launch(_number_peaks, peaks.shape, peaks, basin)
    device.launch(look_up, parent.shape, parent, basin)
    return Basins(parent.reshape(shape), peaks, wall, fragment)


def fill_rim(cells: Array) -> None:
    """Outlines are interpolated up to the frame's side, so the rim repeats what is beside it."""
    cells[:, 0], cells[:, -1] = cells[:, 1], cells[:, -2]
    cells[:, :, 0], cells[:, :, -1] = cells[:, :, 1], cells[:, :, -2]


@kernel
def _rate(
    maps: Array,
    height: Array,
    wall: Array,
    fragment: Array,
    least_fragment: float,
    marker_depth: float,
    marker_edge: float,
) -> None:
    count = height.shape[1] - 2
    for line in rows(len(maps) * count):
        n, y = line // count, line % count
        for x in columns(height.shape[2] - 2):
            rock, edge, depth = maps[n, FRAGMENT, y, x], maps[n, EDGE, y, x], maps[n, DEPTH, y, x]
            marked = (depth > marker_depth) & (edge < marker_edge)
            level = float32(MARKER) if marked else depth - float32(0.5) * edge
            height[n, y + 1, x + 1] = level if rock > least_fragment else float32(BACKGROUND)
            strength = float32(0.75) * edge + float32(0.25) * (float32(1) - depth)
            wall[n, y + 1, x + 1] = float32(WALL_STEPS) * strength
            fragment[n, y + 1, x + 1] = rock


@kernel
def _higher(best: float, step: int, rival: float, rival_step: int) -> tuple[float, int]:
    return (rival, rival_step) if rival > best else (best, step)


@kernel
def _ascend(height: Array, pitch: int, parent: Array, fork: Array) -> None:
    """Point each cell uphill. A marker cell points to the marker above it, or else to its left."""
    above, level, below = height, height[pitch:], height[2 * pitch :]
    parents, forks = parent[pitch + 1 :], fork[pitch + 1 :]
    for i in items(len(below) - 2):
        here = level[i + 1]
        best, step = _higher(here, 0, above[i + 1], -pitch)
        best, step = _higher(best, step, level[i], -1)
        best, step = _higher(best, step, level[i + 2], 1)
        best, step = _higher(best, step, below[i + 1], pitch)
        best, step = _higher(best, step, above[i], -pitch - 1)
        best, step = _higher(best, step, above[i + 2], -pitch + 1)
        best, step = _higher(best, step, below[i], pitch - 1)
        best, step = _higher(best, step, below[i + 2], pitch + 1)
        marked, up, left = here == MARKER, above[i + 1] == MARKER, level[i] == MARKER
        step = -pitch if marked & up else (-1 if marked & left else step)
        parents[i] = 0 if here == BACKGROUND else i + pitch + 1 + step
        forks[i] = marked & up & left & (above[i] != MARKER)


@kernel
def _join_markers(forks: Array, parent: Array) -> None:
    """At a fork, the markers above and to the left may not yet know of each other."""
    for k in items(len(forks)):
        join(parent, forks[k], forks[k] - 1)


@kernel
def _jump(parent: Array) -> None:
    """Skip a step of every path, in both directions. It leaves little for `_climb` to follow."""
    for i in items(len(parent)):
        parent[i] = parent[parent[i]]
    for k in items(len(parent)):
        i = len(parent) - 1 - k
        parent[i] = parent[parent[i]]


@kernel
def _climb(parent: Array, peak: Array) -> None:
    for i in items(len(parent)):
        parent[i] = root(parent, parent[parent[i]])
        peak[i] = (parent[i] == i) & (i > 0)


@kernel
def _number_peaks(peaks: Array, basin: Array) -> None:
    for k in items(len(peaks)):
        basin[peaks[k]] = k + 1


@kernel
def look_up(values: Array, table: Array) -> None:
    for i in items(len(values)):
        values[i] = table[values[i]]
