"""YOLO-seg: `images/NAME.jpg`, with a class and corners on each line of `labels/NAME.txt`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from fragvision.errors import InputError
from fragvision.extras import needs_extra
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
    names = {0: "fragment"}
    for path in sorted(folder.glob("*.y*ml")):
        with needs_extra("train"):
            import yaml
        try:
            listed = yaml.safe_load(path.read_bytes()).get("names", names)
        except yaml.YAMLError as error:
            raise InputError(f"{path.name} is not YAML") from error
        names = listed if isinstance(listed, dict) else dict(enumerate(listed))
    by_name = kinds_of(map(str, names.values()))
    kinds = {number: by_name[str(name)] for number, name in names.items()}
    pairs = {}
    for photo in photos_under(folder):
        if "images" in (parts := photo.relative_to(folder).with_suffix(".txt").parts):
            pairs[folder.joinpath(*("labels" if p == "images" else p for p in parts))] = photo
    for path in label_files(folder):
        pairs.setdefault(path, path.with_suffix(".jpg"))
    return [Item(photo, path, partial(_labels, path, kinds)) for path, photo in pairs.items()]


def label_files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("**/labels/**/[!.]*.txt") if p.name != "classes.txt")


def _labels(path: Path, kinds: dict[int, int], size: Size) -> np.ndarray:
    shapes = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if not (words := line.split()):
            continue
        corners = np.array(words[1:], float)
        if len(corners) < 6 or len(corners) % 2:
            raise InputError(f"line {number} is a box or is cut short; outlines are needed")
        if not np.abs(corners - 0.5).max() < 0.6:
            raise InputError(f"line {number} has corners that are not from 0 to 1")
        if int(words[0]) not in kinds:
            raise InputError(f"line {number} has class {words[0]}, which data.yaml does not name")
        shapes.append(Shape(kinds[int(words[0])], [corners.reshape(-1, 2) * size[::-1]]))
    return rasterise(shapes, size)


def write(samples: Iterable[tuple[Path, Labelled]], out: Path, credit: str) -> None:
    """A fragment in several pieces is one ring, which goes to each and back along one line."""
    parts = set()
    for name, sample in samples:
        write_photo(sample.rgb, out / "images" / name)
        parts.add(name.parts[0])
        lines = []
        for shape in shapes_of(sample.labels):
            first = shape.parts[0][:1]
            ring = np.concatenate([c for ring in shape.parts for c in (ring, ring[:1], first)][:-1])
            corners = " ".join(f"{x:.6f}" for x in (ring / sample.labels.shape[::-1]).ravel())
            lines.append(f"{list(CLASS_NAMES).index(shape.kind)} {corners}\n")
        (out / "labels" / name).parent.mkdir(parents=True, exist_ok=True)
        (out / "labels" / name).with_suffix(".txt").write_text("".join(lines))
    train, val = (
        f"images/{part}" if part in parts else "images" for part in ("train", "validation")
    )
    names = ", ".join(CLASS_NAMES.values())
    (out / "data.yaml").write_text(f"train: {train}\nval: {val}\nnames: [{names}]\n")
