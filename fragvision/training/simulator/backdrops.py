"""What a camera sees besides fragments. Each gives an (H, W, 3) float32 reflectance."""

import cv2
import numpy as np

from fragvision.training.simulator.noise import fractal, log_uniform, smooth


def _tint(rng: np.random.Generator, spread: float) -> np.ndarray:
    return np.exp(rng.normal(0, spread, 3)).astype(np.float32)


def belt(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Rubber that runs down the frame, with wear, dirt, specks, skirts and steelwork."""
    tone = np.full(shape, np.log(log_uniform(rng, 0.02, 0.25)), np.float32)
    for width in (1.5, 5, 25):
        tone += rng.uniform(0, 0.35) * smooth(rng, shape, log_uniform(rng, 30, 900), width)
    tone += rng.uniform(0, 0.15) * fractal(rng, shape, 64, 0.3)
    for _ in range(rng.integers(7)):
        left, width = rng.integers(shape[1]), int(log_uniform(rng, 2, shape[1] / 3))
        wander = log_uniform(rng, 0.1, 5) * fractal(rng, (shape[0], 1), 64, 0.7)
        across = np.arange(shape[1]) - left + wander
        grain = smooth(rng, shape, log_uniform(rng, 1, 5), log_uniform(rng, 1, 3))
        band = rng.normal(0, 0.9) + log_uniform(rng, 0.02, 0.7) * grain
        tone += np.where((across > 0) & (across < width), band, 0)
    stains = fractal(rng, shape, log_uniform(rng, 8, 90), 0.6) - rng.uniform(0.8, 4)
    tone += rng.normal(0, 0.8) * np.clip(stains * log_uniform(rng, 1, 6), 0, 1)
    tone += rng.uniform(0, 2) * (smooth(rng, shape, 1.5, 1.5) > rng.uniform(1.8, 3.5))
    if rng.random() < 0.2:  # cleats, splices or rollers
        along = np.arange(shape[0])[:, None] + rng.normal(0, 0.3) * np.abs(
            np.arange(shape[1]) - shape[1] / 2
        )
        tone += rng.normal(0, 0.8) * (along % rng.uniform(40, 400) < rng.uniform(3, 25))
    return np.asarray(np.exp(tone)[..., None] * _tint(rng, 0.15))


def sky(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    blue = np.array([0.2, 0.4, 0.9]) ** rng.uniform(0.1, 1.2)
    haze = np.linspace(0, rng.uniform(0, 0.6), shape[0])[:, None]
    clouds = fractal(rng, shape, 200, 0.9) * rng.uniform(0.2, 1) + rng.normal(-0.3, 0.7)
    cover = np.clip(clouds + haze, 0, 1)[..., None]
    white = 0.8 + 0.1 * fractal(rng, shape, 128, 1.0)[..., None]
    return np.asarray((blue * (1 - cover) + white * cover) * rng.uniform(0.5, 1.2), np.float32)


def machine(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Painted panels, beams, wheels and lettering."""
    paints = [np.array([0.8, 0.5, 0.03]), *(_tint(rng, s) * 0.2 for s in (0.05, 0.9))]
    canvas = np.full((*shape, 3), 40, np.uint8)
    lean = rng.uniform(0, 90)
    for part in range(rng.integers(8, 40)):
        paint = paints[rng.integers(3)] * log_uniform(rng, 0.1, 1.6)
        colour = np.clip(255 * np.sqrt(paint), 0, 255).tolist()
        x, y = (int(rng.integers(side)) for side in shape[::-1])
        length = max(shape) * rng.uniform(0.3, 1) / (1 + part / 8)
        if (kind := rng.random()) < 0.7:
            sides = (length, length * log_uniform(rng, 0.02, 1))
            box = cv2.boxPoints(((x, y), sides, lean + rng.choice([0, 90, 35])))
            cv2.fillConvexPoly(canvas, box.astype(np.int32), colour, cv2.LINE_AA)
        elif kind < 0.9:
            cv2.circle(canvas, (x, y), int(length / 5), colour, int(length / 15) + 1, cv2.LINE_AA)
        else:
            number = str(rng.integers(10_000))
            cv2.putText(canvas, number, (x, y), cv2.FONT_HERSHEY_SIMPLEX, length / 150, colour, 3)
    dirt = np.exp(rng.uniform(0.02, 0.25) * fractal(rng, shape, 100, 0.6))[..., None]
    return np.asarray((canvas / np.float32(255)) ** 2 * dirt)


def fines(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Sand, dust or slurry: grey around 1, to be multiplied by a colour."""
    grain = log_uniform(rng, 1, 3)
    tone = log_uniform(rng, 0.03, 0.4) * smooth(rng, shape, grain, grain)
    tone += rng.uniform(0.02, 0.15) * fractal(rng, shape, 64, 0.3)
    return np.asarray(np.exp(tone)[..., None].repeat(3, axis=2))
