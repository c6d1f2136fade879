"""Convex rock shapes, their sieve sizes, and gradings to draw from."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

STARTS = 12  # a flat rock has several poses that are each better than all near them


@dataclass(frozen=True, eq=False)
class Shape:
    """A convex rock, scaled so that it just passes a square opening of side 1."""

    corners: np.ndarray  # (N, 3)
    faces: np.ndarray  # (M, 4): inside is where normal . point + offset <= 0
    volume: float


@cache
def _poses() -> tuple[np.ndarray, list[np.ndarray]]:
    """Rotations spread over all poses, and ever smaller nudges that each include none at all."""
    spread = Rotation.random(2000, np.random.default_rng(0))
    steps = np.vstack([np.zeros(3), spread[:40].as_rotvec()])
    reaches = 0.12 * 0.6 ** np.arange(9)
    return spread.as_matrix(), [Rotation.from_rotvec(steps * r).as_matrix() for r in reaches]


def sieve_size(corners: np.ndarray) -> float:
    """Side of the smallest square opening that a convex body passes, by a narrowing search."""

    def openings(poses: np.ndarray) -> np.ndarray:
        shadows = corners @ poses[..., :2, :].reshape(-1, 3).T
        return np.asarray(np.ptp(shadows, axis=0).reshape(*poses.shape[:-2], 2).max(axis=-1))

    spread, nudges = _poses()
    best = spread[np.argsort(openings(spread))[:STARTS]]
    for nudge in nudges:
        trials = nudge @ best[:, None]
        best = trials[np.arange(STARTS), openings(trials).argmin(axis=1)]
    return float(openings(best).min())


def random_shape(rng: np.random.Generator, *, roundness: float) -> Shape:
    """Long axis along x and short along z. Roundness 0 gives blocks and wedges, 1 pebbles."""
    points = rng.standard_normal((int(rng.uniform(9, 18) + 40 * roundness**2), 3))
    norm = 2 + (1 - roundness) * rng.uniform(0, 6)
    points /= np.linalg.norm(points, ord=norm, axis=1, keepdims=True)
    points *= [rng.uniform(1.05, 1.9), 1, rng.uniform(0.45, 0.95)]
    points -= points.mean(axis=0)
    hull = ConvexHull(points / sieve_size(points))
    return Shape(hull.points[hull.vertices], hull.equations, hull.volume)


def draw_sizes(
    rng: np.random.Generator, *, median: float, uniformity: float, smallest: float, cubes: float
) -> np.ndarray:
    """Sizes whose cubes sum to `cubes`, with a Rosin-Rammler mass curve cut off at both ends."""
    bounds = np.geomspace(smallest, 3.2 * median, 200)
    mass = np.diff(-np.exp(-np.log(2) * (bounds / median) ** uniformity))
    classes = np.sqrt(bounds[1:] * bounds[:-1])
    counts = rng.poisson(cubes * mass / mass.sum() / classes**3)
    return rng.permutation(np.repeat(classes, counts))
