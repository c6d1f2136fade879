"""Drop rocks one by one onto a height field, seen from straight above."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.spatial.transform import Rotation

from fragvision.training.simulator.noise import fractal
from fragvision.training.simulator.rocks import Shape

HOPS = 14  # a rock tries this many random hops and takes each that leads down, as if it rolled


@dataclass(frozen=True, eq=False)
class Surface:
    height: np.ndarray  # (H, W) float32, in pixels
    rock: np.ndarray  # (H, W) int32: 1 + the index of the rock on top, or 0 for the floor
    slope: np.ndarray  # (H, W, 2) float32: dz/dx and dz/dy of the face on top


def pour(
    rng: np.random.Generator,
    floor: np.ndarray,
    shapes: list[Shape],
    sizes_px: np.ndarray,
    places_xy: np.ndarray,
    *,
    tumble: float,
    sink: float,
    hop_px: float,
) -> Surface:
    """Rock i has shapes[i % len(shapes)].

    `tumble` is the spread of its tilt from lying flat, in radians. `sink` is how far it settles
    below first contact, over its size, which stands in for tipping into the gaps.
    """
    surface = Surface(
        floor.copy(), np.zeros(floor.shape, np.int32), np.zeros((*floor.shape, 2), np.float32)
    )
    count = len(sizes_px)
    if not count:
        return surface
    angles = rng.standard_normal((count, 3)) * [10, tumble, tumble]
    turns = Rotation.from_euler("ZYX", angles).as_matrix()
    hops = rng.normal(0, hop_px, (count, HOPS, 2)) * np.geomspace(1, 0.15, HOPS)[:, None]
    hops[:, 0] = places_xy
    chips = np.stack([fractal(rng, (256, 256), 32, 1.0) for _ in range(2)], axis=-1)
    chips *= rng.uniform(0.008, 0.03)
    for i, size in enumerate(sizes_px):
        shape = shapes[i % len(shapes)]
        reach = int(np.abs(shape.corners @ turns[i, :2].T).max() * size * 1.1) + 1
        solid = _rasterise(shape.faces, turns[i], size, reach, chips, *rng.integers(128, size=2))
        _settle(surface.height, surface.rock, surface.slope, solid, hops[i], sink * size, i + 1)
    return surface


@njit(cache=True, fastmath=True)
def _rasterise(
    faces: np.ndarray, turn: np.ndarray, size: float, reach: int, chips: np.ndarray, u: int, v: int
) -> np.ndarray:
    """Bottom, top and the top's two slopes on a square grid; bottom > top outside the rock."""
    planes = np.empty((len(faces), 4))
    for f in range(len(faces)):
        nx, ny, nz = (turn * faces[f, :3]).sum(axis=1)
        nz = max(abs(nz), 1e-4) * (1 if nz > 0 else -1)
        planes[f] = -nx / nz, -ny / nz, -faces[f, 3] * size / nz, nz
    solid = np.zeros((2 * reach + 1, 2 * reach + 1, 4), np.float32)
    for row in range(2 * reach + 1):
        for column in range(2 * reach + 1):
            # Bending the grid chips the straight edges of the polyhedron.
            chip = chips[v + row * 63 // reach, u + column * 63 // reach]
            x, y = column - reach + chip[0] * size, row - reach + chip[1] * size
            bottom, top, face = -1e9, 1e9, 0
            for f in range(len(planes)):
                z = planes[f, 0] * x + planes[f, 1] * y + planes[f, 2]
                if planes[f, 3] < 0:
                    bottom = max(bottom, z)
                elif z < top:
                    top, face = z, f
            solid[row, column] = bottom, top, planes[face, 0], planes[face, 1]
    return solid


@njit(cache=True)
def _settle(
    height: np.ndarray,
    rock: np.ndarray,
    slope: np.ndarray,
    solid: np.ndarray,
    hops: np.ndarray,
    sink: float,
    number: int,
) -> None:
    """The field wraps around at its sides, so that no part of it is special."""
    rows, columns = height.shape
    lowest, left, upper = np.inf, -(len(solid) // 2), -(len(solid) // 2)
    stride = 1 + len(solid) // 32
    for dx, dy in hops:
        rest, x, y = -np.inf, round(left + dx), round(upper + dy)
        for i in range(0, len(solid), stride):
            for j in range(0, len(solid), stride):
                if solid[i, j, 0] < solid[i, j, 1]:
                    under = height[(y + i) % rows, (x + j) % columns]
                    rest = max(rest, under - solid[i, j, 0])
        if rest < lowest:
            lowest, left, upper = rest, x, y
    for i in range(len(solid)):
        for j in range(len(solid)):
            at = (upper + i) % rows, (left + j) % columns
            top = lowest - sink + solid[i, j, 1]
            if solid[i, j, 0] < solid[i, j, 1] and top > height[at]:
                height[at], rock[at] = top, number
                slope[at] = solid[i, j, 2:]
