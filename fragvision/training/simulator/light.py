"""Colour and light a poured surface, and photograph it."""

import cv2
import numpy as np
from numba import njit

from fragvision.training.simulator.noise import fractal, log_uniform, smooth
from fragvision.training.simulator.pour import Surface


def rock_colour(rng: np.random.Generator) -> np.ndarray:
    """Reflectance from grey to rust."""
    warmth = abs(rng.normal(0, 0.25)) - 0.05
    tint = np.exp(warmth * np.array([1, 0, -1.3]) + rng.normal(0, 0.02, 3))
    return np.asarray(log_uniform(rng, 0.12, 0.45) * tint, np.float32)


def _on_each_rock(rng: np.random.Generator, field: np.ndarray, rock: np.ndarray) -> np.ndarray:
    """Give each rock its own part of a field, so that no pattern runs across an outline."""
    shift = rng.integers(1000, size=(2, rock.max() + 1))
    rows, columns = np.indices(rock.shape) + shift[:, rock]
    mirrored = [
        np.abs(i % (2 * n - 2) - n + 1) for i, n in zip((rows, columns), rock.shape, strict=True)
    ]
    return np.asarray(field[mirrored[0], mirrored[1]])


def paint_rocks(rng: np.random.Generator, rock: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """(H, W, 3) reflectance, with a shade, grain, bedding and stains for each rock."""
    count = rock.max() + 1
    shade = rng.normal(0, rng.uniform(0.03, 0.35), (count, 1))
    hue = rng.normal(0, log_uniform(rng, 0.01, 0.15), (count, 1)) * [1, 0, -1]
    grain = fractal(rng, rock.shape, log_uniform(rng, 8, 64), rng.uniform(0.1, 0.7))
    bedding = smooth(rng, rock.shape, 80, log_uniform(rng, 2, 10))
    stains = np.clip(4 * (fractal(rng, rock.shape, 48, 0.7) - rng.uniform(0.7, 3)), 0, 1)
    pattern = rng.uniform(0.03, 0.15) * grain + log_uniform(rng, 0.01, 0.15) * bedding
    pattern += rng.normal(0, 0.4) * stains
    tone = (shade + hue)[rock] + _on_each_rock(rng, pattern, rock)[..., None]
    return np.asarray(colour * np.exp(tone), np.float32)


@njit(cache=True, fastmath=True)
def _sunlit(height: np.ndarray, dx: float, dy: float, rise: float, softness: float) -> np.ndarray:
    """From 0 in cast shadow to 1 in full sun, by marching towards the sun."""
    rows, columns = height.shape
    lit, peak = np.ones(height.shape, np.float32), height.max()
    for row in range(rows):
        for column in range(columns):
            step, clearance = 1.5, 1.0
            while clearance > 0 and height[row, column] + step * rise < peak:
                y, x = int(row + 0.5 + dy * step) % rows, int(column + 0.5 + dx * step) % columns
                gap = height[row, column] + 1 + step * rise - height[y, x]
                clearance = min(clearance, 0.5 + gap / (step * softness))
                step = step * 1.08 + 1
            lit[row, column] = max(clearance, 0)
    return lit


def illuminate(
    rng: np.random.Generator, surface: Surface, roughness: np.ndarray, median_px: float
) -> np.ndarray:
    """(H, W) irradiance from a sun or lamp with cast shadows, and from an occluded sky."""
    relief = fractal(rng, surface.rock.shape, 32, rng.uniform(0.6, 1.1))
    relief *= rng.uniform(0.3, 1.2) / np.std(np.gradient(relief)) / 3
    bumps = [_on_each_rock(rng, g, surface.rock) for g in np.gradient(relief)[::-1]]
    slope = np.clip(surface.slope, -4, 4) + np.stack(bumps, axis=-1) * roughness[..., None]
    slope = cv2.GaussianBlur(slope, (0, 0), rng.uniform(0.4, 1.2))
    upward = 1 / np.sqrt(1 + (slope**2).sum(axis=2))

    bearing, elevation = rng.uniform(0, 2 * np.pi), rng.uniform(0.55, 1.5)
    toward = np.array([np.cos(bearing), np.sin(bearing)], np.float32)
    facing = np.maximum((np.sin(elevation) - np.cos(elevation) * slope @ toward) * upward, 0)
    lit = _sunlit(surface.height, *toward, np.tan(elevation), log_uniform(rng, 0.05, 1.5))

    hollow = np.zeros_like(upward)
    for radius in (0.06 * median_px, 0.2 * median_px, 0.6 * median_px):
        around = cv2.stackBlur(surface.height, (2 * int(radius) + 3,) * 2)
        hollow += np.clip((around - surface.height) / (radius + 1), 0, 2)
    skylight = np.exp(-rng.uniform(0.3, 0.9) * hollow) * (0.4 + 0.6 * upward)
    sun = rng.uniform(0, 0.9)
    return np.asarray(sun * facing * lit + (1 - sun) * skylight, np.float32)


def photograph(rng: np.random.Generator, radiance: np.ndarray, exposure: float) -> np.ndarray:
    """Linear radiance to uint8, through a soft lens and a noisy sensor."""
    focused = cv2.GaussianBlur(radiance, (0, 0), rng.uniform(0.4, 0.9))
    encoded = 255 * np.clip(focused * exposure, 0, 1) ** (1 / 2.2)
    encoded += rng.normal(0, rng.uniform(0.5, 3), (*radiance.shape[:2], 1))
    return np.asarray(np.clip(encoded, 0, 255), np.uint8)
