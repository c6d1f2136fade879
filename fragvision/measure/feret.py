"""Feret diameters, from the leftmost and rightmost pixel of each row of a fragment."""

import math

from fragvision.devices import Array
from fragvision.devices.kernels import kernel

LEFT, RIGHT = 0, 1  # the columns of `ends`; RIGHT is stored negated, so that both take a minimum
UNSET = 2**30


@kernel
def convex_hull(ends: Array, xs: Array, ys: Array) -> int:
    """Write the corners in order (Andrew's monotone chain), and give their number.

    `xs` and `ys` have room for two points a row.
    """
    count = 0
    for side in range(2):
        first = count
        for k in range(len(ends)):
            y = k if side == LEFT else len(ends) - 1 - k
            if ends[y, side] == UNSET:
                continue
            x = ends[y, LEFT] if side == LEFT else -ends[y, RIGHT]
            while count > first + 1:
                ax, ay = int(xs[count - 2]), int(ys[count - 2])
                if (xs[count - 1] - ax) * (y - ay) < (ys[count - 1] - ay) * (x - ax):
                    break
                count -= 1
            xs[count], ys[count] = x, y
            count += 1
    return count


@kernel
def _common_divisor(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


@kernel
def feret_diameters(xs: Array, ys: Array) -> tuple[float, float]:
    """The least and greatest caliper width of the pixels whose centres have this convex hull.

    The true outline lies beyond the centres: by one pixel across rows or columns, and by less at
    a slant, where lines through pixel centres lie closer together. The least width gets that
    spacing added, so a straight-sided piece reads the same at any angle. The greatest gets 1.
    """
    narrowest, length2, step_x, step_y, longest2 = math.inf, 1, 1, 0, 0
    for i in range(len(xs)):
        x, y = int(xs[i]), int(ys[i])
        dx, dy = int(xs[i - 1]) - x, int(ys[i - 1]) - y
        reach = 0
        for j in range(len(xs)):
            u, v = int(xs[j]) - x, int(ys[j]) - y
            reach = max(reach, abs(dx * v - dy * u))
            longest2 = max(longest2, u * u + v * v)
        if (dx != 0 or dy != 0) and reach * reach / (dx * dx + dy * dy) < narrowest:
            length2, step_x, step_y = dx * dx + dy * dy, abs(dx), abs(dy)
            narrowest = reach * reach / length2
    width = 1.0
    if longest2:
        width = math.sqrt(narrowest) + _common_divisor(step_x, step_y) / math.sqrt(length2)
    return width, math.sqrt(longest2) + 1
