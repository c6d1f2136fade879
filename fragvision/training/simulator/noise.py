"""Random fields for relief, stains and clouds."""

import cv2
import numpy as np


def smooth(
    rng: np.random.Generator, shape: tuple[int, ...], y_px: float, x_px: float
) -> np.ndarray:
    """(H, W) float32 of about unit spread, with features of about y_px by x_px."""
    grid = (int(shape[0] / y_px) + 3, int(shape[1] / x_px) + 3)
    coarse = rng.standard_normal(grid, dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def fractal(
    rng: np.random.Generator, shape: tuple[int, ...], largest_px: float, slope: float
) -> np.ndarray:
    """Octaves from largest_px down to a pixel, each with amplitude (its size / largest)^slope."""
    sizes = largest_px / 2.0 ** np.arange(int(np.log2(largest_px)) + 1)
    octaves = [smooth(rng, shape, s, s) * np.float32((s / largest_px) ** slope) for s in sizes]
    return np.asarray(sum(octaves))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
