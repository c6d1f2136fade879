"""A simulated belt running under a camera."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from fragvision.frames.video_writing import video_writer
from fragvision.settings import Simulated
from fragvision.training.simulator import backdrops, light
from fragvision.training.simulator.scenes import Scene, simulate

NOISE = 1.5  # grey levels
RATE = 25
DEMO_SITE = """\
[store]
path = "demo.db"
reading_s = 3

[[camera]]
name = "demo-belt"
source = "belt.mp4"
scene = "belt"
mm_per_px = 3
oversize_mm = 165
rolling_s = 10
"""


def loaded_belt(seed: int, width_px: int, length_px: int, p50_px: float) -> Scene:
    """At 1 mm per pixel. It runs down the picture, and its two ends join."""
    return simulate(
        Simulated.BELT,
        seed=seed,
        side_px=width_px,
        length_px=length_px,
        p50_mm=p50_px,
        clutter=False,
    )


def film(belt: np.ndarray, view_px: int, travel_px: Iterable[float]) -> Iterator[np.ndarray]:
    """A noisy frame for each distance that an (L, W, 3) loop of belt has run to the right."""
    across = belt.transpose(1, 0, 2)
    loop = np.concatenate([across] * (2 + view_px // len(belt)), axis=1)
    rng = np.random.default_rng(0)
    grain = np.abs(rng.normal(0, 2 * NOISE, (len(loop) + 64, view_px + 64, 1))).astype(np.uint8)
    grain, loop = grain.repeat(3, axis=2), np.minimum(loop, 255 - grain.max())
    for distance in travel_px:
        left, (y, x) = -round(distance) % len(belt), rng.integers(64, size=2)
        yield loop[:, left : left + view_px] + grain[y : y + len(loop), x : x + view_px]


def write_demo_site(folder: Path) -> Path:
    """A video of a belt that runs, stops and runs empty, and a site file that replays it."""
    folder.mkdir(parents=True, exist_ok=True)
    belt = loaded_belt(2, 360, 2400, 36).photo.rgb
    rubber = backdrops.belt(np.random.default_rng(1), belt.shape[:2])
    bare = light.photograph(np.random.default_rng(1), rubber, 0.08 / float(rubber.mean()))
    travel_px = np.cumsum(np.repeat([20, 0, 20], [12 * RATE, 4 * RATE, 8 * RATE]))
    with video_writer(folder / "belt.mp4") as write:
        for n, rgb in enumerate(film(np.concatenate([bare, *[belt] * 3]), 640, travel_px)):
            write(rgb, n / RATE)
    if not (site := folder / "demo.toml").exists():
        site.write_text(DEMO_SITE)
    return site
