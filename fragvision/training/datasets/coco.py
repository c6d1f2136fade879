"""COCO: one JSON file of polygons or run lengths. A crowd is a region that is not judged."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.training.datasets.items import (
    CLASS_NAMES,
    FRAGMENT,
    Item,
    Shape,
    Size,
    kinds_of,
    rasterise,
    shapes_of,
)
from fragvision.training.labelled import NOT_ROCK, UNJUDGED, Labelled, is_fragment, write_photo


def read(path: Path) -> list[Item]:
    contents = json.loads(path.read_bytes())
    names = {category["id"]: str(category["name"]) for category in contents["categories"]}
    notes = defaultdict(list)
    for note in contents["annotations"]:
        notes[note["image_id"]].append(note | {"name": names[note["category_id"]]})
    if strays := set(notes) - {image["id"] for image in contents["images"]}:
        raise InputError(f"it has annotations of image {strays.pop()}, which it does not list")
    kinds = kinds_of({note["name"] for own in notes.values() for note in own})
    items = []
    for image in contents["images"]:
        name, size = image["file_name"].replace("\\", "/"), (image["height"], image["width"])
        folders = [path.parent, path.parent / "images", path.parent.parent / "images"]
        photo = next((f / name for f in folders if (f / name).is_file()), path.parent / name)
        items.append(Item(photo, path, partial(_labels, notes[image["id"]], kinds, size)))
    return items


def _labels(notes: list[Any], kinds: dict[str, int], size: Size, photo_size: Size) -> np.ndarray:
    if size != photo_size:  # enough to name the mismatch
        return np.broadcast_to(np.uint16(0), size)
    shapes = []
    for note in notes:
        kind, outline = kinds[note["name"]], note.get("segmentation")
        if kind == FRAGMENT and (note.get("iscrowd") or note.get("ignore")):
            kind = UNJUDGED
        if not outline:
            raise InputError(f"annotation {note['id']} has a box but no outline")
        if isinstance(outline, dict):
            shapes.append(Shape(kind, [_decode(outline)]))
        else:
            shapes.append(Shape(kind, [np.array(ring, float).reshape(-1, 2) for ring in outline]))
    return rasterise(shapes, size)


def _decode(runs: dict[str, Any]) -> np.ndarray:
    with needs_extra("train"):
        from pycocotools import mask

    packed = mask.frPyObjects(runs, *runs["size"]) if isinstance(runs["counts"], list) else runs
    return np.asarray(mask.decode(packed) > 0)


def write(samples: Iterable[tuple[Path, Labelled]], out: Path, credit: str) -> None:
    with needs_extra("train"):
        from pycocotools import mask

    images: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    for number, (name, sample) in enumerate(samples, 1):
        write_photo(sample.rgb, out / name)
        height, width = sample.labels.shape
        images.append(
            {"id": number, "file_name": name.as_posix(), "height": height, "width": width}
        )
        own: list[tuple[int, int, Any, float, Any]] = []
        for shape in shapes_of(sample.labels * is_fragment(sample.labels)):
            corners = np.concatenate(shape.parts)
            area = sum(cv2.contourArea(ring.astype(np.float32)) for ring in shape.parts)
            box = np.r_[corners.min(axis=0), np.ptp(corners, axis=0)]
            own.append((1, 0, [ring.ravel().tolist() for ring in shape.parts], area, box))
        for category, kind in ((1, UNJUDGED), (2, NOT_ROCK)):
            if (region := sample.labels == kind).any():
                runs = mask.encode(np.asfortranarray(region))
                text = runs | {"counts": runs["counts"].decode()}
                own.append((category, 1, text, float(region.sum()), mask.toBbox(runs)))
        keys = "id", "image_id", "category_id", "iscrowd", "segmentation", "area", "bbox"
        for *note, box in own:
            notes.append(
                dict(zip(keys, (len(notes) + 1, number, *note, box.tolist()), strict=True))
            )
    categories = [{"id": i, "name": CLASS_NAMES[k]} for i, k in ((1, FRAGMENT), (2, NOT_ROCK))]
    contents = {"info": {"description": credit}, "categories": categories}
    (out / "annotations.json").write_text(
        json.dumps(contents | {"images": images, "annotations": notes})
    )
