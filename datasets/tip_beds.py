"""Tip the beds from which the size correction is derived, and photograph them. Needs MuJoCo.

python datasets/tip_beds.py runs/beds
"""

import sys
from pathlib import Path

import numpy as np

from fragvision.settings import Simulated
from fragvision.training.simulator.camera import photograph
from fragvision.training.simulator.noise import log_uniform
from fragvision.training.simulator.tipping import Bed, tip
from fragvision.training.simulator.truth import write_scene

BEDS = 80  # of piles, and as many of belts
DEEP_BEDS = 20  # more piles: deep and widely graded, as blasted rock is


def views(rng: np.random.Generator, seed: int) -> dict[str, tuple[Bed, dict[str, float]]]:
    if seed >= BEDS:
        grading = {"uniformities": (1.0, 1.8), "smallest": (0.24, 0.36), "most_rocks": 3200}
        pile = tip(rng, depth=rng.uniform(2, 3.2), side=18, **grading)
        return {"pile": (pile, {}), "pile-again": (pile, {})}
    pile = tip(rng, depth=rng.uniform(0.6, 2.0), side=rng.uniform(11, 20))
    depth = log_uniform(rng, 0.08, 2.0)
    lane = rng.uniform(0.7, 1) if depth < 0.5 else rng.uniform(0.45, 0.8)
    belt = tip(rng, depth=depth, side=rng.uniform(14, 24), lane=lane)
    return {
        "pile": (pile, {}),
        "pile-again": (pile, {}),
        "pile-fines": (pile, {"clutter": True}),
        "pile-tilted": (pile, {"tilt_deg": rng.uniform(15, 45)}),
        "belt": (belt, {}),
        "belt-again": (belt, {}),
    }


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for seed in range(BEDS + DEEP_BEDS):
        if not (out / f"{seed}-pile.json").exists():
            rng = np.random.default_rng([seed, 77])
            for name, (bed, options) in views(rng, seed).items():
                side_px = int(log_uniform(rng, 560, 1100))
                scene = photograph(rng, bed, Simulated(name[:4]), side_px=side_px, **options)
                write_scene(scene, out / f"{seed}-{name}.jpg")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
