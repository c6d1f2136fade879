"""A label image for each photo: NAME.png beside NAME.jpg, or in `labels` beside `images`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from fragvision.training.datasets.items import Item, Size, photos_under
from fragvision.training.labelled import Labelled, read_labels, write_labelled

SUFFIXES = ".png", ".tif", ".tiff"
FOLDERS = "labels", "masks"


def read(folder: Path) -> list[Item]:
    """A photo with no labels, and labels with no photo, are listed so that they can be named."""
    photos: dict[tuple[str, ...], Path] = {}
    labels: dict[tuple[str, ...], Path] = {}
    files = photos_under(folder)
    parted = any(set(FOLDERS) & set(path.relative_to(folder).parts) for path in files)
    for path in files:
        parts = path.relative_to(folder).with_suffix("").parts
        is_labels = set(FOLDERS) & set(parts) if parted else path.suffix.lower() in SUFFIXES
        key = tuple(part for part in parts if part not in ("images", *FOLDERS))
        (labels if is_labels else photos)[key] = path
    pairs = [
        (p, labels.pop(key, p.parent / "labels" / f"{p.stem}.png")) for key, p in photos.items()
    ]
    pairs += [(path.with_suffix(".jpg"), path) for path in labels.values()]
    return [Item(photo, source, partial(_labels, source)) for photo, source in pairs]


def _labels(source: Path, size: Size) -> np.ndarray:
    return read_labels(source)


def write(samples: Iterable[tuple[Path, Labelled]], out: Path, credit: str) -> None:
    for name, sample in samples:
        write_labelled(sample, out / name)
