"""Maps to label images at the frames' own resolution."""

from dataclasses import dataclass

from numpy import float32

from fragvision.devices import Array, Device
from fragvision.devices.kernels import add, columns, items, kernel, rows
from fragvision.runtimes.bundle import Thresholds
from fragvision.runtimes.maps import CELL_PX
from fragvision.segment.grid import sample_grid
from fragvision.segment.merge import merge
from fragvision.segment.watershed import fill_rim, flood, look_up


@dataclass(frozen=True, eq=False)
class Outlines:
    labels: Array  # (N, H, W) int32, numbered from 1 in each frame
    counts: Array  # (N,) int64: no label of the frame is higher
    seen: Array  # (N, H / GRID_PX, W / GRID_PX) uint8: what each point of a coarse grid lies on


def outline(
    device: Device, maps: Array, size_px: tuple[int, int], thresholds: Thresholds
) -> Outlines:
    frames, cells = len(maps), (-(-size_px[0] // CELL_PX), -(-size_px[1] // CELL_PX))
    basins = flood(device, maps, cells, thresholds)
    group, kept = merge(device, basins, thresholds)

    leaders = device.where(kept)
    frame = basins.peaks[leaders - 1] // (basins.cells.shape[1] * basins.cells.shape[2])
    counts, number = device.full((frames,), 0, "int64"), device.full(group.shape, 0, "int32")
    device.launch(_count, frame.shape, frame, counts)
    device.launch(_number, frame.shape, leaders, frame, counts.cumsum(0) - counts, number)
    device.launch(look_up, group.shape, group, number)
    numbered = basins.cells
    device.launch(look_up, numbered.reshape(-1).shape, numbered.reshape(-1), group)
    fill_rim(numbered)

    labels = device.empty((frames, *size_px), "int32")
    extent, level = (frames * size_px[0], cells[1]), float32(16 * thresholds.fragment)
    device.launch(_paint, extent, numbered, basins.fragment, level, labels)
    return Outlines(labels, counts, sample_grid(device, labels, maps))


@kernel
def _count(frame: Array, counts: Array) -> None:
    for k in items(len(frame)):
        add(counts, frame[k], 1)


@kernel
def _number(leaders: Array, frame: Array, earlier: Array, number: Array) -> None:
    for k in items(len(leaders)):
        number[leaders[k]] = k + 1 - earlier[frame[k]]


@kernel
def _pixel(
    own: Array, other: Array, own_rock: Array, other_rock: Array, x: int, side: int, level: float
) -> int:
    """The label of a pixel in cell x of its own row, nearest to column `side` and the other row.

    The fragment map is interpolated, and the steps between two fragments are rounded off.
    """
    near = float32(3) * own_rock[x] + other_rock[x]
    far = float32(3) * own_rock[side] + other_rock[side]
    label, beside, across = own[x], own[side], other[x]
    neighbour = max(beside, across)
    label = neighbour if (label == 0) | ((beside == across) & (beside > 0)) else label
    return label if float32(3) * near + far > level else 0


@kernel
def _paint(cells: Array, fragment: Array, level: float, labels: Array) -> None:
    height, width = labels.shape[1:]
    for line in rows(len(labels) * height):
        n, y = line // height, line % height
        row, next_row = y // 2 + 1, y // 2 + 2 * (y % 2)
        own, other = cells[n, row], cells[n, next_row]
        own_rock, other_rock, out = fragment[n, row], fragment[n, next_row], labels[n, y]
        for x in columns(width // 2):
            left = _pixel(own, other, own_rock, other_rock, x + 1, x, level)
            right = _pixel(own, other, own_rock, other_rock, x + 1, x + 2, level)
            out[2 * x], out[2 * x + 1] = left, right
        for _ in columns(width % 2):
            x = width // 2
            out[2 * x] = _pixel(own, other, own_rock, other_rock, x + 1, x, level)
