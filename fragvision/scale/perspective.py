"""A scale that may change across the frame."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fragvision.settings import check_positive

Point = tuple[float, float]
FARTHEST = 8  # rock this many times farther away than the nearest is left out, like the horizon


@dataclass(frozen=True)
class Ball:
    x_px: float
    y_px: float
    radius_px: float
    stretch: float = 1.0  # a wide lens draws a ball longer, away from the centre of the frame


@dataclass(frozen=True)
class Scale:
    """Pixels per mm go as one over the distance, which for any plane is linear in x and y.

    Rocks are solid, so they look smaller with distance but are not foreshortened as marks on the
    plane are. The scale at a point is therefore the same in every direction.
    """

    px_per_mm: float  # at (0, 0)
    per_x: float = 0.0
    per_y: float = 0.0
    balls: tuple[Ball, ...] = ()  # these three are what gave the scale, and are not rock
    sticks: tuple[tuple[Point, Point], ...] = ()
    span: tuple[Point, Point] | None = None  # from end to end of an object
    slant: float = 1.0  # how much the plane itself is foreshortened at the centre of the frame

    @classmethod
    def uniform(cls, mm_per_px: float) -> "Scale":
        check_positive(mm_per_px, "the scale", "mm per pixel")
        return cls(1 / mm_per_px)

    @property
    def tilted(self) -> bool:
        return bool(self.per_x or self.per_y)

    def locate(self, rgb: np.ndarray) -> "Scale":
        return self

    def nearness(self, x_px: Any, y_px: Any) -> Any:
        """Pixels per mm at these points. It is negative beyond the horizon."""
        return self.px_per_mm + self.per_x * x_px + self.per_y * y_px

    def central_mm_per_px(self, height: int, width: int) -> float:
        return 1 / float(self.nearness(width / 2, height / 2))

    def flattening(self, height: int, width: int) -> np.ndarray:
        """The 3x3 map from pixels to millimetres in the plane."""
        slope = np.array([self.per_x, self.per_y])
        stretch = np.eye(3)
        if self.tilted:
            stretch[:2, :2] += (self.slant - 1) * np.outer(slope, slope) / (slope @ slope)
        across = [[1, 0, -width / 2], [0, 1, -height / 2], [*slope, self.px_per_mm]]
        return np.asarray(stretch @ across)

    def too_far(self, height: int, width: int) -> np.ndarray | None:
        """An (H, W) mask of where the plane runs off towards its horizon, if it does."""
        corners = self.nearness(np.array([0, width]), np.array([[0], [height]]))
        least = corners.max() / FARTHEST
        if corners.min() >= least:
            return None
        along_top = self.nearness(np.arange(width), 0)
        return np.asarray(along_top < least - self.per_y * np.arange(height)[:, None])


class Reference(Protocol):
    """Whatever gives a frame its scale."""

    def locate(self, rgb: np.ndarray) -> Scale: ...
