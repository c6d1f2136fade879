"""A label image to what a network should predict."""

import cv2
import numpy as np

from fragvision.runtimes import maps
from fragvision.training.labelled import NOT_ROCK, UNJUDGED, is_fragment

JUDGED = maps.COUNT  # one more plane, after the maps: where the labels can be trusted
SMALLEST_DEPTH_PX = 1.3  # a piece with less inside its rim counts as fines
SMALLEST_INSIDE_PX = 24  # and for a detector, one with fewer pixels there
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def _off_rim(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    numbered = labels * is_fragment(labels)
    return numbered, cv2.dilate(numbered, CROSS) == cv2.erode(numbered, CROSS)


def target_instances(labels: np.ndarray) -> np.ndarray:
    """int16 labels from 1 with no gaps, and one for each piece: a crop may mirror a fragment."""
    numbered, off_rim = _off_rim(labels)
    _, pieces = cv2.connectedComponents((off_rim & (numbered > 0)).view(np.uint8), None, 4)
    kept = np.bincount(pieces.ravel()) >= SMALLEST_INSIDE_PX
    kept[0] = False
    inside = (kept.cumsum() * kept).astype(np.int16).take(pieces)
    return np.asarray(cv2.dilate(inside, CROSS) * (numbered > 0))


def target_maps(labels: np.ndarray) -> np.ndarray:
    """(H, W) uint16 labels to (maps.COUNT + 1, H/2, W/2) float32.

    The frame is not an outline: a fragment that it cuts is deepest there.
    """
    numbered, off_rim = _off_rim(labels)
    distance = cv2.distanceTransform(off_rim.view(np.uint8), cv2.DIST_L2, 5)
    distance = np.minimum(distance, 2**maps.SIZE_OCTAVES - 1)

    count, pieces = cv2.connectedComponents((off_rim & (numbered > 0)).view(np.uint8), None, 4)
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, pieces.ravel(), distance.ravel())
    peaks[0] = 0
    peak = cv2.dilate(np.asarray(peaks.take(pieces)), CROSS) * (numbered > 0)
    resolved = peak >= SMALLEST_DEPTH_PX

    def pooled(plane: np.ndarray) -> np.ndarray:
        shrink = 1 / maps.CELL_PX
        return cv2.resize(plane.astype(np.float32), None, None, shrink, shrink, cv2.INTER_AREA)

    planes = {
        maps.FRAGMENT: pooled(resolved),
        maps.EDGE: np.clip(1.25 - pooled(distance) / 1.6, 0, 1),
        maps.DEPTH: pooled(distance * resolved / np.maximum(peak, 1)),
        maps.SIZE: np.log2(1 + peak[:: maps.CELL_PX, :: maps.CELL_PX]) / maps.SIZE_OCTAVES,
        maps.NOT_ROCK: pooled(labels == NOT_ROCK),
        JUDGED: pooled(labels != UNJUDGED),
    }
    return np.stack([planes[i] for i in range(len(planes))])
