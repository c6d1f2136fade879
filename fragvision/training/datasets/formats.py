"""Open a data set in any format, with every label checked against its photo; and write one."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fragvision.errors import InputError, naming
from fragvision.frames.photos import open_photo
from fragvision.settings import Format
from fragvision.training.datasets import coco, label_images, labelme, yolo
from fragvision.training.datasets.checks import check_fit
from fragvision.training.datasets.items import Item
from fragvision.training.labelled import UNJUDGED, Labelled, is_fragment

CARD = "LABELS.txt"  # says where the labels came from, and travels with them
WRITERS = {
    Format.LABELS: label_images.write,
    Format.COCO: coco.write,
    Format.YOLO: yolo.write,
    Format.LABELME: labelme.write,
}
RIM_PX = 2  # around each fragment of a partial set, so that its outline can be learnt
MOST_NAMED = 10


@dataclass(frozen=True)
class DataSet:
    items: Sequence[Item]
    credit: str
    partial: bool  # only some fragments are outlined, so the rest is not judged

    def load(self, item: Item) -> Labelled:
        for own, other in ((item.photo, item.source), (item.source, item.photo)):
            if not own.is_file():
                raise InputError(
                    f"{other}: its {'photo' if own is item.photo else 'label file'} "
                    f"{own.name} is missing"
                )
        photo = open_photo(item.photo)
        with naming(f"{item.source}, for {item.photo.name}"), _understanding():
            labels = item.labels(photo.rgb.shape[:2])
            check_fit(photo.rgb, labels)
        if self.partial:
            pen = np.ones((2 * RIM_PX + 1,) * 2, np.uint8)
            labels[(labels == 0) & (cv2.dilate(is_fragment(labels).view(np.uint8), pen) == 0)] = (
                UNJUDGED
            )
        if photo.missing is not None:
            labels[photo.missing] = UNJUDGED
        return Labelled(photo.rgb, labels)

    def names(self) -> list[Path]:
        """A different path for each photo, as NAME.jpg under the folder that holds them all."""
        root = os.path.commonpath([item.photo.absolute().parent for item in self.items])
        taken: dict[str, Path] = {}
        for item in self.items:
            name = item.photo.absolute().relative_to(root)
            name = Path(*(part for part in name.parts if part not in ("images", "..")))
            while str(name.with_suffix(".jpg")).casefold() in taken:
                name = name.with_stem(name.stem + "+")
            taken[str(name.with_suffix(".jpg")).casefold()] = name.with_suffix(".jpg")
        return list(taken.values())


@contextmanager
def _understanding() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot be understood ({type(error).__name__}: {error})") from error


def open_data_set(path: Path, *, partial: bool = False) -> DataSet:
    """Every photo is read once, so that all the faults are named before any work starts."""
    folder = path if path.is_dir() else path.parent
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    with naming(path), _understanding():
        if not (items := _items(path, folder)):
            raise InputError("no labelled photos as COCO, YOLO-seg, LabelMe or label images")
    credit = (
        (folder / CARD).read_text("utf-8", "replace").strip() if (folder / CARD).exists() else ""
    )
    data, faults = DataSet(items, credit, partial), []
    for item in items:
        try:
            data.load(item)
        except InputError as error:
            faults.append(str(error))
    if faults:
        more = [f"and {len(faults) - MOST_NAMED} more"] * (len(faults) > MOST_NAMED)
        raise InputError("; ".join(faults[:MOST_NAMED] + more))
    return data


def _items(path: Path, folder: Path) -> list[Item]:
    """The format follows from the files that are there."""
    notes = sorted(folder.rglob("[!.]*.json")) if path.is_dir() else [path]
    keys = {note: set(json.loads(note.read_bytes())) for note in notes if note.suffix == ".json"}
    if files := [note for note, own in keys.items() if {"images", "annotations"} <= own]:
        return [item for file in files for item in coco.read(file)]
    if any("shapes" in own for own in keys.values()):
        return labelme.read(folder)
    return yolo.read(folder) if yolo.label_files(folder) else label_images.read(folder)


def write_data_set(
    samples: Iterable[tuple[Path, Labelled]], out: Path, kind: Format, credit: str
) -> None:
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out}: this folder is not empty, and nothing in it will be replaced")
    out.mkdir(parents=True, exist_ok=True)
    if credit:
        (out / CARD).write_text(credit + "\n", "utf-8")
    WRITERS[kind](samples, out, credit)
