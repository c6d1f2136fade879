"""Set photos aside for validation, keeping all the photos of one scene on one side."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.frames.photos import read_photo

SIDE_PX = 640
NEIGHBOURS = 8  # photos that are this close in name are always compared,
EVERY_PAIR = 60  # and in a set of up to this many, all are
LEAST_MATCHES = 25
# Copies and tiles of one source, as Roboflow and tiling tools name them.
COPY = re.compile(r"_(jpe?g|png)\.rf\.\w+$|[-_](tile|crop|patch|aug)[-_]?\d+([-_]\d+)?$", re.I)


def scenes_of(photos: Sequence[Path]) -> np.ndarray:
    """A number for each photo. Photos share one if they share a source, a view or a subfolder."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    folders = len({photo.parent for photo in photos})
    keys = [photo.parent if folders > 1 else COPY.sub("", photo.stem) for photo in photos]
    first = {key: i for i, key in reversed(list(enumerate(keys)))}
    links = [(i, first[key]) for i, key in enumerate(keys)]
    features, count = [_features(photo) for photo in photos], len(photos)
    pairs = [(a, b) for b in range(count) for a in range(max(b - NEIGHBOURS, 0), b)]
    for a, b in combinations(range(count), 2) if count <= EVERY_PAIR else pairs:
        if keys[a] != keys[b] and _overlap(features[a], features[b]):
            links.append((a, b))
    graph = coo_array((np.ones(len(links)), np.transpose(links)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _features(photo: Path) -> tuple[np.ndarray, np.ndarray | None]:
    grey = cv2.cvtColor(read_photo(photo), cv2.COLOR_RGB2GRAY)
    if (shrink := SIDE_PX / max(grey.shape)) < 1:
        grey = cv2.resize(grey, None, None, shrink, shrink, cv2.INTER_AREA)
    points, descriptors = cv2.ORB.create(500).detectAndCompute(grey, None)
    return np.array([point.pt for point in points], np.float32), descriptors


def _overlap(*pair: tuple[np.ndarray, np.ndarray | None]) -> bool:
    (here, own), (there, other) = pair
    if own is None or other is None:
        return False
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(own, other)
    ends = np.array([(m.queryIdx, m.trainIdx) for m in matches if m.distance < 50], int)
    if len(ends) < LEAST_MATCHES:
        return False
    _, agree = cv2.estimateAffinePartial2D(here[ends[:, 0]], there[ends[:, 1]], None, cv2.RANSAC, 5)
    places = here[ends[agree.ravel() > 0, 0]]
    return len(np.unique(places // 8, axis=0)) >= LEAST_MATCHES


def split(photos: Sequence[Path], share: float) -> np.ndarray:
    """True for about this share of the photos: whole scenes, from the end of the list back.

    Neighbours in name are often of one pile even where they do not overlap, so runs stay together.
    """
    if not 0 <= share < 1:
        raise InputError(f"the share for validation must be from 0 to under 1, not {share}")
    aside = np.zeros(len(photos), bool)
    if not share:
        return aside
    scenes, wanted = scenes_of(photos), share * len(photos)
    if not scenes.any():
        raise InputError("all the photos are of one scene; add another, or give --validation 0")
    sizes = np.bincount(scenes)
    for scene in dict.fromkeys(scenes[::-1]):
        if aside.sum() + sizes[scene] / 2 <= wanted and aside.sum() + sizes[scene] < len(photos):
            aside |= scenes == scene
    return aside if aside.any() else np.asarray(scenes == sizes.argmin())
