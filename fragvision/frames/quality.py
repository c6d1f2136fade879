"""Whether a frame is fit to be measured, from a few thousand points spread over it."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numba import njit

from fragvision.settings import Flag

POINTS = 2500, 50_000  # the second, if too few of the first fall near an edge
LEAST_EDGES = 150
DARKEST = 32  # the level that a fiftieth of a frame must reach
WHITE = 250
MOST_WHITE = 0.55  # of the frame, which may hold a white sky
MOST_WHITE_ROCK = 0.35
LAGS = 1, 2, 4, 8
BLURRED = 0.1  # as sharp as a Gaussian blur of about 2.7 units leaves rock
CRISP, LEAST_CRISP = 32, 0.001  # a curvature of the grey level, and the share that must reach it
UNIT_PX = 1500  # blur is judged in pixels of a frame that is reduced to about this size


def frame_flags(rgb: np.ndarray, ignored: np.ndarray | None = None) -> tuple[Flag, ...]:
    brightest, white, sharpness = vital_signs(rgb, ignored)
    if brightest < DARKEST:
        return (Flag.DARK,)
    if white > MOST_WHITE:
        return (Flag.BLOWN_OUT,)
    return (Flag.BLURRED,) if sharpness < BLURRED else ()


def is_veiled(rgb: np.ndarray) -> bool:
    """Whether dust, fog or a bad lens has left no crisp edge anywhere in a frame."""
    unit = max(round(max(rgb.shape) / UNIT_PX), 1)
    grey = cv2.blur(np.ascontiguousarray(rgb[::unit, ::unit, 1]), (3, 3))
    ridges = cv2.convertScaleAbs(cv2.Laplacian(grey, cv2.CV_16S, ksize=3))
    return bool(np.count_nonzero(ridges > CRISP) < LEAST_CRISP * ridges.size)


def rock_flags(light: np.ndarray) -> tuple[Flag, ...]:
    """From the brightness at points on fragments."""
    clipped = np.count_nonzero(light >= WHITE)
    return (Flag.BLOWN_OUT,) if clipped > MOST_WHITE_ROCK * len(light) else ()


def vital_signs(rgb: np.ndarray, ignored: np.ndarray | None) -> tuple[float, float, float]:
    """The level of the highlights, the share that is clipped, and the sharpness. NaN if unknown.

    The mean squared difference of two points grows with the square of their distance while both
    are within the blur, and far more slowly beyond it. Sharpness is its growth from 1 to 2 units
    over that from 4 to 8, in the worst direction. Noise adds to all alike, and so drops out.
    """
    unit = max(round(max(rgb.shape) / UNIT_PX), 1)
    if min(rgb.shape[:2]) <= 4 * LAGS[-1] * unit:
        return np.nan, np.nan, np.nan
    if ignored is None:
        ignored = np.broadcast_to(False, rgb.shape[:2])
    views = [array.view() for array in (rgb, ignored)]
    for view in views:
        view.flags.writeable = False
    for points in POINTS:
        brightest, white, sharpness, edges = _compiled_probe()(*views, unit, points)
        if edges >= LEAST_EDGES:
            return brightest, white, sharpness
    return brightest, white, np.nan


@cache
def _compiled_probe() -> Any:
    """One version for every layout. It is loaded on first use, which takes a third of a second."""
    arrays = "Array(u1, 3, 'A', readonly=True), Array(b1, 2, 'A', readonly=True)"
    options = {"cache": True, "nogil": True, "error_model": "numpy"}
    return njit(f"UniTuple(f8, 4)({arrays}, i8, i8)", **options)(_probe)


def _probe(rgb: np.ndarray, ignored: np.ndarray, unit: int, points: int) -> tuple[float, ...]:
    margin = LAGS[-1] * unit
    height, width = rgb.shape[0] - 2 * margin, rgb.shape[1] - 2 * margin
    levels, squares, white = np.zeros(256), np.zeros((4, len(LAGS))), 0
    fourths = np.zeros(4)
    for k in range(points):
        y, x = margin + k * height // points, margin + int(k * 0.6180339887 % 1 * width)
        if ignored[y, x]:
            continue
        red, green, blue = rgb[y, x, 0], np.int64(rgb[y, x, 1]), rgb[y, x, 2]
        levels[max(red, green, blue)] += 1
        white += int(min(red, green) >= WHITE)
        for way, (dy, dx) in enumerate(((0, 1), (1, 0), (1, 1), (1, -1))):
            for i, lag in enumerate(LAGS):
                square = (rgb[y + dy * lag * unit, x + dx * lag * unit, 1] - green) ** 2
                squares[way, i] += square
            fourths[way] += square**2
    count, brightest, brighter, sharpness = levels.sum(), 255, 0.0, np.inf
    if count < 100:
        return np.nan, np.nan, np.nan, 0.0
    while (brighter := brighter + levels[brightest]) < count / 50:
        brightest -= 1
    for near in squares:
        if near[3] > 1.1 * near[2] + count:  # else the detail is finer than any blur, or absent
            sharpness = min(sharpness, (near[1] - near[0]) / (near[3] - near[2]))
    return float(brightest), white / count, sharpness, (squares[:, -1] ** 2 / (fourths + 1)).min()
