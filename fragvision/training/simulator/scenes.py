"""Whole scenes: a pile, a belt, or a view with no fragments in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.settings import Simulated, check_positive
from fragvision.sizing.curve import SizeCurve
from fragvision.training.labelled import NOT_ROCK, Labelled
from fragvision.training.simulator import backdrops, light
from fragvision.training.simulator.noise import fractal, log_uniform
from fragvision.training.simulator.pour import Surface, pour
from fragvision.training.simulator.rocks import draw_sizes, random_shape

SHAPES = 24


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Labelled  # fragment i is the visible part of rock i - 1
    sieve_mm: np.ndarray  # the smallest square opening that each poured rock passes
    volume_mm3: np.ndarray
    mm_per_px: float
    fines_pct: float = 0.0  # the share of the view of rock that fines cover

    @property
    def curve(self) -> SizeCurve:
        """What a sieve would give for all the rocks poured, buried ones too, without the fines."""
        return SizeCurve(self.sieve_mm, self.volume_mm3)


def simulate(
    kind: Simulated,
    *,
    seed: int,
    side_px: int = 512,
    length_px: int | None = None,
    mm_per_px: float = 1.0,
    p50_mm: float | None = None,
    clutter: bool = True,
) -> Scene:
    """A view from straight above, square or `length_px` high. The seed sets the rest.

    Without `clutter` there are no fines, balls or blown-out exposures.
    """
    check_positive(mm_per_px, "the scale", "mm per pixel")
    rng = np.random.default_rng([seed, list(Simulated).index(kind)])
    shape = (length_px or side_px, side_px)
    if kind is Simulated.BARE:
        return Scene(_bare(rng, shape), np.empty(0), np.empty(0), mm_per_px)

    least_px, most_px = side_px / 36, side_px / 4
    median_px = log_uniform(rng, least_px, most_px) if p50_mm is None else p50_mm / mm_per_px
    if not least_px <= median_px <= most_px:
        raise InputError(
            f"a P50 of {p50_mm} mm does not suit this frame and scale: "
            f"give {least_px * mm_per_px:.4g} to {most_px * mm_per_px:.4g} mm"
        )
    if kind is Simulated.PILE:
        layers, lane = rng.uniform(1.6, 2.4), np.array([0.0, side_px])
    else:
        layers = log_uniform(rng, 0.05, 1.2)
        lane = side_px * (rng.uniform(0.4, 0.6) + rng.uniform(0.18, 0.4) * np.array([-1, 1]))
    roundness = rng.uniform(0, 1) ** 2
    shapes = [random_shape(rng, roundness=roundness) for _ in range(SHAPES)]
    volumes = np.array([s.volume for s in shapes])
    sizes_px = draw_sizes(
        rng,
        median=median_px,
        uniformity=rng.uniform(1.2, 3.2),
        smallest=max(median_px * rng.uniform(0.12, 0.35), 6, side_px / 100),
        cubes=0.45 * layers * median_px * shape[0] * np.ptp(lane) / volumes.mean(),
    )
    places = rng.uniform([lane[0], 0], [lane[1], shape[0]], (len(sizes_px), 2))
    floor = np.zeros(shape, np.float32)
    tumble = rng.uniform(0.3, 0.7) if kind is Simulated.PILE else rng.uniform(0.1, 0.4)
    surface = pour(
        rng,
        floor,
        shapes,
        sizes_px,
        places,
        tumble=tumble,
        sink=rng.uniform(0.08, 0.2),
        hop_px=0.6 * median_px,
    )
    photo, fines_pct = render(rng, kind, surface, lane, median_px, clutter=clutter)
    sieve_mm = sizes_px * mm_per_px
    volume_mm3 = np.resize(volumes, len(sieve_mm)) * sieve_mm**3
    return Scene(photo, sieve_mm, volume_mm3, mm_per_px, fines_pct)


def render(
    rng: np.random.Generator,
    kind: Simulated,
    surface: Surface,
    lane: np.ndarray,
    median_px: float,
    *,
    clutter: bool,
) -> tuple[Labelled, float]:
    """The photo, and the percentage of the rock in it that fines cover."""
    shape, colour = surface.rock.shape, light.rock_colour(rng)
    fines = np.zeros(shape, bool)
    if clutter and rng.random() < 0.6:
        fines = _spread_fines(rng, kind, surface, lane, median_px)
    rubber = (surface.rock == 0) & ~fines & (kind is Simulated.BELT)

    reflectance = light.paint_rocks(rng, surface.rock, colour)
    contrast = log_uniform(rng, 0.7, 1.4) if kind is Simulated.PILE else log_uniform(rng, 0.4, 5)
    reflectance[fines] = (backdrops.fines(rng, shape) * colour * contrast)[fines]
    reflectance[rubber] = backdrops.belt(rng, shape)[rubber]
    roughness = np.where(rubber, 0.1, np.where(fines, rng.uniform(0.1, 1), 1)).astype(np.float32)
    radiance = reflectance * light.illuminate(rng, surface, roughness, median_px)[..., None]

    labels = np.where(rubber, NOT_ROCK, surface.rock).astype(np.uint16)
    on_rock = radiance[surface.rock > 0] if surface.rock.any() else radiance
    exposure = (log_uniform(rng, 0.08, 0.5) if clutter else 0.22) / float(on_rock.mean())
    if clutter and kind is Simulated.PILE and rng.random() < 0.3:
        _place_ball(rng, radiance, labels, 1 / exposure)
    fines_pct = 100 * fines.sum() / max((fines | (surface.rock > 0)).sum(), 1)
    return Labelled(light.photograph(rng, radiance, exposure), labels), float(fines_pct)


def _spread_fines(
    rng: np.random.Generator, kind: Simulated, surface: Surface, lane: np.ndarray, median_px: float
) -> np.ndarray:
    """Bury part of the surface: mounds on a pile, a bed along a belt. Gives where."""
    shape = surface.rock.shape
    mounds = fractal(rng, shape, shape[0] / rng.uniform(2, 5), 1.4) * median_px
    if kind is Simulated.PILE:
        level = cv2.stackBlur(surface.height, (4 * int(median_px) + 1,) * 2)
        if rng.random() < 0.5:
            level += 0.4 * mounds
        else:  # heaps, whose round outlines are easily taken for boulders
            tops = rng.uniform(0, shape[0], (rng.integers(1, 5), 2, 1, 1))
            away = np.linalg.norm(np.indices(shape) - tops, axis=1).min(axis=0)
            level += 0.1 * mounds - rng.uniform(0.3, 0.8) * np.hypot(away, shape[0] / 10)
        level += np.quantile(surface.height - level, log_uniform(rng, 0.08, 0.6))
    else:
        inside = np.ptp(lane) / 2 - np.abs(np.arange(shape[1]) - lane.mean())
        inside = inside + rng.uniform(0, 30) + rng.uniform(1, 9) * fractal(rng, shape, 48, 0.6)
        depth = np.mean(surface.height) * rng.uniform(0.3, 1.8) + 0.08 * median_px
        level = np.minimum(inside * 0.4, np.maximum(depth + 0.04 * mounds, 0.1))
    buried = np.asarray(level > surface.height)
    surface.height[buried], surface.rock[buried] = level[buried], 0
    surface.slope[buried] = np.stack(np.gradient(level)[::-1], axis=-1)[buried]
    return buried


def _place_ball(
    rng: np.random.Generator, radiance: np.ndarray, labels: np.ndarray, white: float
) -> None:
    radius = len(labels) * rng.uniform(0.03, 0.13)
    y, x = (np.indices(labels.shape) - rng.uniform(0, len(labels), (2, 1, 1))) / radius
    ball = x**2 + y**2 < 1
    sun = rng.normal(0, 0.4, 2)
    shade = 0.25 + np.maximum(np.sqrt(np.abs(1 - x**2 - y**2)) + sun[0] * x + sun[1] * y, 0)
    colour = rng.permutation([0.7, rng.uniform(0.02, 0.6), 0.02]) * white
    radiance[ball], labels[ball] = shade[ball][:, None] * colour, NOT_ROCK


def _bare(rng: np.random.Generator, shape: tuple[int, int]) -> Labelled:
    choices = [backdrops.belt] * 3 + [backdrops.sky, backdrops.machine] + [backdrops.fines] * 2
    backdrop = choices[rng.integers(len(choices))]
    radiance, label = backdrop(rng, shape), NOT_ROCK
    if backdrop is backdrops.fines:
        radiance, label = radiance * light.rock_colour(rng), 0
    rgb = light.photograph(rng, radiance, log_uniform(rng, 0.6, 3 if label == 0 else 1.5))
    return Labelled(rgb, np.full(shape, label, np.uint16))
