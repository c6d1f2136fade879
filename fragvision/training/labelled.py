"""Photos with label images: NAME.jpg beside a 16-bit NAME.png."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fragvision.errors import InputError
from fragvision.frames.photos import is_photo, open_image, read_photo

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
    photos = sorted(filter(is_photo, folder.glob("*.jpg")))
    if not photos:
        raise InputError(f"{folder}: no labelled photos (NAME.jpg beside NAME.png)")
    return photos


def read_labels(path: Path) -> np.ndarray:
    with open_image(path) as image:
        labels = np.asarray(image)
    if labels.ndim != 2 or labels.min() < 0 or labels.max() > UNJUDGED or labels.dtype.kind == "f":
        raise InputError(f"{path}: not a label image, with one number from 0 to 65535 a pixel")
    if labels.dtype in (bool, np.uint8) and np.isin(labels, (0, labels.max())).all():
        # A mask of rock against the rest, in which fragments are parted by lines.
        labels = cv2.connectedComponents((labels > 0).view(np.uint8), connectivity=4)[1]
    return labels.astype(np.uint16)


def read_labelled(photo: Path) -> Labelled:
    rgb, path = read_photo(photo), photo.with_suffix(".png")
    if (labels := read_labels(path)).shape != rgb.shape[:2]:
        raise InputError(f"{path}: labels of shape {labels.shape} for a photo of {rgb.shape[:2]}")
    return Labelled(rgb, labels)


def write_photo(rgb: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path, quality=95)


def write_labelled(sample: Labelled, photo: Path) -> None:
    """The labels come last and whole, so that a photo which has them is done."""
    write_photo(sample.rgb, photo)
    Image.fromarray(sample.labels).save(photo.with_suffix(".partial"), "PNG")
    photo.with_suffix(".partial").replace(photo.with_suffix(".png"))
