"""Conveyors as plant cameras see them: along their length, among dusty steelwork."""

import cv2
import numpy as np

from fragvision.training.labelled import NOT_ROCK, Labelled
from fragvision.training.simulator import backdrops, light
from fragvision.training.simulator.noise import fractal, log_uniform, smooth

BELT_PX = 1536, 640  # the length and width of the belt, before it is put in perspective


def steelwork(rng: np.random.Generator, side_px: int) -> Labelled:
    """Floors, housings, beams, pipes and rollers, under dust of a rock's own colour."""
    shape, dust = (side_px, side_px), light.rock_colour(rng)
    paint = dust * np.exp(rng.normal(0, 0.6, 3)) if rng.random() < 0.4 else dust
    canvas = (np.exp(0.5 * smooth(rng, shape, 400, 400))[..., None] * dust * 0.5).astype("f4")
    bearings = rng.normal(0, 0.15) + np.array([0, np.pi / 2, *rng.uniform(0, np.pi, 2)])
    for part in range(rng.integers(10, 110)):
        length = side_px * rng.uniform(0.2, 0.9) / (1 + part / 16)
        colour = (paint if rng.random() < 0.3 else dust) * log_uniform(rng, 0.15, 3.5)
        size = length, max(length * log_uniform(rng, 0.03, 0.9), 3)
        _part(rng, canvas, rng.uniform(0, side_px, 2), size, rng.choice(bearings), colour)
    canvas *= np.exp(rng.uniform(0.02, 0.2) * fractal(rng, shape, 100, 0.6))[..., None]
    rgb = light.photograph(rng, canvas, log_uniform(rng, 0.05, 0.3) / float(canvas.mean()))
    return Labelled(rgb, np.full(shape, NOT_ROCK, np.uint16))


def _part(
    rng: np.random.Generator,
    canvas: np.ndarray,
    centre: np.ndarray,
    size: tuple[float, float],
    bearing: float,
    colour: np.ndarray,
) -> None:
    """Paint a cylinder, a ribbed panel or a beam with flat faces, and its shadow."""
    reach = np.hypot(*size) / 2 + 30
    (left, top), (right, bottom) = np.clip([centre - reach, centre + reach], 0, len(canvas))
    patch = canvas[int(top) : int(bottom), int(left) : int(right)]
    y, x = np.indices(patch.shape[:2], np.float32)
    x, y = x + left - centre[0], y + top - centre[1]
    skew = bearing + rng.normal(0, 0.2)
    along = 2 * (x * np.cos(skew) + y * np.sin(skew)) / size[0]
    across = 2 * (y * np.cos(bearing) - x * np.sin(bearing)) / size[1]
    across /= np.maximum(1 + rng.normal(0, 0.12) * along, 0.3)
    if (kind := rng.random()) < 0.35:
        bulge = np.sqrt(np.maximum(1 - across**2, 0))
        end = rng.uniform(0, 0.5) * size[1] / size[0] * bulge
        inside = (np.abs(across) < 1) & (np.abs(along) < 1 + end)
        shine = np.exp(-(((across - rng.uniform(-0.6, 0.6)) / rng.uniform(0.15, 0.7)) ** 2))
        shade = np.where(along > 1 - end, rng.uniform(0.2, 1.5), 0.4 * bulge + shine + 0.1)
    else:
        inside = (np.abs(across) < 1) & (np.abs(along) < 1)
        faces = np.exp(rng.normal(0, 0.5, 4))
        shade = faces[np.searchsorted(np.sort(rng.uniform(-1.5, 1.5, 3)), across)]
        shade = shade * np.exp(rng.normal(0, 0.25) * along)
        if kind > 0.75:
            ribs = (along * rng.uniform(2, 9) % 1 < 0.15) & (across > rng.uniform(-1.5, 0.6))
            shade = shade * np.where(ribs, log_uniform(rng, 0.2, 1.6), 1)
    cover = cv2.GaussianBlur(inside.astype(np.float32), (3, 3), 0.6)
    shadow = np.roll(
        cv2.blur(cover, (int(rng.integers(3, 24)),) * 2), rng.integers(9, size=2), (0, 1)
    )
    patch *= 1 - rng.uniform(0, 0.8) * shadow[..., None]
    patch += cover[..., None] * (shade[..., None] * colour - patch)


