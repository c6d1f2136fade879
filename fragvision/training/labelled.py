"""Photos with label images: NAME.jpg beside a 16-bit NAME.png."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from fragvision.errors import InputError
from fragvision.frames.photos import open_image, read_photo

# 0 is rock that has no outline (fines, shadow), and each fragment has its own number below these.
NOT_ROCK = 65534
UNJUDGED = 65535


@dataclass(frozen=True, eq=False)
class Labelled:
    rgb: np.ndarray  # (H, W, 3) uint8
    labels: np.ndarray  # (H, W) uint16


def is_fragment(labels: np.ndarray) -> np.ndarray:
    return (labels > 0) & (labels < NOT_ROCK)


def list_labelled(folder: Path) -> list[Path]:
    photos = sorted(folder.glob("*.jpg"))
    if not photos:
        raise InputError(f"{folder}: no labelled photos (NAME.jpg beside NAME.png)")
    return photos


def read_labelled(photo: Path) -> Labelled:
    rgb, path = read_photo(photo), photo.with_suffix(".png")
    with open_image(path) as image:
        labels = np.asarray(image).astype(np.uint16)
    if labels.shape != rgb.shape[:2]:
        raise InputError(f"{path}: labels of shape {labels.shape} for a photo of {rgb.shape[:2]}")
    return Labelled(rgb, labels)


def write_labelled(sample: Labelled, photo: Path) -> None:
    Image.fromarray(sample.rgb).save(photo, quality=95)
    Image.fromarray(sample.labels).save(photo.with_suffix(".png"))
