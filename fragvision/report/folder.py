"""Name and write the image files of an output folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from fragvision.errors import InputError

JPEG_SIDE_PX = 65_500


def output_paths(photos: Sequence[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """folder/STEM + suffix for each photo. Photos that share a stem get STEM-2 and so on."""
    stems = {photo.stem.casefold() for photo in photos}
    inputs = {photo.resolve() for photo in photos}
    taken: set[str] = set()
    paths = {}
    for photo in photos:
        stem, copy = photo.stem, 1
        while stem.casefold() in taken or (copy > 1 and stem.casefold() in stems):
            copy += 1
            stem = f"{photo.stem}-{copy}"
        taken.add(stem.casefold())
        paths[photo] = folder / (stem + suffix)
        if paths[photo].resolve() in inputs:
            raise InputError(f"{paths[photo]}: this input would be overwritten; use another --out")
    folder.mkdir(parents=True, exist_ok=True)
    return paths


def write_labels(labels: np.ndarray, path: Path) -> None:
    Image.fromarray(labels).save(path, compression="tiff_adobe_deflate")


def write_picture(rgb: np.ndarray, path: Path) -> None:
    picture = Image.fromarray(rgb)
    picture.thumbnail((JPEG_SIDE_PX, JPEG_SIDE_PX))
    picture.save(path, quality=90)
