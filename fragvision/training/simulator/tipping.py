"""Tip rocks into a bin as rigid bodies, with MuJoCo.

This is far slower than `pour`, but small rocks fall through the gaps as they do in a real pile,
which decides how the surface differs from the whole. Lengths are in units of about one P50.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from fragvision.training.simulator.rocks import Shape, draw_sizes, random_shape

SHAPES = 24
STEP = 0.03  # with a gravity of 1
FASTEST = 2.0  # a faster rock would pass through a small one between two steps


@dataclass(frozen=True, eq=False)
class Bed:
    """Rocks at rest on the plane z = 0, between x and y of 0 and `side`."""

    shapes: list[Shape]  # rock i has shapes[i % len(shapes)]
    sizes: np.ndarray  # (N,) the smallest square opening that each passes
    places: np.ndarray  # (N, 3)
    turns: np.ndarray  # (N, 3, 3)
    side: float

    @property
    def volumes(self) -> np.ndarray:
        volumes = np.resize([shape.volume for shape in self.shapes], len(self.sizes))
        return np.asarray(volumes * self.sizes**3)


def tip(
    rng: np.random.Generator,
    *,
    depth: float,
    side: float,
    lane: float = 1.0,
    uniformities: tuple[float, float] = (1.2, 3.2),
    smallest: tuple[float, float] = (0.16, 0.36),
    most_rocks: int = 2000,
) -> Bed:
    """A bed of random shapes and grading.

    `depth` is its mean thickness without the voids. The rocks fall on the middle `lane` of the
    bin's width, and may roll out of it. The bin shrinks until there are at most `most_rocks`.
    """
    roundness = rng.uniform(0, 1) ** 2
    shapes = [random_shape(rng, roundness=roundness) for _ in range(SHAPES)]
    sizes = draw_sizes(
        rng,
        median=1,
        uniformity=rng.uniform(*uniformities),
        smallest=rng.uniform(*smallest),
        cubes=depth * lane * side**2 / float(np.mean([shape.volume for shape in shapes])),
    )
    side *= min(most_rocks / len(sizes), 1) ** 0.5
    sizes = sizes[:most_rocks]
    turns = Rotation.random(len(sizes), rng).as_matrix()
    corners = [shapes[i % SHAPES].corners * size for i, size in enumerate(sizes)]
    places = _hang(rng, [c @ turn.T for c, turn in zip(corners, turns, strict=True)], side, lane)
    places, turns = _fall(corners, places, turns, side, friction=rng.uniform(0.5, 0.9))
    return Bed(shapes, sizes, places, turns, side)


def _hang(
    rng: np.random.Generator, corners: list[np.ndarray], side: float, lane: float
) -> np.ndarray:
    """Places in the air at which no two rocks' boxes overlap."""
    per_unit = 12
    top = np.zeros((int(side * per_unit) + 2,) * 2)
    places = np.empty((len(corners), 3))
    margin = np.array([side * (1 - lane) / 2, 0])
    for place, points in zip(places, corners, strict=True):
        low, high = points.min(axis=0), points.max(axis=0)
        least, most = np.maximum(margin, -low[:2]), side - np.maximum(margin, high[:2])
        trials = least + (most - least) * rng.random((3, 2))
        starts = np.maximum((trials + low[:2]) * per_unit, 0).astype(int)
        stops = ((trials + high[:2]) * per_unit).astype(int) + 1
        below = [top[a:c, b:d] for (a, b), (c, d) in zip(starts, stops, strict=True)]
        best = int(np.argmin([cells.max() for cells in below]))
        place[:] = *trials[best], below[best].max() - low[2]
        below[best][:] = place[2] + high[2]
    return places


def _fall(
    corners: list[np.ndarray], places: np.ndarray, turns: np.ndarray, side: float, friction: float
) -> tuple[np.ndarray, np.ndarray]:
    import mujoco

    walls = [("0 0 0", n) for n in ("0 0 1", "1 0 0", "0 1 0")]
    walls += [(f"{side} {side} 0", n) for n in ("-1 0 0", "0 -1 0")]
    planes = "".join(f'<geom type="plane" size="0 0 1" pos="{p}" zaxis="{n}"/>' for p, n in walls)
    spec = mujoco.MjSpec.from_string(f"""
        <mujoco>
          <option timestep="{STEP}" gravity="0 0 -1" solver="CG" iterations="25" cone="elliptic"
                  jacobian="sparse"><flag multiccd="disable" island="disable"/></option>
          <size memory="1G"/>
          <default><geom friction="{friction}" solref="{2 * STEP} 1"/></default>
          <worldbody>{planes}</worldbody>
        </mujoco>""")
    poses = Rotation.from_matrix(turns).as_quat(scalar_first=True)
    for i, points in enumerate(corners):
        spec.add_mesh(name=str(i), uservert=points.ravel())
        body = spec.worldbody.add_body(pos=places[i], quat=poses[i])
        body.add_freejoint()
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(i))
    model = spec.compile()
    data = mujoco.MjData(model)
    speeds = data.qvel
    for _ in range(int((places[:, 2].max() / FASTEST + 6) / STEP)):
        mujoco.mj_step(model, data)
        np.clip(speeds, -FASTEST, FASTEST, out=speeds)
    return data.xpos[1:].copy(), data.xmat[1:].reshape(-1, 3, 3).copy()
