"""One photo of a data set, and the shapes in which most formats give its labels."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fragvision.errors import InputError
from fragvision.frames.photos import is_photo
from fragvision.measure.polygons import fill, trace
from fragvision.training.labelled import NOT_ROCK, UNJUDGED, is_fragment

FRAGMENT = 1
CLASS_NAMES = {FRAGMENT: "fragment", NOT_ROCK: "not_rock", UNJUDGED: "ignore"}
WORDS = {
    UNJUDGED: "ignore ignored unjudged unknown void crowd",
    NOT_ROCK: "notrock belt conveyor ball scale sky machine background",
    0: "fines sand shadow",
    FRAGMENT: "fragment rock stone ore particle boulder pebble grain gravel block lump muck",
}
TOLERANCE_PX = 0.5
Size = tuple[int, int]  # height and width


@dataclass(frozen=True)
class Item:
    photo: Path
    source: Path  # the file that holds its labels
    labels: Callable[[Size], np.ndarray]  # uint16, given the photo's size if the format has none


@dataclass(frozen=True, eq=False)
class Shape:
    kind: int  # one of WORDS
    parts: Sequence[np.ndarray]  # each the (N, 2) corners of a ring, or a mask of the whole photo


def photos_under(folder: Path) -> list[Path]:
    """In natural order, so that 9 comes before 10."""
    found = [
        path
        for path in folder.rglob("*")
        if is_photo(path) and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    return sorted(found, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), str(p)))


def kinds_of(names: Iterable[str]) -> dict[str, int]:
    """A class of any other name is the fragments, if no class is named as those."""
    meanings = {word: kind for kind, words in WORDS.items() for word in words.split()}
    kinds, strange = {}, {}
    for name in names:
        word = re.sub(r"[\W\d_]", "", name.casefold())
        if (kind := meanings.get(word, meanings.get(word.removesuffix("s")))) is None:
            strange[name] = word
        kinds[name] = FRAGMENT if kind is None else kind
    fragments = sum(kind == FRAGMENT for kind in kinds.values())
    if len(set(strange.values())) > 1 or 0 < len(strange) < fragments:
        raise InputError(
            f"which of the classes {', '.join(sorted(strange))} are rock? Rename each to "
            "fragment, fines, not_rock or ignore"
        )
    return kinds


def rasterise(shapes: Iterable[Shape], size: Size) -> np.ndarray:
    """Regions go under fragments, and large fragments under the small ones that lie on them."""
    labels, number = np.zeros(size, np.uint16), 0

    def order(shape: Shape) -> tuple[bool, float]:
        extents = (p.sum() if p.dtype == bool else np.ptp(p, axis=0).prod() for p in shape.parts)
        return shape.kind == FRAGMENT, -float(sum(extents))

    for shape in sorted(shapes, key=order):
        if (number := number + (shape.kind == FRAGMENT)) == NOT_ROCK:
            raise InputError(f"more than {NOT_ROCK - 1:,} fragments; cut the photo into tiles")
        value = number if shape.kind == FRAGMENT else shape.kind
        for part in shape.parts:
            if part.dtype == bool:
                labels[part] = value
            elif np.abs(part).max() < 4 * max(size):
                fill(labels, part, value)
            else:
                raise InputError("a shape lies far outside the photo")
    return labels


def shapes_of(labels: np.ndarray) -> Iterator[Shape]:
    """Rings have no holes, so a region that has any is given as strips that have none."""
    fragments = labels * is_fragment(labels)
    numbers = np.flatnonzero(np.bincount(fragments.ravel())[1:]) + 1
    for rings in trace(fragments, numbers.tolist(), TOLERANCE_PX):
        yield Shape(FRAGMENT, rings)
    for kind in (NOT_ROCK, UNJUDGED):
        for ring in _solid_rings(labels == kind, fragments > 0, 0):
            yield Shape(kind, [ring])


def _solid_rings(region: np.ndarray, covered: np.ndarray, top: int) -> Iterator[np.ndarray]:
    from scipy.ndimage import binary_fill_holes

    if len(region) > 1 and (binary_fill_holes(region) & ~region & ~covered).any():
        half = len(region) // 2
        yield from _solid_rings(region[:half], covered[:half], top)
        yield from _solid_rings(region[half:], covered[half:], top + half)
    elif region.any():
        (rings,) = trace(region.view(np.uint8), [1], 0)
        yield from (ring + np.array([0, top]) for ring in rings)
