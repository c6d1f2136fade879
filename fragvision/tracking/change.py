"""Whether a scene has changed, and not merely its light or the camera's aim."""

import cv2
import numpy as np

PATCH = 13, 13
ALIKE = 0.6  # the correlation above which a patch shows the same thing as before
FAINT = 2.0  # grey levels: less detail than this is noise, and shows nothing either way


def _detail(thumbnail: np.ndarray) -> np.ndarray:
    grey = cv2.GaussianBlur(thumbnail.astype(np.float32), (3, 3), 0)
    return np.asarray(grey - cv2.blur(grey, (7, 7)))


def fitted(mask: np.ndarray, thumbnail: np.ndarray) -> np.ndarray:
    size = thumbnail.shape[::-1]
    return cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)


def changed_share(before: np.ndarray, after: np.ndarray) -> float:
    """The share of the detail in a thumbnail that is not where it was."""
    return _unlike(_detail(before), _detail(after), np.ones(after.shape, bool))


def new_share(before: np.ndarray, after: np.ndarray, rock: np.ndarray) -> float:
    """The share of the rock, a mask of any size, that was not in view even a little to one side."""
    old, new, rock = _detail(before), _detail(after), fitted(rock, after) > 0
    (x, y), _ = cv2.phaseCorrelate(old * rock, new * rock)
    panned = cv2.warpAffine(old, np.array([[1, 0, x], [0, 1, y]]), old.shape[::-1])
    return min(_unlike(old, new, rock), _unlike(panned, new, rock))


def _unlike(old: np.ndarray, new: np.ndarray, where: np.ndarray) -> float:
    old_power, new_power, both = (cv2.blur(x, PATCH) for x in (old * old, new * new, old * new))
    judged = where & (np.maximum(new_power, old_power) > FAINT**2)
    changed = both <= ALIKE * np.sqrt(np.abs(old_power * new_power))
    return float(changed[judged].mean()) if judged.any() else 0.0
