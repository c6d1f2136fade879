"""Fit a circle to the outline of a ball that may be partly hidden."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

SECTORS, RAYS = 36, 90
WIDEST_LENS = 0.6  # the shortest focal length that is allowed for, over the frame's long side


@dataclass(frozen=True, eq=False)
class Circle:
    centre: np.ndarray  # (x, y)
    radius: float  # across the direction in which it is stretched
    stretch: float
    squeeze: np.ndarray  # the (2, 2) map that undoes the stretch
    points: np.ndarray  # (N, 2): those of the outline that lie on it
    rim: float  # the share of its sectors that hold such points


def best_circle(
    outline: np.ndarray, shape: tuple[int, ...], from_centre: np.ndarray
) -> Circle | None:
    """The circle that most of an OpenCV contour follows, if the patch fills it and stays in it.

    A ball far `from_centre` of the frame, in long sides, may be drawn out in that direction.
    """
    points = outline[:, 0].astype(float)
    off_sides = points[((points > 0) & (points < np.array(shape[::-1]) - 1)).all(axis=1)]
    if len(off_sides) < 16:
        return None
    off_axis = max(float(np.hypot(*from_centre)), 1e-9)
    outward = np.outer(from_centre, from_centre) / off_axis**2
    tolerance = 0.7 + 0.01 * np.ptp(points, axis=0).max()
    circles = [
        _consensus(off_sides, stretch, np.eye(2) + (1 / stretch - 1) * outward, tolerance)
        for stretch in np.arange(1, np.hypot(1, off_axis / WIDEST_LENS) + 0.001, 0.05)
    ]
    circle = max(circles, key=lambda c: c.rim - 1.2 * (c.stretch - 1))
    reach = np.linalg.norm((points - circle.centre) @ circle.squeeze, axis=1)
    filled = cv2.contourArea(outline) > 0.3 * np.pi * circle.radius**2
    return circle if filled and np.mean(reach > 1.12 * circle.radius + 1) < 0.12 else None


def _through(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres and radii of the least-squares circles of (..., N, 2) points."""
    mean = points.mean(axis=-2, keepdims=True)
    offsets = points - mean
    squares = (offsets**2).sum(axis=-1, keepdims=True)
    normal = 2 * offsets.mT @ offsets + 1e-6 * np.eye(2)
    shift = np.linalg.solve(normal, offsets.mT @ squares)[..., 0]
    return mean[..., 0, :] + shift, np.sqrt((shift**2).sum(axis=-1) + squares.mean(axis=(-2, -1)))


def _consensus(points: np.ndarray, stretch: float, squeeze: np.ndarray, tolerance: float) -> Circle:
    """Try circles through triples of points that are evenly spaced along the outline."""
    round_points, count = points @ squeeze, len(points)
    starts, gaps = np.arange(24)[:, None, None] / 24, np.array([0.12, 0.2, 0.33])[:, None]
    triples = ((starts + gaps * np.arange(3)) * count).astype(int).reshape(-1, 3) % count
    centres, radii = _through(round_points[triples])
    near = np.abs(np.linalg.norm(round_points - centres[:, None], axis=2) - radii[:, None])
    on = (near < tolerance)[(near < tolerance).sum(axis=1).argmax()]
    for _ in range(2):
        centre, radius = _through(round_points[on] if on.any() else round_points)
        on = np.abs(np.linalg.norm(round_points - centre, axis=1) - radius) < tolerance
    x, y = (round_points[on] - centre).T
    sectors = min(SECTORS, int(4 * radius) + 1)
    held = len(np.unique((np.arctan2(y, x) % (2 * np.pi) * sectors / (2 * np.pi)).astype(int)))
    centre = np.linalg.solve(squeeze, centre)
    return Circle(centre, float(radius), float(stretch), squeeze, points[on], held / sectors)


def sharpen(circle: Circle, rgb: np.ndarray) -> Circle:
    """Fit it again to the steepest change of colour along each of many rays.

    Hue bleeds in a JPEG, and brightness does not. A round pebble follows no circle this closely.
    """
    angles = np.arange(RAYS) * 2 * np.pi / RAYS
    outward = np.column_stack([np.cos(angles), np.sin(angles)]) @ np.linalg.inv(circle.squeeze)
    reach = 3 + 0.05 * circle.radius
    steps = circle.radius + np.arange(-reach, reach, 0.25)
    rays = (circle.centre + outward[:, None] * steps[:, None]).astype(np.float32)
    x, y = rays.transpose(2, 0, 1)
    colours = cv2.remap(rgb.astype(np.float32), x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    change = np.linalg.norm(colours[:, 4:] - colours[:, :-4], axis=2)
    change *= np.exp(-(((steps[2:-2] - circle.radius) * 1.5 / reach) ** 2))  # rocks have edges too
    edges = rays[np.arange(RAYS), 2 + change.argmax(axis=1)].astype(float)
    edges = edges[((edges > 0) & (edges < np.array(rgb.shape[1::-1]) - 1)).all(axis=1)]
    if len(edges) < RAYS / 4:
        return replace(circle, rim=0)
    sharp = _consensus(edges, circle.stretch, circle.squeeze, 0.4 + 0.012 * circle.radius)
    return replace(sharp, rim=len(sharp.points) / RAYS)
