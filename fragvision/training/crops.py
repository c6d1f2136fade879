"""An endless, seeded supply of augmented training crops."""

from pathlib import Path

import albumentations as alb
import cv2
import numpy as np
from torch.utils.data import Dataset

from fragvision.settings import Family
from fragvision.training.collage import lay_boulder, paste
from fragvision.training.labelled import (
    UNJUDGED,
    Labelled,
    is_fragment,
    list_labelled,
    read_labelled,
)
from fragvision.training.recipe import Recipe
from fragvision.training.simulator.noise import log_uniform, smooth
from fragvision.training.targets import target_instances, target_maps


class Crops(Dataset[tuple[np.ndarray, np.ndarray]]):
    """Crop i depends only on i and the seed, so a resumed run sees what an unbroken one would."""

    def __init__(self, recipe: Recipe, data: Path) -> None:
        self.recipe = recipe
        self.photos = [
            [_with_halves(read_labelled(photo)) for photo in list_labelled(data / source.folder)]
            for source in recipe.sources
        ]
        self.camera = alb.Compose(
            [
                alb.HueSaturationValue(8, 25, 0, p=0.25),
                alb.ChannelShuffle(p=0.04),
                alb.ToGray(p=0.2),
                alb.OneOf([alb.GaussianBlur(sigma_limit=(0.4, 1.4)), alb.MotionBlur(5)], p=0.12),
                alb.Sharpen(alpha=(0.1, 0.4), lightness=(0.9, 1.1), p=0.15),
                alb.ImageCompression(quality_range=(35, 90), p=0.1),
            ]
        )

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([self.recipe.seed, index])
        sources = self.recipe.sources
        source = _pick(rng, [s.share for s in sources])
        crop = self._crop(rng, source)
        harsh = sources[source].harsh > 0 and rng.random() < sources[source].harsh
        if rng.random() < sources[source].paste:
            back = self._crop(rng, _pick(rng, [s.backdrop for s in sources]))
            if harsh:  # wet fines and rubber can be far brighter or darker than the rock on them
                gain = log_uniform(rng, 0.6, 3)
                back = Labelled(cv2.convertScaleAbs(back.rgb, alpha=gain), back.labels)
            crop = paste(rng, crop, back)
        if sources[source].boulder > 0 and rng.random() < sources[source].boulder:
            quarry = self.photos[_pick(rng, [s.share for s in sources])]
            levels, labels = quarry[rng.integers(len(quarry))]
            for _ in range(rng.integers(1, 4)):  # boulders of one shade that touch are hardest
                crop = lay_boulder(rng, Labelled(levels[0], labels), crop)
        if harsh:
            crop = Labelled(harshen(rng, crop), crop.labels)
        self.camera.set_random_seed(int(rng.integers(2**31)))
        rgb = self.camera(image=relight(rng, crop.rgb))["image"]
        if self.recipe.architecture.family == Family.UNET:
            return rgb, target_maps(crop.labels)
        # A detector cannot be told to ignore a place, so it is shown nothing there.
        rgb[crop.labels == UNJUDGED] = rgb.mean(axis=(0, 1))
        return rgb, target_instances(crop.labels)

    def _crop(self, rng: np.random.Generator, source: int) -> Labelled:
        levels, labels = self.photos[source][rng.integers(len(self.photos[source]))]
        zoom, side = log_uniform(rng, *self.recipe.sources[source].zoom), self.recipe.crop_px
        angle = np.pi / 2 * (rng.integers(4) + (rng.random() if rng.random() < 0.5 else 0))
        stretch = np.exp(rng.normal(0, 0.1) * np.array([1, -1])) * [rng.choice([-1, 1]), 1]
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = turn * stretch / zoom
        extent = np.array(labels.shape[::-1])
        slack = np.maximum(extent - 0.8 * side / zoom, 0.2 * extent)
        origin = extent / 2 + rng.uniform(-0.5, 0.5, 2) * slack - linear.sum(axis=1) * side / 2

        def warp(image: np.ndarray, level: int, method: int) -> np.ndarray:
            to_source = np.column_stack([linear, origin + 0.5]) / 2**level - [0, 0, 0.5]
            flags = method | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(image, to_source, (side, side), None, flags, cv2.BORDER_REFLECT)

        level = int(np.clip(np.log2(1.15 / zoom), 0, len(levels) - 1))
        rgb = warp(levels[level], level, cv2.INTER_LINEAR)
        return Labelled(rgb, warp(labels, 0, cv2.INTER_NEAREST))


def _pick(rng: np.random.Generator, weights: list[float]) -> int:
    return int(rng.choice(len(weights), p=np.array(weights) / sum(weights)))


def _with_halves(sample: Labelled) -> tuple[list[np.ndarray], np.ndarray]:
    """The photo at 1, 1/2 and 1/4 of its size, so that a zoomed-out crop is free of aliasing."""
    halves = [cv2.resize(sample.rgb, None, None, f, f, cv2.INTER_AREA) for f in (0.5, 0.25)]
    return [sample.rgb, *halves], sample.labels


def relight(rng: np.random.Generator, rgb: np.ndarray) -> np.ndarray:
    """Exposure from night to blown out, white balance, gamma, dust haze, shade and sensor noise."""
    if rng.random() < 0.2:
        shade = np.clip(smooth(rng, rgb.shape, 160, 160) * log_uniform(rng, 0.5, 20), 0, 1)
        rgb = (rgb * (1 - rng.uniform(0.2, 0.6) * shade[..., None])).astype(np.uint8)
    harsh = 2.2 if rng.random() < 0.25 else 1.0
    gain = np.exp(rng.normal(0, 0.18 * harsh) + rng.normal(0, 0.04 * harsh, 3))
    curve = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.15 * harsh))
    haze = rng.normal(0, 0.09 * harsh)
    table = np.clip(255 * (curve * gain * (1 - haze) + 0.55 * haze), 0, 255).astype(np.uint8)
    rgb = cv2.LUT(rgb, table[None])
    if rng.random() < 0.15:
        noise = rng.standard_normal((*rgb.shape[:2], 1), np.float32) * rng.uniform(2, 10)
        rgb = np.clip(rgb + noise, 0, 255).astype(np.uint8)
    return rgb


def harshen(rng: np.random.Generator, crop: Labelled) -> np.ndarray:
    """Mostly grey, with crisp grain, glints on the rock, and contrast that clips at both ends."""
    image: np.ndarray = crop.rgb.astype(np.float32)
    if rng.random() < 0.7:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None]
    detail = image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 3)).reshape(image.shape)
    grain = smooth(rng, image.shape, *[rng.uniform(1, 2.5)] * 2) * is_fragment(crop.labels)
    image = (image + rng.uniform(0, 2) * detail) * (1 + rng.uniform(0, 0.14) * grain[..., None])
    black, white = np.percentile(image[::8, ::8], [rng.uniform(0, 4), rng.uniform(70, 100)])
    black = min(black * rng.uniform(0.3, 1), white - 60)
    stretched = np.clip((image - black) * 255 / (white - black), 0, 255).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(stretched, crop.rgb.shape))
