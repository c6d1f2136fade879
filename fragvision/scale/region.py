"""The part of a frame that is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.scale.perspective import Point, Scale

Area: TypeAlias = np.ndarray | Sequence[Point]  # a boolean (H, W) mask, or a polygon's corners
STICK_WIDTH = 1 / 30  # of its length


@dataclass(frozen=True, eq=False)
class Region:
    """What is in any area of `inside` (anywhere, if there is none) and in none of `outside`."""

    inside: Sequence[Area] = ()
    outside: Sequence[Area] = ()

    def without(self, area: Area | None) -> "Region":
        return self if area is None else Region(self.inside, [*self.outside, area])

    def ignored(self, size: tuple[int, ...], window: tuple[slice, slice]) -> np.ndarray | None:
        """What is left out of a window of a frame of this (height, width), if anything can be."""
        if not len(self.inside) and not len(self.outside):
            return None
        ignored = np.full([side.stop - side.start for side in window], len(self.inside), bool)
        for areas, value in ((self.inside, False), (self.outside, True)):
            for area in map(np.asarray, areas):
                _fill(ignored, area, value, size, window)
        return ignored


def _fill(
    canvas: np.ndarray,
    area: np.ndarray,
    value: bool,
    size: tuple[int, ...],
    window: tuple[slice, slice],
) -> None:
    if area.dtype == bool:
        if area.shape != size:
            shapes = ("x".join(map(str, shape[::-1])) for shape in (area.shape, size))
            raise InputError("a mask of {} px does not fit a photo of {} px".format(*shapes))
        canvas[area[window]] = value
    elif area.shape[1:] == (2,) and len(area) >= 3 and np.abs(area).max() < 1e7:
        corners = (area - [window[1].start, window[0].start]).round().astype(np.int32)
        cv2.fillPoly(canvas.view(np.uint8), [corners], int(value))
    else:
        raise InputError("an area is a boolean mask, or three or more (x, y) corners in pixels")


def ignored_pixels(region: Region, scale: Scale, height: int, width: int) -> np.ndarray | None:
    """An (H, W) mask of what is outside the region, too far away, or a scale object."""
    for ball in scale.balls:
        bearing = np.degrees(np.arctan2(ball.y_px - height / 2, ball.x_px - width / 2))
        axes = [round(1.04 * ball.radius_px * stretch + 2) for stretch in (ball.stretch, 1)]
        centre = round(ball.x_px), round(ball.y_px)
        region = region.without(np.array(cv2.ellipse2Poly(centre, axes, int(bearing), 0, 360, 5)))
    for start, end in np.array(scale.sticks, float):
        side = (end - start)[::-1] * [-1, 1] * STICK_WIDTH / 2
        region = region.without(np.array([start + side, end + side, end - side, start - side]))
    if scale.tilted:
        region = region.without(scale.too_far(height, width))
    return region.ignored((height, width), (slice(0, height), slice(0, width)))
