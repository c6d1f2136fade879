"""A photo with its fragments outlined and tinted by size."""

import cv2
import numpy as np

from fragvision.pipeline import Result

TINT = 0.25
BAND_ROWS = 256  # painted a band at a time, so that a large photo is copied only once


def _colours(position: np.ndarray) -> np.ndarray:
    """RGB from blue at 0 to red at 1."""
    levels = (25 + 215 * np.clip(position, 0, 1)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(levels[None], cv2.COLORMAP_TURBO))[0, :, ::-1]


def overlay(rgb: np.ndarray, result: Result) -> np.ndarray:
    """The photo, with a key to the colours in a strip below it."""
    labels, fragments = result.labels, result.fragments
    if not len(fragments):
        return rgb
    height, width = labels.shape
    smallest, largest = result.curve.percentile(1) / 1.01, fragments.feret_min_mm.max() * 1.01
    position = np.log(fragments.feret_min_mm / smallest) / np.log(largest / smallest)
    palette = np.zeros((fragments.label.max() + 1, 3), np.uint8)
    palette[fragments.label] = _colours(position)

    key = _key(width, smallest, largest)
    picture = np.concatenate([rgb, key])
    line = 1 + max(height, width) // 2500
    for top in range(0, height, BAND_ROWS):
        bottom, above = min(top + BAND_ROWS, height), min(top, line)
        wider = labels[top - above : bottom + line].astype(np.float32)
        pen = cv2.getStructuringElement(cv2.MORPH_CROSS, (2 * line + 1,) * 2)
        rim = cv2.morphologyEx(wider, cv2.MORPH_GRADIENT, pen)[above : above + bottom - top] > 0
        inside, colour = labels[top:bottom] > 0, palette.take(labels[top:bottom], axis=0)
        band = picture[top:bottom]
        cv2.copyTo(cv2.addWeighted(band, 1 - TINT, colour, TINT, 0), inside.view(np.uint8), band)
        cv2.copyTo(colour, (inside & rim).view(np.uint8), band)
    return picture


def _key(width: int, smallest_mm: float, largest_mm: float) -> np.ndarray:
    height = max(width // 28, 16)
    strip = np.full((height, width, 3), 255, np.uint8)
    strip[: height // 3] = _colours(np.linspace(0, 1, width))
    font = cv2.FONT_HERSHEY_SIMPLEX
    scale = cv2.getFontScaleFromHeight(font, height // 3)
    for position in np.linspace(0.1, 0.9, 5):
        size_mm = smallest_mm * (largest_mm / smallest_mm) ** position
        text = f"{size_mm:.0f} mm" if size_mm >= 10 else f"{size_mm:.2g} mm"
        left = int(position * width - cv2.getTextSize(text, font, scale, 1)[0][0] / 2)
        cv2.putText(strip, text, (left, height * 17 // 20), font, scale, (0, 0, 0), 1, cv2.LINE_AA)
    return strip
