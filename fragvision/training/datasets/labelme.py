"""LabelMe: NAME.json beside each photo."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.errors import InputError, naming
from fragvision.training.datasets.items import (
    CLASS_NAMES,
    Item,
    Shape,
    Size,
    kinds_of,
    photos_under,
    rasterise,
    shapes_of,
)
from fragvision.training.labelled import Labelled, write_photo


def read(folder: Path) -> list[Item]:
    photos = {photo.with_suffix(".json"): photo for photo in photos_under(folder)}
    notes = {}
    for path in sorted(folder.rglob("[!.]*.json")):
        with naming(path.name):
            try:
                contents = json.loads(path.read_bytes())
            except ValueError as error:
                raise InputError(f"not JSON ({error})") from error
        if "shapes" in contents:
            notes[path] = contents | {"imageData": None}
            photos.setdefault(path, path.parent / contents["imagePath"].replace("\\", "/"))
    claimed = {photos[path].resolve() for path in notes}
    kinds = kinds_of({shape["label"] for note in notes.values() for shape in note["shapes"]})
    return [
        Item(photo, path, partial(_labels, notes.get(path), kinds))
        for path, photo in photos.items()
        if path in notes or photo.resolve() not in claimed
    ]


def _labels(note: Any, kinds: dict[str, int], photo_size: Size) -> np.ndarray:
    if (size := (note["imageHeight"], note["imageWidth"])) != photo_size:
        return np.broadcast_to(np.uint16(0), size)
    groups = defaultdict(list)
    for number, shape in enumerate(note["shapes"]):
        group = shape.get("group_id")
        groups[shape["label"], group, number if group is None else 0].append(_ring(shape))
    return rasterise((Shape(kinds[key[0]], rings) for key, rings in groups.items()), size)


def _ring(shape: dict[str, Any]) -> np.ndarray:
    points, kind = np.array(shape["points"], float), shape.get("shape_type") or "polygon"
    if kind == "rectangle":
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    if kind == "circle":
        angles = np.linspace(0, 2 * np.pi, 72)
        radius = np.linalg.norm(points[1] - points[0])
        return np.asarray(points[0] + radius * np.column_stack([np.cos(angles), np.sin(angles)]))
    if kind != "polygon":
        raise InputError(f"a shape of type {kind} cannot be read; draw it as a polygon")
    return points


def write(samples: Iterable[tuple[Path, Labelled]], out: Path, credit: str) -> None:
    for name, sample in samples:
        write_photo(sample.rgb, out / name)
        shapes = [
            {
                "label": CLASS_NAMES[shape.kind],
                "points": ring.tolist(),
                "group_id": number if len(shape.parts) > 1 else None,
                "shape_type": "polygon",
                "flags": {},
            }
            for number, shape in enumerate(shapes_of(sample.labels))
            for ring in shape.parts
        ]
        height, width = sample.labels.shape
        photo = {
            "imagePath": name.name,
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        contents = {"version": "5.0.0", "flags": {}, "description": credit, "shapes": shapes}
        (out / name).with_suffix(".json").write_text(json.dumps(contents | photo))
