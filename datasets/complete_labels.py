"""Self-training: add what `accurate` finds and the labels lack. The result is model-labelled.

python datasets/complete_labels.py runs/data
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from fragvision import Analyzer
from fragvision.training.labelled import (
    UNJUDGED,
    Labelled,
    is_fragment,
    list_labelled,
    read_labelled,
    write_labelled,
)

ZOOM = 1.5  # small and faint pieces show better when enlarged
LEAST_SOLIDITY = 0.88


def share_in(labels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Of each label's pixels."""
    return np.bincount(labels.ravel(), mask.ravel()) / np.maximum(np.bincount(labels.ravel()), 1)


def complete(analyzer: Analyzer, sample: Labelled) -> np.ndarray:
    labels = sample.labels.astype(np.int32)
    large = cv2.resize(sample.rgb, None, None, ZOOM, ZOOM, cv2.INTER_CUBIC)
    found = analyzer.analyze(large, mm_per_px=1).labels
    found = cv2.resize(found, labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    # A large label with hardly any rock in it is most often a patch of fines.
    doubted = (share_in(labels, found > 0) < 0.3) & (np.bincount(labels.ravel()) > 4000)
    missing = share_in(found, labels == 0) > 0.85
    missing[0] = False
    for number in np.flatnonzero(missing):
        points = cv2.findNonZero((found == number).view(np.uint8))
        hull_px = cv2.contourArea(cv2.convexHull(points))
        missing[number] = 40 < len(points) < 4000 and len(points) > LEAST_SOLIDITY * hull_px
    numbers = labels[is_fragment(labels)].max() + missing.cumsum()
    completed = np.where(missing[found] & (labels == 0), numbers[found], labels)
    return np.where(doubted[labels] & is_fragment(labels), UNJUDGED, completed).astype(np.uint16)


if __name__ == "__main__":
    model, data = Analyzer(), Path(sys.argv[1])
    for name in ("muckpile", "gravel"):
        (data / f"{name}-completed").mkdir(exist_ok=True)
        for photo in list_labelled(data / name):
            own = read_labelled(photo)
            write_labelled(
                Labelled(own.rgb, complete(model, own)), data / f"{name}-completed" / photo.name
            )
