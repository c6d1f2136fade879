"""Check the frames that a program hands over, and gather them into batches."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from fragvision.errors import InputError


def batches(frames: Iterable[np.ndarray], batch: int) -> Iterator[list[np.ndarray]]:
    if batch < 1:
        raise InputError(f"a batch holds at least 1 frame, not {batch}")
    checked = map(_checked, frames)
    if batch > 1 and not isinstance(frames, Sequence):
        checked = map(np.copy, checked)  # a camera may refill one buffer while a batch gathers
    for _, alike in groupby(checked, key=np.shape):
        while some := list(islice(alike, batch)):
            yield some


def _checked(frame: np.ndarray) -> np.ndarray:
    rgb = np.asarray(frame)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise InputError(
            f"a frame must be an (H, W, 3) uint8 RGB array, not {rgb.shape} {rgb.dtype}; "
            "fragvision.read_photo(path) gives one"
        )
    return rgb
