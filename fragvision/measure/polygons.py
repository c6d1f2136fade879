"""Between label images and polygons, whose corners are measured from the frame's top left edge."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

FINENESS = 4  # points across a pixel, at which a polygon's cover is taken


def trace(
    labels: np.ndarray, numbers: Sequence[int], tolerance_px: float
) -> Iterator[list[np.ndarray]]:
    """For each number, the (N, 2) outer ring of each of its pieces, the largest first."""
    from scipy.ndimage import find_objects

    boxes = find_objects(labels)
    for number in numbers:
        rows, columns = box = boxes[number - 1]
        # The corners that touch its pixels, as a mask, are outlined along the pixels' edges.
        doubled = cv2.resize((labels[box] == number).view(np.uint8), None, None, 2, 2, 0)
        padded = cv2.copyMakeBorder(doubled, 0, 1, 0, 1, cv2.BORDER_CONSTANT)
        corners = cv2.dilate(padded, np.ones((2, 2), np.uint8))
        rings, _ = cv2.findContours(corners, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        simple = []
        for ring in sorted(rings, key=cv2.contourArea, reverse=True):
            fewer = cv2.approxPolyDP(ring, 2 * tolerance_px, closed=True)
            simple.append(
                (fewer if len(fewer) > 3 else ring)[:, 0] / 2 + (columns.start, rows.start)
            )
        yield simple


def fill(labels: np.ndarray, ring: np.ndarray, number: int) -> None:
    """Give the number to the pixels that are mostly inside the ring."""
    size = np.array(labels.shape[::-1])
    low = np.clip(np.floor(ring.min(axis=0)), 0, size).astype(int)
    high = np.clip(np.ceil(ring.max(axis=0)), 0, size).astype(int)
    if len(ring) >= 3 and (high > low).all():
        fine = np.zeros((high - low)[::-1] * FINENESS, np.uint8)
        corners = ((ring - low) * FINENESS - 0.5) * 16
        cv2.fillPoly(fine, [corners.round().astype(np.int32)], 255, shift=4)
        cover = cv2.resize(fine, high - low, interpolation=cv2.INTER_AREA)
        labels[low[1] : high[1], low[0] : high[0]][cover > 165] = number  # it draws its rim too
