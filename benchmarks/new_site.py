"""Make a site that the shipped models are weak on: real rock with dark seams painted across it.

python benchmarks/new_site.py runs/data runs/site

`photos` gets 20 training crops with no labels. `others` gets the validation crops, which are of
other piles, with the labels that they had before they were painted.
"""

import sys
from pathlib import Path

import numpy as np

from fragvision.training.labelled import (
    Labelled,
    is_fragment,
    list_labelled,
    read_labelled,
    write_labelled,
    write_photo,
)
from fragvision.training.simulator.noise import smooth


def banded(photo: Path) -> Labelled:
    sample, rng = read_labelled(photo), np.random.default_rng(list(photo.stem.encode()))
    labels = sample.labels * is_fragment(sample.labels)
    bearing, phase = rng.uniform(0, 2 * np.pi, (2, labels.max() + 1))[:, labels]
    spacing = np.clip(np.sqrt(np.bincount(labels.ravel())) / 3, 12, 50)[labels]
    y, x = np.indices(labels.shape)
    across = (x * np.cos(bearing) + y * np.sin(bearing)) / spacing
    wave = np.sin(2 * np.pi * (across + 0.12 * smooth(rng, labels.shape, 25, 25)) + phase)
    seam = np.clip(4 * (wave - 0.55), 0, 1) * (labels > 0)
    rgb = sample.rgb * (1 - seam[..., None] * [0.62, 0.75, 0.78])
    return Labelled(rgb.astype(np.uint8), sample.labels)


if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:])
    for photo in list_labelled(data / "muckpile")[::7][:20]:
        write_photo(banded(photo).rgb, out / "photos" / photo.name)
    for photo in list_labelled(data / "validation"):
        write_labelled(banded(photo), out / "others" / photo.name)
