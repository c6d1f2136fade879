"""Fragments of one labelled photo laid on another."""

import cv2
import numpy as np

from fragvision.training.labelled import NOT_ROCK, Labelled, is_fragment
from fragvision.training.simulator.noise import fractal, log_uniform

SOLIDITY = 0.92  # a fragment whose outline fills less of its hull is partly hidden


def paste(rng: np.random.Generator, front: Labelled, back: Labelled) -> Labelled:
    """Lift some of the front's fragments onto the back: a scatter, or all on one side of a line.

    This puts real rock on belts and under skies, of which there are few labelled photos.
    """
    side = len(front.labels)
    numbers = front.labels * is_fragment(front.labels)
    chosen = rng.random(int(numbers.max()) + 1) < rng.uniform(0.15, 0.9)
    if heap := rng.random() < 0.5:
        angle, ramp = rng.uniform(0, 2 * np.pi), np.linspace(-1, 1, side)
        across = np.cos(angle) * ramp + np.sin(angle) * ramp[:, None] + rng.uniform(-0.4, 0.6)
        chosen = np.bincount(numbers.ravel(), across.ravel()) > 0
    chosen[0] = False
    lifted = chosen.take(numbers).view(np.uint8)
    if heap:  # the gaps inside a heap come along with it
        gaps = cv2.morphologyEx(lifted, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
        lifted = lifted | (gaps & (numbers == 0))
    return _lay(rng, front, lifted, back, darkening=rng.uniform(0, 0.7))


def lay_boulder(rng: np.random.Generator, quarry: Labelled, back: Labelled) -> Labelled:
    """Lay one whole fragment of the quarry on the back, so large that the frame may cut it.

    Ground that shows between stones can be as smooth as a boulder. This teaches the difference:
    a boulder hides the stones around it, with or without a shadow.
    """
    areas = np.bincount(quarry.labels[is_fragment(quarry.labels)], minlength=1)
    for number in rng.permutation(np.argsort(-areas)[:6]):
        own = (quarry.labels == number).view(np.uint8)
        if number and areas[number] > 900 and not own[[0, -1]].any() | own[:, [0, -1]].any():
            hull = cv2.convexHull(cv2.findNonZero(own))
            if areas[number] > SOLIDITY * cv2.contourArea(hull):
                break
    else:
        return back
    side = len(back.labels)
    centre, radius = cv2.minEnclosingCircle(hull)
    zoom = side * log_uniform(rng, 0.14, 0.62) / radius
    move: np.ndarray = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), zoom)
    move[:, 2] += side * rng.uniform(0.1, 0.9, 2) - centre
    lifted = cv2.warpAffine(cv2.GaussianBlur(255 * own, (5, 5), 0), move, (side, side)) > 150
    rgb = cv2.warpAffine(quarry.rgb, move, (side, side)).astype(np.float32)
    if rng.random() < 0.2:  # a face with no relief at all
        rgb[:] = cv2.mean(quarry.rgb, own)[:3]
    if rng.random() < 0.5:
        rgb *= (np.mean(cv2.mean(back.rgb)[:3]) + 20) / (np.mean(cv2.mean(quarry.rgb, own)[:3]) + 1)
    mottle = fractal(rng, lifted.shape, log_uniform(rng, 8, 64), rng.uniform(0.3, 0.9))
    rgb *= 1 + log_uniform(rng, 0.003, 0.07) * mottle[..., None]
    front = Labelled(np.clip(rgb, 0, 255).astype(np.uint8), lifted.astype(np.uint16))
    return _lay(rng, front, lifted.view(np.uint8), back, darkening=max(rng.uniform(-0.5, 0.7), 0))


def _lay(
    rng: np.random.Generator, front: Labelled, lifted: np.ndarray, back: Labelled, darkening: float
) -> Labelled:
    numbers = front.labels * is_fragment(front.labels)
    cover = lifted.astype(np.float32)
    shadow = np.roll(
        cv2.blur(cover, (int(rng.integers(3, 16)),) * 2), rng.integers(-6, 7, 2), (0, 1)
    )
    shaded = (back.rgb * (1 - darkening * shadow[..., None])).astype(np.uint8)
    alpha = cv2.GaussianBlur(cover, (3, 3), 0.6)
    offset = back.labels.max(initial=0, where=is_fragment(back.labels))
    renumbered = np.where(numbers > 0, 1 + (numbers + int(offset)) % (NOT_ROCK - 1), front.labels)
    return Labelled(
        cv2.blendLinear(front.rgb, shaded, alpha, 1 - alpha),
        np.where(lifted, renumbered, back.labels),
    )
