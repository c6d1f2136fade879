"""Find scale balls: patches of a colour that the rock lacks, whose rim follows a circle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.scale.circles import Circle, best_circle, sharpen
from fragvision.scale.perspective import Ball

SEARCH_PX = 1200  # patches are sought in a copy of this size, and each is then fitted close up
CLOSE_UP_PX = 160
HUES = 12
STANDS_OUT = 0.06, 0.11, 0.2, 0.35  # distances in chromaticity from the rock's colour
LEAST_SATURATION = 0.42
LEAST_RADIUS_PX = 9
USUAL_RIM, LEAST_RIM = 0.4, 0.3
VIVID = 0.35, 0.5  # no rock stands out this far, so from here less of a rim will do
MOST_BALLS = 4
# From RGB over its sum to a plane in which grey is 0, and pure red is 0.82 away.
TO_PLANE = np.array([[2, -1, -1], [0, 3**0.5, -(3**0.5)]], np.float32) / 6**0.5


@dataclass(frozen=True)
class _Find:
    ball: Ball
    rim: float  # the share of its circle that the patch's outline follows
    tint: complex  # its chromaticity less the rock's


def find_balls(rgb: np.ndarray) -> list[Ball]:
    """From the top down. A second ball must look like the first, or be whole and as vivid."""
    shrink = max(-(-max(rgb.shape) // SEARCH_PX), 1)
    if min(rgb.shape[:2]) < 2 * LEAST_RADIUS_PX * shrink:
        return []
    small = cv2.resize(rgb, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA)
    colours = _chromaticity(small)
    rock = complex(np.median(colours.real[::5, ::5]), np.median(colours.imag[::5, ::5]))
    finds: list[_Find] = []
    for box, tint in _patches(small, colours - rock):
        x, y = shrink * (box[:2] + box[2:] / 2)
        known = any(f.rim > 0.8 and _covers(f.ball, x, y) for f in finds)
        if not known and (find := _examine(rgb, box * shrink, rock, tint)):
            finds.append(find)

    kept: list[_Find] = []
    for find in sorted(finds, key=lambda f: -f.rim * abs(f.tint) ** 0.5 * f.ball.radius_px**0.25):
        if not any(_covers(k.ball, find.ball.x_px, find.ball.y_px) for k in kept) and (
            not kept or _fellows(kept[0], find)
        ):
            kept.append(find)
    if len(kept) > MOST_BALLS:
        raise InputError(f"{len(kept)} things look like balls. Give --line across one instead")
    return sorted((find.ball for find in kept), key=lambda ball: ball.y_px)


def _covers(ball: Ball, x: float, y: float) -> bool:
    return math.hypot(x - ball.x_px, y - ball.y_px) < ball.radius_px


def _fellows(first: _Find, other: _Find) -> bool:
    alike = abs(other.tint - first.tint) < 0.5 * abs(first.tint)
    convincing = other.rim > 0.75 and abs(other.tint) > min(0.7 * abs(first.tint), 0.25)
    return (alike or convincing) and 0.25 < other.ball.radius_px / first.ball.radius_px < 4


def _without_seams(mask: np.ndarray, width_px: int) -> np.ndarray:
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((width_px, width_px), np.uint8))


def _chromaticity(rgb: np.ndarray) -> np.ndarray:
    """(H, W) complex. Shading leaves it alone, except that near black it fades to grey."""
    values = rgb.astype(np.float32)
    total = cv2.transform(values, np.array([[1, 1, 1, 30]], np.float32))
    return np.asarray(cv2.transform(values, TO_PLANE).view(np.complex64)[..., 0] / total)


def _patches(rgb: np.ndarray, tints: np.ndarray) -> Iterator[tuple[np.ndarray, complex]]:
    """The box (x, y, width, height) and tint of each compact patch of one strong hue."""
    saturated = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 1] > 255 * 0.7 * LEAST_SATURATION
    strong = np.flatnonzero((np.abs(tints) > min(STANDS_OUT)) & saturated)
    values, seen = tints.ravel()[strong], set()
    for hue in np.exp(2j * np.pi * np.arange(HUES) / HUES):
        turned = values / hue
        for level in STANDS_OUT:
            chosen = strong[(turned.real > level) & (np.abs(turned.imag) < 0.6 * turned.real)]
            if len(chosen) < 12:
                break
            mask = np.zeros(tints.shape, np.uint8)
            mask.ravel()[chosen] = 1
            mask = _without_seams(mask, 5)
            for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
                x, y, width, height = box = cv2.boundingRect(outline)
                compact = cv2.contourArea(outline) > max(0.28 * max(width, height) ** 2, 8)
                if compact and box not in seen:
                    seen.add(box)
                    inside = np.s_[y : y + height, x : x + width]
                    red, green, blue, _ = cv2.mean(rgb[inside], mask[inside])
                    if min(red, green, blue) < (1 - LEAST_SATURATION) * max(red, green, blue):
                        yield np.array(box), complex(tints[inside][mask[inside] > 0].mean())


def _examine(rgb: np.ndarray, box: np.ndarray, rock: complex, tint: complex) -> _Find | None:
    """Outline the patch at a few levels between its colour and the rock's, and fit each."""
    reach = int(box[2:].max())
    if reach < 2 * LEAST_RADIUS_PX:
        return None
    left, top = np.maximum(box[:2] - reach // 3 - 2, 0)
    right, bottom = box[:2] + box[2:] + reach // 3 + 2
    shrink = -(-reach // CLOSE_UP_PX)
    crop = cv2.resize(
        rgb[top:bottom, left:right], None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA
    )
    likeness = (_chromaticity(crop) - rock) / tint
    likeness = likeness.real - 0.7 * np.abs(likeness.imag)
    from_centre = (box[:2] + box[2:] / 2 - np.array(rgb.shape[1::-1]) / 2) / max(rgb.shape)

    circles: list[Circle] = []
    for level in (0.5, 0.3, 0.7):
        mask = _without_seams((likeness > level).view(np.uint8), reach // shrink // 40 * 2 + 3)
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        if outlines and (
            circle := best_circle(max(outlines, key=cv2.contourArea), mask.shape, from_centre)
        ):
            circles.append(circle)
    if not circles:
        return None
    circle = max(circles, key=lambda c: c.rim)
    if circle.rim < LEAST_RIM:
        return None
    circle = sharpen(circle, crop)
    if circle.rim < LEAST_RIM:
        return None
    # Any stone follows a circle for some way, so more is asked of what is rough, dull or small.
    doubt = np.interp(_roughness(crop, circle), [0.01, 0.03], [0, 0.34])
    doubt += np.interp(abs(tint), [0.1, 0.18], [0.15, 0]) + np.interp(
        circle.radius, [9, 20], [0.1, 0]
    )
    if circle.rim < np.interp(abs(tint), VIVID, [USUAL_RIM + min(doubt, 0.4), LEAST_RIM]):
        return None
    x, y = (circle.centre + 0.5) * shrink - 0.5 + [left, top]
    ball = Ball(float(x), float(y), circle.radius * shrink, circle.stretch)
    return _Find(ball, circle.rim, tint) if ball.radius_px >= LEAST_RADIUS_PX else None


def _roughness(rgb: np.ndarray, circle: Circle) -> float:
    """The median fine detail of what shows of the disc, over its brightness."""
    inside = np.zeros(rgb.shape[:2], np.uint8)
    corners = circle.centre + 0.8 * (circle.points - circle.centre)
    cv2.fillConvexPoly(inside, cv2.convexHull(corners.astype(np.int32)), 1)
    light = rgb.sum(axis=2, dtype=np.float32)
    detail = np.abs(light - cv2.GaussianBlur(light, (0, 0), 1.5))
    return float(np.median(detail[inside > 0]) / (np.median(light[inside > 0]) + 1))
