import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from fragvision.training import scores as module
from fragvision.training.labelled import UNJUDGED, is_fragment
from fragvision.training.scores import judge, scores


def test_a_case_worked_by_hand():
    truth, found = np.zeros((2, 100, 200), np.uint16)
    truth[:40, :50], truth[50:70, :20], truth[80:85, :5], truth[:, 150:] = 1, 2, 3, UNJUDGED
    found[:40, :45], found[50:, 60:80], found[:30, 140:] = 7, 8, 9
    report = scores([judge(truth, found)])
    assert (report["f1"], report["area_f1"]) == pytest.approx(
        (0.5, 2 / (2400 / 2000 + 2800 / 1800))
    )
    recalls = [own["recall"] for own in report["recall_by_width"].values()]
    assert recalls[1:3] == [0, 1]
    assert report["p80_error_pct"] == 0


def test_mask_ap_is_what_the_coco_tools_give(fast, belt, monkeypatch):
    monkeypatch.setattr(module, "SMALLEST_PX", 0)
    truth = belt.photo.labels * is_fragment(belt.photo.labels)
    found = fast.analyze(belt.photo.rgb, mm_per_px=1).labels

    def notes(labels):
        own = [np.asfortranarray(labels == n) for n in np.unique(labels)[1:]]
        same = {"image_id": 1, "category_id": 1, "iscrowd": 0}
        return [
            same | {"id": i, "segmentation": mask.encode(m), "area": m.sum(), "score": m.sum()}
            for i, m in enumerate(own, 1)
        ]

    coco, image = COCO(), {"id": 1, "height": 512, "width": 512}
    coco.dataset = {"images": [image], "categories": [{"id": 1}], "annotations": notes(truth)}
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(notes(found)), "segm")
    theirs.params.maxDets = [10_000]
    theirs.evaluate()
    theirs.accumulate()
    ours, precision = scores([judge(truth, found)]), theirs.eval["precision"][:, :, 0, 0, 0]
    assert 0.2 < ours["mask_ap"] == pytest.approx(precision.mean(), abs=0.004)
    assert ours["mask_ap50"] == pytest.approx(precision[0].mean(), abs=0.01)
