"""The ways to give a photo its scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.scale.balls import find_balls
from fragvision.scale.perspective import Point, Scale
from fragvision.settings import FILM_DIAGONAL_MM, check_positive

USUAL_FOCAL_35MM = 50.0
STAND_OFF = 1.5  # radii from a ball's centre down to the rock that shows around it, in simulation
BALL_SCATTER = 0.02  # of a ball's apparent size, from its fit and the hollow that it lies in
USUAL_CHANGE = 0.15, 0.5  # of the scale across and down a frame: cameras are mostly held level
SHORTEST_PX = 5


def _focal_px(focal_35mm: float, rgb: np.ndarray) -> float:
    return focal_35mm / FILM_DIAGONAL_MM * math.hypot(*rgb.shape[:2])


def _check_inside(points: Sequence[Point], rgb: np.ndarray) -> None:
    height, width = rgb.shape[:2]
    for x, y in points:
        if not (-1 <= x <= width and -1 <= y <= height):
            raise InputError(f"the point {x:g},{y:g} is outside the photo of {width}x{height} px")


@dataclass(frozen=True)
class Line:
    """The two ends of something of known length that lies across the view."""

    start: Point
    end: Point
    length_mm: float

    def __post_init__(self) -> None:
        check_positive(self.length_mm, "a line's length", "mm")
        if not math.dist(self.start, self.end) >= SHORTEST_PX:
            raise InputError(f"a line's ends must be at least {SHORTEST_PX} px apart")

    def locate(self, rgb: np.ndarray) -> Scale:
        ends = self.start, self.end
        _check_inside(ends, rgb)
        return Scale(math.dist(*ends) / self.length_mm, sticks=(ends,), span=ends)


@dataclass(frozen=True)
class Plane:
    """The corners, in order, of a rectangle that lies on the rock. Its first side is the width."""

    corners: Sequence[Point]
    width_mm: float
    height_mm: float

    def __post_init__(self) -> None:
        check_positive(self.width_mm, "a rectangle's width", "mm")
        check_positive(self.height_mm, "a rectangle's height", "mm")
        corners = np.array(self.corners, np.float32)
        if not (
            corners.shape == (4, 2)
            and cv2.isContourConvex(corners)
            and cv2.contourArea(corners) >= SHORTEST_PX**2
        ):
            raise InputError("give a rectangle's four corners in order around it")

    def locate(self, rgb: np.ndarray) -> Scale:
        _check_inside(self.corners, rgb)
        a, b, c, d = self.corners
        flat = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [self.width_mm, self.height_mm]
        to_mm = cv2.getPerspectiveTransform(np.array(self.corners, "f4"), flat.astype("f4"))
        to_mm *= np.sign(to_mm[2] @ [*a, 1])
        # At the optical centre, the direction with the fewest mm per pixel is not foreshortened.
        *point, weight = to_mm @ [rgb.shape[1] / 2, rgb.shape[0] / 2, 1]
        slopes = to_mm[:2, :2] * weight - np.outer(point, to_mm[2, :2])
        per_x, per_y, origin = to_mm[2] * abs(weight) / np.linalg.norm(slopes, -2)
        sticks, slant = ((a, b), (b, c), (c, d), (d, a)), float(np.linalg.cond(slopes))
        return Scale(origin, per_x, per_y, sticks=sticks, span=(a, c), slant=slant)


@dataclass(frozen=True)
class Rangefinder:
    """The distance to the rock at the centre of an uncropped photo.

    `tilt_deg` is how far the pile leans away from square to the view, with its top farther off.
    """

    distance_m: float
    focal_35mm: float
    tilt_deg: float = 0.0

    def __post_init__(self) -> None:
        check_positive(self.distance_m, "the distance", "metres")
        check_positive(self.focal_35mm, "the focal length", "mm")
        if not abs(self.tilt_deg) <= 75:
            raise InputError(f"the tilt must be from -75 to 75 degrees, not {self.tilt_deg:g}")

    def locate(self, rgb: np.ndarray) -> Scale:
        distance_mm = 1000 * self.distance_m
        per_y = math.tan(math.radians(self.tilt_deg)) / distance_mm
        centre = _focal_px(self.focal_35mm, rgb) / distance_mm
        slant = 1 / math.cos(math.radians(self.tilt_deg))
        return Scale(centre - per_y * (len(rgb) - 1) / 2, 0.0, per_y, slant=slant)


@dataclass(frozen=True)
class Balls:
    """Strongly coloured balls of one diameter, which are found in each frame."""

    diameter_mm: float
    focal_35mm: float | None = None

    def __post_init__(self) -> None:
        check_positive(self.diameter_mm, "a ball's diameter", "mm")
        if self.focal_35mm is not None:
            check_positive(self.focal_35mm, "the focal length", "mm")

    def locate(self, rgb: np.ndarray) -> Scale:
        balls = find_balls(rgb)
        if not balls:
            raise InputError(
                "no ball found: it must be strongly coloured, at least 20 px across, and show "
                "half its rim. Give --line across it instead"
            )
        x, y, radius = np.array([(b.x_px, b.y_px, b.radius_px) for b in balls]).T
        # A ball lies on the rock, so it is nearer to the camera and looks a little too large.
        behind = 1 + STAND_OFF * radius / _focal_px(self.focal_35mm or USUAL_FOCAL_35MM, rgb)
        seen = 2 * radius / self.diameter_mm / behind
        # Least squares with a prior, so that balls close together cannot tilt the far side.
        apart = np.column_stack([x - x.mean(), y - y.mean()])
        prior = np.diag((BALL_SCATTER * max(rgb.shape) / np.array(USUAL_CHANGE)) ** 2)
        per_x, per_y = np.linalg.solve(apart.T @ apart + prior, apart.T @ seen)
        origin = seen.mean() - per_x * x.mean() - per_y * y.mean()
        return Scale(origin, per_x, per_y, balls=tuple(balls))
