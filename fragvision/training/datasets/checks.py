"""Whether labels belong on their photo."""

from collections.abc import Callable

import cv2
import numpy as np

from fragvision.errors import InputError

SIDE_PX = 400
TURNS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mirrored left to right": np.fliplr,
    "mirrored top to bottom": np.flipud,
    "turned by 180 degrees": lambda a: np.rot90(a, 2),
    "turned by 90 degrees": np.rot90,
    "turned by 270 degrees": lambda a: np.rot90(a, 3),
    "mirrored on a diagonal": np.transpose,
    "mirrored on the other diagonal": lambda a: np.rot90(a, 2).T,
}
CLEARLY = 0.12  # in correlation between the photo's edges and the outlines
REMEDY = "labels must lie on the photo as it is displayed, after any EXIF rotation"


def check_fit(rgb: np.ndarray, labels: np.ndarray) -> None:
    """A turn that keeps the size shows as outlines that follow the edges better once turned."""
    height, width = rgb.shape[:2]
    if labels.shape != (height, width):
        sizes = f"{labels.shape[1]}x{labels.shape[0]} px on a photo of {width}x{height}"
        if labels.shape == (width, height):
            raise InputError(f"the labels are turned by 90 degrees, {sizes}; {REMEDY}")
        raise InputError(f"the labels are of another size, {sizes}")
    shrink = min(SIDE_PX / max(height, width), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    small, pen = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT), np.ones((3, 3))
    edges = _detail(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, pen))
    rims = _detail(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, pen) > 0)
    for name, turn in TURNS.items():
        # Corners that are given as fractions of the sides stretch over a photo that was turned.
        if np.sum((cv2.resize(turn(rims), size) - rims) * edges) > CLEARLY:
            raise InputError(f"the labels fit the photo better when {name}; {REMEDY}")


def _detail(plane: np.ndarray) -> np.ndarray:
    values = plane.astype(np.float32)
    detail = values - cv2.blur(values, (11, 11))
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-6))
