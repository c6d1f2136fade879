"""What a frame shows at every fourth pixel, from which the shares of fines and belt are taken."""

import cv2
import numpy as np

from fragvision.devices import Array, Device
from fragvision.devices.kernels import columns, kernel, rows
from fragvision.runtimes import maps as planes
from fragvision.runtimes.maps import EDGE, NOT_ROCK

GRID_PX = 4
CELLS = GRID_PX // planes.CELL_PX
# A gap is the narrow space between two outlines, and open is rock with no outline near it.
FRAGMENT, GAP, OPEN, BACKDROP, IGNORED = range(5)


def sample_grid(device: Device, labels: Array, maps: Array) -> Array:
    count, height, width = labels.shape
    seen = device.empty((count, -(-height // GRID_PX), -(-width // GRID_PX)), "uint8")
    device.launch(_sample, (count * seen.shape[1], seen.shape[2]), labels, maps, seen)
    return seen


def on_pixels(grid: np.ndarray, size_px: tuple[int, ...]) -> np.ndarray:
    """One frame's grid at the frame's own height and width."""
    return grid.repeat(GRID_PX, 0).repeat(GRID_PX, 1)[: size_px[0], : size_px[1]]


def grid_of_labels(labels: np.ndarray) -> np.ndarray:
    """For a segmenter that knows only fragments: what is not close to one is taken as backdrop."""
    rock = labels[:, ::GRID_PX, ::GRID_PX] > 0
    pen = np.ones((3, 3), np.uint8)
    close = np.stack([cv2.morphologyEx(own.view(np.uint8), cv2.MORPH_CLOSE, pen) for own in rock])
    return np.where(rock, FRAGMENT, np.where(close, GAP, BACKDROP)).astype(np.uint8)


@kernel
def _sample(labels: Array, maps: Array, seen: Array) -> None:
    height = seen.shape[1]
    for line in rows(len(seen) * height):
        n, y = line // height, line % height
        for x in columns(seen.shape[2]):
            kind = GAP if maps[n, EDGE, CELLS * y, CELLS * x] > 0.5 else OPEN
            kind = BACKDROP if maps[n, NOT_ROCK, CELLS * y, CELLS * x] > 0.5 else kind
            seen[n, y, x] = FRAGMENT if labels[n, GRID_PX * y, GRID_PX * x] else kind
