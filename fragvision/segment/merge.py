"""Join basins into fragments.

A ridge or a shadow gives one boulder several basins. The border between those is weak on average,
whereas a true outline is strong on average even where it has a gap.
"""

from numpy import int64, uint32

from fragvision.devices import Array, Device
from fragvision.devices.kernels import add, at_least, at_most, claim, items, kernel
from fragvision.runtimes.bundle import Thresholds
from fragvision.runtimes.maps import CELL_PX
from fragvision.segment.sets import root
from fragvision.segment.watershed import WALL_STEPS, Basins

# The columns of a table of borders. Whole numbers add up the same in any order.
FIRST, SECOND, WALL, LENGTH = range(4)
HALF_CAUTION_CELLS = 250  # a wrong join costs more the larger the piece, so it needs a weaker wall
FINENESS = 64  # mean walls are compared to this fraction of a step


def merge(device: Device, basins: Basins, thresholds: Thresholds) -> tuple[Array, Array]:
    """For basin 0 and each other: the basin that stands for its fragment, and whether it is one.

    In each round, every group joins the larger neighbour behind its weakest border, if that is
    weak. It joins only one, so a scrap in the gap of an outline cannot bridge two fragments.
    """
    cells, pitch, count = basins.cells.reshape(-1), basins.cells.shape[2], len(basins.peaks) + 1
    marks = device.empty((3, len(cells) - pitch), "bool")
    device.launch(_mark_borders, marks.shape[1:], cells, cells[pitch:], *marks)
    steps, sideways, downward = map(device.where, marks)
    borders = device.empty((len(sideways) + len(downward), 4), "int32")
    wall = basins.wall.reshape(-1)
    device.launch(_list, sideways.shape, sideways, 1, cells, wall, borders)
    device.launch(_list, downward.shape, downward, pitch, cells, wall, borders[len(sideways) :])

    group, area = device.empty((count,), "int32"), device.full((count,), 0, "int64")
    device.launch(_start_apart, group.shape, group)
    device.launch(_add_areas, steps.shape, steps, cells, area)
    no_choice = int(thresholds.merge_wall * WALL_STEPS * FINENESS) << 32
    caution = thresholds.merge_caution * WALL_STEPS
    while True:
        borders = _pool(device, borders, group)
        choice = device.full((count,), no_choice, "int64")
        device.launch(_choose, borders.shape[:1], borders, area, caution, choice)
        movers = device.where(choice != no_choice)
        if not len(movers):
            break
        device.launch(_follow_choices, movers.shape, movers, choice, group)
        device.launch(_flatten, group.shape, group)
        device.launch(_hand_over_areas, movers.shape, movers, group, area)

    confidence, fragment = device.full((count,), 0, "float32"), basins.fragment.reshape(-1)
    device.launch(_rate_groups, basins.peaks.shape, basins.peaks, fragment, group, confidence)
    large = area * CELL_PX**2 >= thresholds.smallest_px
    return group, large & (confidence > thresholds.confidence)


def _pool(device: Device, borders: Array, group: Array) -> Array:
    """One row for each pair of groups that touch."""
    keys = device.full((1 << len(borders).bit_length(),), 0, "int64")
    totals = device.full((len(keys), 2), 0, "int32")
    device.launch(_hash, borders.shape[:1], borders, group, keys, totals)
    used = device.where(keys != 0)
    pooled = device.empty((len(used), 4), "int32")
    device.launch(_gather, used.shape, used, keys, totals, pooled)
    return pooled


@kernel
def _mark_borders(cells: Array, below: Array, step: Array, side: Array, down: Array) -> None:
    for i in items(len(below)):
        here, right = cells[i], cells[i + 1]
        step[i] = here != right
        side[i] = (here != right) & (here > 0) & (right > 0)
        down[i] = (here != below[i]) & (here > 0) & (below[i] > 0)


@kernel
def _list(places: Array, step: int, cells: Array, wall: Array, borders: Array) -> None:
    for k in items(len(places)):
        i = places[k]
        borders[k, FIRST], borders[k, SECOND] = cells[i], cells[i + step]
        borders[k, WALL], borders[k, LENGTH] = max(wall[i], wall[i + step]), 1


@kernel
def _start_apart(group: Array) -> None:
    for k in items(len(group)):
        group[k] = k


@kernel
def _hash(borders: Array, group: Array, keys: Array, totals: Array) -> None:
    """Basins are numbered down the frame, so neighbours get slots that are near in memory."""
    spread = len(keys) // len(group) + 1
    for k in items(len(borders)):
        a, b = int64(group[uint32(borders[k, FIRST])]), int64(group[uint32(borders[k, SECOND])])
        low, high = min(a, b), max(a, b)
        if low < high:
            slot = uint32((high * spread + (low & 7)) & (len(keys) - 1))
            while not claim(keys, slot, low << 32 | high):
                slot = uint32((slot + 2 * low + 1) & (len(keys) - 1))
            add(totals[slot], 0, borders[k, WALL])
            add(totals[slot], 1, borders[k, LENGTH])


@kernel
def _gather(used: Array, keys: Array, totals: Array, pooled: Array) -> None:
    for k in items(len(used)):
        slot = used[k]
        pooled[k, FIRST], pooled[k, SECOND] = keys[slot] >> 32, keys[slot] & 0xFFFFFFFF
        pooled[k, WALL], pooled[k, LENGTH] = totals[slot, 0], totals[slot, 1]


@kernel
def _flatten(group: Array) -> None:
    for k in items(len(group)):
        group[k] = root(group, k)


@kernel
def _choose(borders: Array, area: Array, caution: float, choice: Array) -> None:
    """A choice holds the mean wall above the neighbour's number, so that no two are equal."""
    for k in items(len(borders)):
        a, b = borders[k, FIRST], borders[k, SECOND]
        larger, smaller = (a, b) if area[a] >= area[b] else (b, a)
        stake = area[smaller] / (area[smaller] + HALF_CAUTION_CELLS)
        wall = int64((borders[k, WALL] / borders[k, LENGTH] + caution * stake) * FINENESS)
        at_most(choice, smaller, wall << 32 | larger)


@kernel
def _follow_choices(movers: Array, choice: Array, group: Array) -> None:
    for k in items(len(movers)):
        group[movers[k]] = choice[movers[k]] & 0xFFFFFFFF


@kernel
def _hand_over_areas(movers: Array, group: Array, area: Array) -> None:
    for k in items(len(movers)):
        add(area, group[movers[k]], area[movers[k]])


@kernel
def _rate_groups(peaks: Array, fragment: Array, group: Array, confidence: Array) -> None:
    for k in items(len(peaks)):
        at_least(confidence, group[k + 1], fragment[peaks[k]])


@kernel
def _add_areas(steps: Array, cells: Array, area: Array) -> None:
    """A run of cells is as long as where it ends less where the one before it ended."""
    for k in items(len(steps)):
        i = steps[k]
        add(area, cells[i], i)
        add(area, cells[i + 1], -i)
