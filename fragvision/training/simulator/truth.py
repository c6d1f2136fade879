"""A simulated scene on disk: NAME.jpg, its labels in NAME.png, its sieve curve in NAME.json."""

import json
from pathlib import Path

import numpy as np

from fragvision.sizing.curve import SizeCurve
from fragvision.training.labelled import write_labelled
from fragvision.training.simulator.scenes import Scene


def write_scene(scene: Scene, photo: Path) -> None:
    write_labelled(scene.photo, photo)
    sizes, group = np.unique(scene.sieve_mm, return_inverse=True)
    truth = {
        "mm_per_px": scene.mm_per_px,
        "fines_pct": round(scene.fines_pct, 2),
        "sieve_mm": sizes.round(3).tolist(),
        "volume_mm3": np.bincount(group, scene.volume_mm3).round(3).tolist(),
    }
    photo.with_suffix(".json").write_text(json.dumps(truth) + "\n")


def read_truth(photo: Path) -> tuple[SizeCurve, float]:
    """The sieve curve, and the photo's scale in mm per pixel."""
    truth = json.loads(photo.with_suffix(".json").read_text())
    return SizeCurve(np.array(truth["sieve_mm"]), np.array(truth["volume_mm3"])), truth["mm_per_px"]
