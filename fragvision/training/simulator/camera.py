"""Photograph a tipped bed through a lens, from above or at a slant."""

from dataclasses import replace

import numpy as np
from numba import njit
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from fragvision.settings import Simulated
from fragvision.training.labelled import NOT_ROCK
from fragvision.training.simulator.noise import fractal
from fragvision.training.simulator.pour import Surface
from fragvision.training.simulator.scenes import Scene, render
from fragvision.training.simulator.tipping import Bed

BALL = 1.4  # its diameter, in the bed's units


def photograph(
    rng: np.random.Generator,
    bed: Bed,
    kind: Simulated,
    *,
    side_px: int,
    tilt_deg: float = 0.0,
    clutter: bool = False,
) -> Scene:
    """A square view, with one of the bed's units as 1 mm. Its scale holds at the centre.

    A view at a slant is closer, to stay inside the bin, and has two red balls lying on the rock.
    """
    tilt = np.radians(tilt_deg)
    lens = rng.uniform(0.9, 1.8) if tilt else rng.uniform(1.5, 4)  # focal length over the side
    rows = np.array([0.5, 0.33, -0.33])  # the top of the frame and the balls, from its centre
    along = rows / (np.cos(tilt) - np.sin(tilt) * rows / lens)
    span = bed.side * (0.45 / along[0] if kind is Simulated.PILE else rng.uniform(1, 1.1))
    distance = span * lens
    bodies = []
    for i, (size, place, turn) in enumerate(zip(bed.sizes, bed.places, bed.turns, strict=True)):
        shape = bed.shapes[i % len(bed.shapes)]
        bodies.append(_moved(shape.corners * size, shape.faces * [1, 1, 1, size], turn, place))
    tops = _look(rng, bodies, np.array([bed.side / 2] * 2 + [0]), 0, 1e4, bed.side, 256)
    level = tops.height * bed.side / 256
    if tilt:
        bodies += [_ball(rng, level, bed.side, bed.side / 2 + y * span) for y in along[1:]]
    target = np.array([bed.side / 2] * 2 + [np.median(level[tops.rock > 0])])
    surface = _look(rng, bodies, target, tilt, distance, span, side_px)

    lane, per_unit = np.array([0.0, side_px]), side_px / span
    photo, fines_pct = render(rng, kind, surface, lane, per_unit, clutter=clutter)
    ball = surface.rock > len(bed.sizes)
    photo.rgb[ball] = (photo.rgb[ball].mean(axis=1, keepdims=True) / 2 + 110) * [1, 0.15, 0.12]
    photo = replace(photo, labels=np.where(ball, NOT_ROCK, photo.labels))
    return Scene(photo, bed.sizes, bed.volumes, 1 / per_unit, fines_pct)


Body = tuple[np.ndarray, np.ndarray]  # corners and faces, as in a Shape


def _moved(corners: np.ndarray, faces: np.ndarray, turn: np.ndarray, shift: np.ndarray) -> Body:
    normals = faces[:, :3] @ turn.T
    return corners @ turn.T + shift, np.column_stack([normals, faces[:, 3] - normals @ shift])


def _ball(rng: np.random.Generator, level: np.ndarray, side: float, y: float) -> Body:
    """A ball that has rolled into the lowest of some hollows near the middle of row y."""
    across = (np.arange(len(level)) + 0.5) * side / len(level) - side / 2
    trials = rng.normal([0, side / 2 - y], 0.4, (8, 2))
    apart = (across - trials[:, :1, None]) ** 2 + (across[:, None] - trials[:, 1:, None]) ** 2
    under = np.where(apart < BALL**2 / 4, level + np.sqrt(np.abs(BALL**2 / 4 - apart)), 0)
    rests = under.max(axis=(1, 2))
    x, row = trials[rests.argmin()]
    points = Rotation.random(1500, rng).apply([BALL / 2, 0, 0])
    points += [side / 2 + x, side / 2 - row, rests.min()]
    return points, ConvexHull(points).equations


def _look(
    rng: np.random.Generator,
    bodies: list[Body],
    target: np.ndarray,
    tilt: float,
    distance: float,
    span: float,
    side_px: int,
) -> Surface:
    """The camera's x runs right, y down and z away. Heights are towards it, from the target."""
    turn = Rotation.from_euler("x", np.pi - tilt).as_matrix()
    shift = np.array([0, 0, distance]) - turn @ target
    focal = distance * side_px / span
    rays = (np.indices((side_px, side_px))[::-1] - (side_px - 1) / 2) / focal
    floor = turn[:, 2]
    depth = (floor @ shift) / (floor[0] * rays[0] + floor[1] * rays[1] + floor[2])
    slope = np.full((side_px, side_px, 2), floor[:2] / floor[2], np.float32)
    rock = np.zeros(depth.shape, np.int32)
    # Bending the rays chips the straight edges of the polyhedra.
    chips = np.stack([fractal(rng, depth.shape, side_px / span / 3 + 1, 1.0) for _ in range(2)])
    rays += chips * rng.uniform(0.004, 0.016) / distance
    for number, body in enumerate(bodies, 1):
        corners, faces = _moved(*body, turn, shift)
        seen = corners[:, :2] / corners[:, 2:] * focal + side_px / 2
        box = np.clip([seen.min(axis=0) - 4, seen.max(axis=0) + 4], 0, side_px).astype(np.int64)
        _cast(faces, corners[:, 2].min(), box, rays, number, depth, rock, slope)
    return Surface(((distance - depth) * side_px / span).astype(np.float32), rock, slope)


@njit(cache=True, fastmath=True, error_model="numpy")
def _cast(
    faces: np.ndarray,
    nearest: float,
    box: np.ndarray,
    rays: np.ndarray,
    number: int,
    depth: np.ndarray,
    rock: np.ndarray,
    slope: np.ndarray,
) -> None:
    for y in range(box[0, 1], box[1, 1]):
        for x in range(box[0, 0], box[1, 0]):
            enter, leave, face = 0.0, depth[y, x], 0
            for f in range(len(faces) if nearest < leave else 0):
                facing = faces[f, 0] * rays[0, y, x] + faces[f, 1] * rays[1, y, x] + faces[f, 2]
                reach = -faces[f, 3] / facing
                if facing > 0:
                    leave = min(leave, reach)
                elif reach > enter:
                    enter, face = reach, f
                if enter > leave:
                    break
            if 0 < enter < leave:
                depth[y, x], rock[y, x] = enter, number
                slope[y, x] = faces[face, :2] / min(faces[face, 2], -1e-3)