def conveyor(rng: np.random.Generator, load: Labelled | None, side_px: int) -> Labelled:
    """A troughed belt that is bare, or carries a bed cut from this photo of rock."""
    belt, plant = _from_above(rng, load), steelwork(rng, side_px)
    near, length = rng.uniform(0.18, 0.55), rng.uniform(0.55, 1.3)
    far, lean = near * rng.uniform(0.25, 1), rng.normal(0, 0.08)
    seen = np.array([[lean - far, -length], [lean + far, -length], [near, 0], [-near, 0]])
    seen = side_px * (seen + np.array([rng.uniform(0.4, 0.6), 1.0]))
    flat = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * BELT_PX[::-1]
    view = cv2.getPerspectiveTransform(flat.astype("f4"), 2 * seen.astype("f4"))
    large = cv2.warpPerspective(belt.rgb, view, (2 * side_px,) * 2, borderMode=cv2.BORDER_REPLICATE)
    rgb = cv2.resize(large, (side_px, side_px), interpolation=cv2.INTER_AREA)
    view = np.diag([0.5, 0.5, 1]) @ view
    labels, on_belt = (
        cv2.warpPerspective(plane, view, (side_px, side_px), flags=cv2.INTER_NEAREST)
        for plane in (belt.labels, np.ones(BELT_PX, np.uint8))
    )
    cover = cv2.GaussianBlur(on_belt.astype(np.float32), (3, 3), 0.7)
    shadow = 1 - rng.uniform(0, 0.85) * np.minimum(2 * cv2.blur(cover, (15, 15)), 1)
    behind = (plant.rgb * shadow[..., None]).astype(np.uint8)
    rgb = cv2.blendLinear(rgb, behind, cover, 1 - cover)
    return Labelled(rgb, np.where(on_belt, labels, plant.labels))


def _from_above(rng: np.random.Generator, load: Labelled | None) -> Labelled:
    across = np.linspace(-1, 1, BELT_PX[1], dtype=np.float32)
    rubber = backdrops.belt(rng, BELT_PX)
    rubber = (rubber / rubber.mean()) ** log_uniform(rng, 0.08, 1) * light.rock_colour(rng)
    wings = np.clip((np.abs(across) - rng.uniform(0.3, 0.8)) * log_uniform(rng, 1.5, 12), 0, 1)
    trough = np.exp(wings * (rng.normal(-0.3, 0.4) + rng.normal(0, 0.4) * np.sign(across)))
    rubber *= (trough * np.exp(rng.uniform(0, 0.3) * smooth(rng, BELT_PX, 900, 400)))[..., None]
    rgb = light.photograph(rng, rubber, log_uniform(rng, 0.03, 0.5) / float(rubber.mean()))
    labels = np.full(BELT_PX, NOT_ROCK, np.uint16)
    if load is not None:
        bed = _tiled(load, log_uniform(rng, 0.1, 0.9))
        width = rng.uniform(0.3, 0.95) + log_uniform(rng, 0.02, 0.3) * smooth(
            rng, BELT_PX, 500, 900
        )
        rim = np.minimum(width, 0.95) - np.abs(across) + 0.015 * fractal(rng, BELT_PX, 24, 0.3)
        # A fragment goes with its centre, so that none is cut along the side of the bed.
        whole = np.bincount(bed.labels.ravel(), rim.ravel()) > 0
        loaded = np.where(bed.labels > 0, whole[bed.labels], rim > 0)
        cover = cv2.GaussianBlur(loaded.astype(np.float32), (3, 3), 0.7)
        contrast, mean = log_uniform(rng, 0.5, 1.6), bed.rgb.mean(axis=(0, 1))
        tint = log_uniform(rng, 70, 180) * np.exp(rng.normal(0, 0.04, 3))
        stones = (bed.rgb - mean) * contrast + (tint if rng.random() < 0.6 else mean)
        rgb = cv2.blendLinear(np.clip(stones, 0, 255).astype(np.uint8), rgb, cover, 1 - cover)
        labels[loaded] = bed.labels[loaded]
    return Labelled(cv2.blur(rgb, (1, 2 * int(log_uniform(rng, 0.3, 5)) + 1)), labels)


def _tiled(load: Labelled, zoom: float) -> Labelled:
    """The photo, shrunk and mirrored until it covers the belt. Each copy has labels of its own."""
    rgb = cv2.resize(load.rgb, None, None, zoom, zoom, cv2.INTER_AREA)
    labels = cv2.resize(load.labels, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    more = [(0, max(want - have, 0)) for want, have in zip(BELT_PX, labels.shape, strict=True)]
    y, x = np.indices(BELT_PX)
    copy = y // labels.shape[0] * 31 + x // labels.shape[1]
    rgb = np.pad(rgb, [*more, (0, 0)], "symmetric")[: BELT_PX[0], : BELT_PX[1]]
    labels = np.pad(labels, more, "symmetric")[: BELT_PX[0], : BELT_PX[1]]
    numbers = 1 + (labels + copy * 1009) % (NOT_ROCK - 1)
    return Labelled(rgb, np.where((labels > 0) & (labels < NOT_ROCK), numbers, labels).astype("u2"))
