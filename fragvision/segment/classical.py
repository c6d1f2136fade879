"""The classical marker watershed: edges from shading, markers far from them, and no weights."""

import cv2
import numpy as np

from fragvision.devices import Device
from fragvision.devices.cpu import CPU
from fragvision.runtimes import maps
from fragvision.runtimes.bundle import Thresholds
from fragvision.segment.grid import grid_of_labels
from fragvision.segment.outlines import Outlines, outline
from fragvision.segment.segmenter import Lap, Provenance, Segmenter
from fragvision.settings import Precision

SMOOTH, CREVICE, SHADE = 1.2, 7, 61  # in cells
FAINTEST, DARK, BELT = 0.035, 0.7, 1.15  # in the logarithm of brightness
OVER_USUAL, CREVICE_WEIGHT = 1.3, 0.9  # an edge is this many times as strong as its surroundings
THRESHOLDS = Thresholds(merge_wall=0.5, merge_caution=0.05, confidence=0.5, smallest_px=30)


class ClassicalSegmenter(Segmenter):
    device: Device = CPU
    provenance = Provenance("classical", "", "opencv", CPU.name, Precision.FP32)

    def __call__(self, frames: np.ndarray, lap: Lap) -> Outlines:
        lap("prepare")
        planes = np.stack([_maps(rgb) for rgb in frames])
        lap("network")
        found = outline(CPU, planes, frames.shape[1:3], THRESHOLDS)
        lap("post-process")
        return Outlines(found.labels, found.counts, grid_of_labels(found.labels))


def _maps(rgb: np.ndarray) -> np.ndarray:
    """What a network would predict, from steps in brightness and from dark crevices."""
    cells = tuple(-(-side // maps.CELL_PX) for side in rgb.shape[1::-1])
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cells, interpolation=cv2.INTER_AREA)
    light = np.log(cv2.medianBlur(grey, 3) + np.float32(12))
    smooth = cv2.GaussianBlur(light, (0, 0), SMOOTH)
    step = cv2.magnitude(*(cv2.Sobel(smooth, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1))))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (CREVICE, CREVICE))
    crevice = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, disc)
    strength = cv2.magnitude(step, CREVICE_WEIGHT * crevice)
    usual = cv2.blur(strength, (SHADE, SHADE))
    edge = np.minimum(strength / (FAINTEST + OVER_USUAL * usual) / 2, 1)

    rock = light > np.log(cv2.blur(grey, (SHADE, SHADE)) + np.float32(12)) - DARK
    lit = (cv2.dilate(light, disc) * strength**2).sum() / ((strength**2).sum() + 1e-9)
    rock &= light > lit - BELT  # far darker than the bright side of most edges
    room = cv2.distanceTransform((rock & (edge < 0.5)).view(np.uint8), cv2.DIST_L2, 3)
    rock &= usual > FAINTEST / 10  # a blank has no fragments
    room = cv2.GaussianBlur(np.minimum(room, 500), (0, 0), 1)
    planes = np.zeros((maps.COUNT, *grey.shape), np.float32)
    planes[maps.FRAGMENT], planes[maps.EDGE] = rock, edge
    planes[maps.DEPTH] = room / (cv2.dilate(room, np.ones((15, 15), np.uint8)) + 0.5)
    return planes
