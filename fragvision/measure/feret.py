"""Convex hulls and Feret diameters, from the two ends of each row of a fragment."""

import math

from numpy import int64, uint64

from fragvision.devices import Array
from fragvision.devices.kernels import Number, kernel

LEFT, RIGHT = 0, 1  # the columns of `ends`; RIGHT is stored negated, so that both take a minimum
UNSET = 2**30


@kernel
def _corner(hull: Array, i: int) -> tuple[Number, Number]:
    return int64(hull[uint64(i), 0]), int64(hull[uint64(i), 1])


@kernel
def _after(hull: Array, i: int) -> int:
    return i + 1 if i + 1 < len(hull) else 0


@kernel
def _side(hull: Array, i: int) -> tuple[int, int]:
    (x, y), (next_x, next_y) = _corner(hull, i), _corner(hull, _after(hull, i))
    return next_x - x, next_y - y


@kernel
def convex_hull(ends: Array, hull: Array) -> int:
    """Write the (x, y) corners in order, and give their number. `hull` holds two points a row.

    Points at which the outline does not turn outwards are dropped until none is left. Written
    without branches, this is quicker than a stack on outlines, whose turns cannot be predicted.
    """
    count = 0
    for y in range(len(ends)):
        hull[uint64(count), 0], hull[uint64(count), 1] = ends[y, LEFT], y
        count += ends[y, LEFT] != UNSET
    for k in range(len(ends)):
        y = len(ends) - 1 - k
        hull[uint64(count), 0], hull[uint64(count), 1] = -ends[y, RIGHT], y
        count += ends[y, RIGHT] != UNSET
    before = 0
    while count != before:
        before, count = count, 1
        (ax, ay), (bx, by) = _corner(hull, 0), _corner(hull, 1)
        for i in range(2, before):
            x, y = _corner(hull, i)
            hull[uint64(count), 0], hull[uint64(count), 1] = bx, by
            lowest = (by == len(ends) - 1) & ((bx != x) | (by != y))
            count += ((bx - ax) * (y - ay) < (by - ay) * (x - ax)) | lowest
            ax, ay, bx, by = bx, by, x, y
        hull[uint64(count), 0], hull[uint64(count), 1] = bx, by
        count += 1
    return count - (_corner(hull, 0) == _corner(hull, count - 1))


@kernel
def _common_divisor(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


@kernel
def feret_diameters(hull: Array) -> tuple[float, float]:
    """The least and greatest caliper width of the pixels whose centres have this convex hull.

    The true outline lies beyond the centres: by one pixel across rows or columns, and by less at
    a slant, where lines through pixel centres lie closer together. The least width gets that
    spacing added, so a straight-sided piece reads the same at any angle. The greatest gets 1.
    """
    if len(hull) == 1:
        return 1.0, 1.0
    narrowest, best, longest = math.inf, 0, 0  # both lengths are squared
    i, j = 0, 1
    while i < len(hull):  # rotating calipers: one jaw lies along side i, and j seeks the other
        (x, y), (u, v) = _corner(hull, i), _corner(hull, j)
        (dx, dy), (du, dv) = _side(hull, i), _side(hull, j)
        longest = max(longest, (u - x) ** 2 + (v - y) ** 2)
        opposite = dx * dv >= dy * du
        across = float(dx * (v - y) - dy * (u - x)) ** 2 / (dx * dx + dy * dy)
        narrowest, best = (across, i) if opposite & (across < narrowest) else (narrowest, best)
        i, j = (i + 1, j) if opposite else (i, _after(hull, j))
    dx, dy = _side(hull, best)
    spacing = _common_divisor(abs(dx), abs(dy)) / math.sqrt(dx * dx + dy * dy)
    return math.sqrt(narrowest) + spacing, math.sqrt(longest) + 1


@kernel
def hull_extent(hull: Array) -> tuple[float, float]:
    """The area and perimeter of the convex shape whose pixels' centres have this hull.

    By Pick's theorem, the area is the number of pixels in or on the hull.
    """
    twice_area, perimeter, on_rim = 0, 0.0, 0
    for i in range(len(hull)):
        (x, y), (dx, dy) = _corner(hull, i), _side(hull, i)
        twice_area += x * dy - y * dx
        perimeter += math.sqrt(dx * dx + dy * dy)
        on_rim += _common_divisor(abs(dx), abs(dy))
    return (abs(twice_area) + on_rim) / 2 + 1, perimeter + math.pi
