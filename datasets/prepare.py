"""Build the folders that the shipped models train on. README.md here describes the sources.

python datasets/prepare.py SOURCES runs/data
"""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fragvision.settings import Simulated
from fragvision.training.labelled import (
    NOT_ROCK,
    UNJUDGED,
    Labelled,
    list_labelled,
    read_labelled,
    write_labelled,
)
from fragvision.training.simulator import backdrops, light
from fragvision.training.simulator.plant import conveyor, steelwork
from fragvision.training.simulator.scenes import simulate

# Whole runs of photo numbers, since neighbouring photos show the same pile.
VALIDATION = {str(n) for run in (range(131, 141), range(180, 186)) for n in run}
SIMULATED = {Simulated.PILE: 500, Simulated.BELT: 500, Simulated.BARE: 400}
PLANT = {"conveyor": 450, "steelwork": 100, "sky": 101}


def muckpile_labels(sample: Labelled) -> np.ndarray:
    """The source leaves only its scale balls unjudged."""
    return np.where(sample.labels == UNJUDGED, NOT_ROCK, sample.labels)


def belt_labels(sample: Labelled) -> np.ndarray:
    """The source outlines only some stones. Its ore is orange, and its belt green or black."""
    red, green, _ = cv2.blur(sample.rgb, (5, 5)).astype(int).transpose(2, 0, 1)
    ore = cv2.dilate((red > green + 4).astype(np.uint8), np.ones((7, 7), np.uint8))
    return np.where(sample.labels > 0, sample.labels, np.where(ore, UNJUDGED, NOT_ROCK))


def plant(out: Path) -> None:
    """Steelwork, skies, and conveyors that are bare or carry rock from the other folders."""
    quarries = [
        [p for p in list_labelled(out / name) if (read_labelled(p).labels < NOT_ROCK).all()]
        for name in ("muckpile", "simulated-pile")
    ]
    for name, count in PLANT.items():
        (out / name).mkdir(exist_ok=True)
        for seed in range(count):
            rng = np.random.default_rng([seed, count])
            if name == "steelwork":
                scene = steelwork(rng, 640)
            elif name == "sky":
                rgb = light.photograph(rng, backdrops.sky(rng, (640, 640)), rng.uniform(0.6, 1.5))
                scene = Labelled(rgb, np.full((640, 640), NOT_ROCK, np.uint16))
            else:
                load = read_labelled(rng.choice(quarries[seed % 2])) if seed % 3 else None
                scene = conveyor(rng, load, 640)
            write_labelled(scene, out / name / f"{seed}.jpg")


def main(sources: Path, out: Path) -> None:
    relabel = {"muckpile": muckpile_labels, "belt": belt_labels}
    for name in ("muckpile", "belt", "gravel", "pebbles"):
        for photo in list_labelled(sources / name):
            sample = read_labelled(photo)
            folder = out / ("validation" if photo.stem in VALIDATION else name)
            if not sample.labels.any():
                folder = out / "bare-belt"
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, folder / photo.name)
            labels = relabel[name](sample) if name in relabel else sample.labels
            Image.fromarray(labels.astype(np.uint16)).save(folder / f"{photo.stem}.png")
    for kind, count in SIMULATED.items():
        folder = out / f"simulated-{kind}"
        folder.mkdir(exist_ok=True)
        for seed in range(count):
            write_labelled(simulate(kind, seed=seed).photo, folder / f"{seed}.jpg")
    plant(out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
