"""Take ignored pixels and scale objects out of a label image."""

import math

import cv2
import numpy as np

from fragvision.devices import Array, Device
from fragvision.devices.kernels import add, items, kernel
from fragvision.scale.perspective import Point

LEAST_LEFT = 0.25  # of a fragment; less is a sliver, such as the rim of an outlined ball
PROBES = 101
SLENDER = 1.6  # length along a span over mean width; a round stone has 1.3
HIDDEN = 2  # a pixel beside a hidden one is 1, and any other 0
REACH = np.ones((7, 7), np.uint8)  # an outline stops a little short of where the picture ends


def clip(
    device: Device, labels: Array, count: int, ignored: np.ndarray, span: tuple[Point, Point] | None
) -> np.ndarray:
    """Clear the ignored pixels of (H, W) labels, and the object that lies along `span`.

    Gives whether each label is cut: it lost pixels, or borders on ignored ones.
    """
    places = cv2.dilate(ignored.view(np.uint8), REACH) + ignored
    flat, place = labels.reshape(-1), device.upload(places.reshape(-1))
    tally = device.full((count + 1, 3), 0, "int64")
    device.launch(_tally, flat.shape, flat, place, tally)
    free, beside, lost = device.download(tally).T
    areas_px = free + beside + lost
    kept = free + beside >= LEAST_LEFT * areas_px
    if span:
        kept[_spanned(device, labels, span, areas_px)] = False
    device.launch(_clear, flat.shape, flat, place, device.upload(kept))
    return np.asarray(beside + lost > 0)


def _spanned(
    device: Device, labels: Array, span: tuple[Point, Point], areas_px: np.ndarray
) -> np.ndarray:
    """Labels under most of the span, or slender along it, and under neither extension of it."""
    along = np.array([-0.2, 1.2, *np.linspace(0, 1, PROBES)])[:, None]
    points = np.array(span[0]) * (1 - along) + np.array(span[1]) * along
    x, y = np.clip(points.round(), 0, np.array(labels.shape[::-1]) - 1).astype(np.int64).T
    under = device.download(labels[device.upload(y), device.upload(x)])
    values, counts = np.unique(under[2:], return_counts=True)
    shares = counts / PROBES
    slender = (shares * math.dist(*span)) ** 2 > SLENDER * areas_px[values]
    return np.setdiff1d(values[(shares > 0.65) | (slender & (shares > 0.1))], under[:2])


@kernel
def _tally(labels: Array, place: Array, tally: Array) -> None:
    for i in items(len(labels)):
        if labels[i]:
            add(tally[labels[i]], place[i], 1)


@kernel
def _clear(labels: Array, place: Array, kept: Array) -> None:
    for i in items(len(labels)):
        labels[i] = 0 if (place[i] == HIDDEN) | (kept[labels[i]] == 0) else labels[i]
