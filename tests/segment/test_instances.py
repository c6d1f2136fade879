import cv2
import numpy as np
import pytest

from fragvision.pipeline import Pipeline
from fragvision.segment.instances import Instance, InstanceSegmenter, paint
from fragvision.segment.segmenter import Provenance
from fragvision.segment.yolo import decode
from fragvision.training.scores import match


class Blobs(InstanceSegmenter):
    """A perfect detector of bright blobs, that has room for only 40."""

    provenance = Provenance("blobs", "", "", "cpu", "")
    tile_px = whole_px = 256

    def detect(self, rgb):
        assert max(rgb.shape) <= self.tile_px
        count, blobs, stats, _ = cv2.connectedComponentsWithStats((rgb[..., 0] > 127).view("u1"))
        found = [
            Instance(
                w * h / 256**2,
                np.array([x, y, x + w, y + h]),
                (blobs[y:, x:][:h, :w] == n) - np.float32(0.5),
            )
            for n, (x, y, w, h, _) in enumerate(stats)
        ]
        return sorted(found[1:], key=lambda blob: -blob.score)[:40], count > 40


@pytest.mark.parametrize("seed", range(3))
def test_tiles_scales_and_a_cap_lose_nothing_and_count_nothing_twice(seed):
    rng, bright = np.random.default_rng(seed), np.zeros((700, 900), np.uint8)
    radii = [170, 80, 45, 30, *rng.integers(5, 12, 1500).tolist()]
    for radius, centre in zip(radii, rng.integers([900, 700], size=(len(radii), 2)), strict=True):
        if not cv2.circle(np.zeros_like(bright), centre, radius + 8, 1, -1)[bright > 0].any():
            cv2.circle(bright, centre, radius, 255, -1)
    result = Pipeline(Blobs()).analyze(np.dstack([bright] * 3), mm_per_px=1)
    truth, found = match(cv2.connectedComponents(bright)[1], result.labels)
    assert len(truth.iou) == len(found.iou) > 300
    assert truth.iou.min() > 0.8


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("task", ["segment", "detect", "obb"])
def test_both_output_layouts_of_each_task(task, listed):
    """An object of 80x32 px, seen twice, among anchors that hold nothing. There are 3 classes."""
    extras = {"segment": [1, 0], "detect": [], "obb": [0.5]}[task]
    box = [24, 44, 104, 76] if listed and task != "obb" else [64, 60, 80, 32]
    rows = [[*box, *([score, 2] if listed else [0, 0, score]), *extras] for score in (0.9, 0.8)]
    table = np.zeros((300 if listed else 336, len(rows[0])), np.float32)
    table[:2] = rows
    prototypes = np.ones((2, 32, 32), np.float32)
    prototypes[0, :13] = -1  # so that the mask is not its box
    instances, full = decode([table if listed else table.T, prototypes], (128, 128), task, 0.25)

    labels = np.zeros((128, 128), np.int32)
    assert (paint(instances, labels), full) == (1, False)
    centre, sides, _ = cv2.minAreaRect(np.argwhere(labels)[:, ::-1].astype(np.float32))
    assert min(sides) + 1 == pytest.approx(24 if task == "segment" else 32, abs=1.5)
    assert centre == pytest.approx((63.5, 63.5 if task == "segment" else 59.5), abs=1)
    assert bool(labels[74, 90]) == (task != "detect")


def test_a_full_list_is_reported():
    table = np.tile(np.float32([0, 0, 9, 9, 0.5, 0]), (300, 1))
    assert decode([table], (128, 128), "detect", 0.25)[1]
