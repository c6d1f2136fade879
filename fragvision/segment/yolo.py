"""The YOLO family: masks, boxes or oriented boxes, from the outputs of Ultralytics' export."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.maps import ALIGN_PX
from fragvision.segment.instances import Instance, InstanceSegmenter
from fragvision.segment.segmenter import Provenance
from fragvision.segment.tiles import round_up

TASKS = "segment", "detect", "obb"
SAME_IOU = 0.6
PADDING = 114
ELLIPSE_PX = 48  # the side of the mask that is drawn for a box


@dataclass(frozen=True, kw_only=True)
class Inlet:
    """What a YOLO takes and does."""

    task: str = "segment"
    size_px: tuple[int, int] | None = None  # the height and width of an export that takes no other
    batch: int = 1
    dtype: str = "float32"


class YoloSegmenter(InstanceSegmenter):
    def __init__(self, name: str, bundle: Bundle, runtime: Runtime, inlet: Inlet) -> None:
        if inlet.task not in TASKS:
            raise InputError(f"{name} is a YOLO for {inlet.task}, not for {' or '.join(TASKS)}")
        self._runtime, self._inlet, self._confidence = runtime, inlet, bundle.thresholds.confidence
        self.tile_px = min(inlet.size_px) if inlet.size_px else self.tile_px
        self.width_factor = bundle.size_correction.width_factor
        self.provenance = Provenance(
            name, bundle.sha256, runtime.backend, runtime.device.name, runtime.precision
        )

    def detect(self, rgb: np.ndarray) -> tuple[list[Instance], bool]:
        inlet, device = self._inlet, self._runtime.device
        height, width = inlet.size_px or (round_up(side, ALIGN_PX) for side in rgb.shape[:2])
        images = np.full((inlet.batch, 3, height, width), PADDING / 255, inlet.dtype)
        images[0, :, : rgb.shape[0], : rgb.shape[1]] = rgb.transpose(2, 0, 1) / np.float32(255)
        outputs = [device.download(x)[0] for x in self._runtime.outputs(device.upload(images))]
        return decode(outputs, (height, width), inlet.task, self._confidence)


def decode(
    outputs: list[np.ndarray], size_px: tuple[int, int], task: str, confidence: float
) -> tuple[list[Instance], bool]:
    """One image's objects, and whether its list of them was full.

    There are two layouts. One has a column for each anchor: the box's centre and sides, a score
    for each class, and extras. The other has a row for each of the best few hundred: the box's
    corners, a score, a class, and extras. The extras are a mask's coefficients, or an angle.
    """
    table, prototypes = outputs[0], outputs[1] if task == "segment" else None
    extras = len(prototypes) if prototypes is not None else int(task == "obb")
    listed = table.shape[1] == 6 + extras and table.shape[1] != _anchors(size_px)
    scores = table[:, 4] if listed else table[4 : len(table) - extras].max(axis=0)
    sure = scores > confidence
    rows, scores = (table if listed else table.T)[sure], scores[sure]
    if listed and task != "obb":
        centres, sides = (rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]
    else:
        centres, sides = rows[:, :2], rows[:, 2:4]
    sides, angles = np.maximum(sides, 1), rows[:, -1] * (task == "obb")
    cos, sin = np.abs([np.cos(angles), np.sin(angles)])[..., None]
    extents = sides * cos + sides[:, ::-1] * sin
    boxes = np.hstack([centres - extents / 2, centres + extents / 2])
    if task == "obb":
        turned = list(
            zip(centres.tolist(), sides.tolist(), np.degrees(angles).tolist(), strict=True)
        )
        kept = cv2.dnn.NMSBoxesRotated(turned, scores.tolist(), 0, SAME_IOU)
    else:
        kept = cv2.dnn.NMSBoxes(
            np.hstack([boxes[:, :2], sides]).tolist(), scores.tolist(), 0, SAME_IOU
        )

    instances = []
    for i in kept:
        if prototypes is None:
            box, mask = boxes[i], _ellipse(sides[i], angles[i], extents[i])
        else:
            box, mask = _mask(boxes[i], rows[i, -extras:], prototypes, size_px)
        if mask.size:
            instances.append(Instance(float(scores[i]), box, mask))
    return instances, bool(listed and sure.all())


def _anchors(size_px: tuple[int, int]) -> int:
    return sum((size_px[0] // stride) * (size_px[1] // stride) for stride in (8, 16, 32))


def _mask(
    box: np.ndarray, coefficients: np.ndarray, prototypes: np.ndarray, size_px: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Worked out only inside the box, which grows to whole cells of the prototypes."""
    cell_px = size_px[0] / prototypes.shape[1]
    cells = np.r_[np.floor(box[:2] / cell_px + 0.25), np.ceil(box[2:] / cell_px - 0.25)]
    left, top, right, bottom = cells = cells.clip(0, np.tile(prototypes.shape[:0:-1], 2)).astype(
        int
    )
    return cells * cell_px, np.tensordot(coefficients, prototypes[:, top:bottom, left:right], 1)


def _ellipse(sides: np.ndarray, angle: float, extent: np.ndarray) -> np.ndarray:
    """The ellipse that fills a box, whose width is therefore the box's shorter side."""
    across = (np.arange(ELLIPSE_PX) + 0.5) / ELLIPSE_PX - 0.5
    points = (across * extent[0] + 1j * across[:, None] * extent[1]) * np.exp(-1j * angle)
    return np.asarray(0.5 - np.hypot(points.real / sides[0], points.imag / sides[1]), np.float32)
