import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from fragvision import InputError
from fragvision.settings import Format, Simulated
from fragvision.training.datasets.formats import open_data_set
from fragvision.training.datasets.splits import split
from fragvision.training.labelled import NOT_ROCK, UNJUDGED, Labelled, is_fragment, write_labelled
from fragvision.training.scores import judge
from fragvision.training.simulator.scenes import simulate


@pytest.fixture
def sample(belt, tmp_path):
    labels = belt.photo.labels[:384].copy()
    labels[20:90, 200:300] = UNJUDGED
    labels[40:60, 230:260] = 0
    write_labelled(sample := Labelled(belt.photo.rgb[:384], labels), tmp_path / "set/a.jpg")
    return sample


def only(path, **options):
    data = open_data_set(path, **options)
    (item,) = data.items
    return data.load(item).labels


@pytest.mark.parametrize("kind", Format)
def test_every_format_keeps_fragments_regions_and_credit(command, sample, tmp_path, kind):
    (tmp_path / "set/LABELS.txt").write_text("Model-labelled by a test.")
    assert command("convert", "set", "--to", kind, "--out", "out").returncode == 0
    labels = only(tmp_path / "out")
    truth, found = judge(sample.labels, labels * is_fragment(labels))
    assert len(truth.iou) == pytest.approx(len(found.iou), abs=1)
    assert np.median(truth.iou) > 0.97
    assert found.area_px.sum() == pytest.approx(truth.area_px.sum(), rel=0.01)
    for region in (NOT_ROCK, UNJUDGED):
        assert ((labels == region) != (sample.labels == region)).mean() < 0.005
    assert not labels[41:59, 231:259].any()
    assert open_data_set(tmp_path / "out").credit == "Model-labelled by a test."
    assert "not empty" in command("convert", "set", "--to", kind, "--out", "out").stderr


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_coco_tools_read_what_we_write(command, sample, tmp_path):
    command("convert", "set", "--to", "coco", "--out", "out")
    coco, labels = COCO(tmp_path / "out/annotations.json"), np.zeros_like(sample.labels)
    for note in coco.loadAnns(coco.getAnnIds(iscrowd=False)):
        labels[coco.annToMask(note) > 0] = note["id"]
    assert np.median(judge(sample.labels, labels)[0].iou) > 0.95


def labelme(tmp_path, *shapes):
    Image.new("RGB", (60, 40)).save(tmp_path / "a.JPG")
    shapes = [dict(zip(("label", "shape_type", "points"), s, strict=True)) for s in shapes]
    contents = {"shapes": shapes, "imagePath": "a.JPG", "imageHeight": 40, "imageWidth": 60}
    (tmp_path / "a.json").write_text(json.dumps(contents))
    return tmp_path


def test_shapes_as_a_person_draws_them(tmp_path):
    stones = (
        ("Gneiss 1", "circle", [[20, 20], [20, 30]]),
        ("gneiss_2", "rectangle", [[9, 9], [2, 4]]),
    )
    folder = labelme(tmp_path, *stones, ("Belt", "polygon", [[0, 0], [40, 0], [40, 40], [0, 40]]))
    areas = np.bincount(only(folder).ravel())
    assert areas[[0, 1, 2]] == pytest.approx([800, 314, 35], rel=0.03)
    partial = only(folder, partial=True)
    assert (partial[:, 45:] == UNJUDGED).all()
    assert np.array_equal(partial[:, :40], only(folder)[:, :40])


def test_classes_that_may_not_be_rock_are_not_guessed(tmp_path):
    folder = labelme(tmp_path, *((n, "circle", [[9, 9], [9, 15]]) for n in ("rock", "helmet")))
    with pytest.raises(InputError, match="classes helmet are rock"):
        open_data_set(folder)


def test_every_misfit_is_named_before_training_starts(command, sample, tmp_path):
    faults = {
        "small": (sample.labels[1:], "another size, 512x383 px on a photo of 512x384"),
        "side": (np.rot90(sample.labels), "turned by 90 degrees"),
        "over": (np.rot90(sample.labels, 2), "better when turned by 180"),
        "mirror": (np.fliplr(sample.labels), "better when mirrored left to right"),
        "bare": (sample.labels, "label file bare.png is missing"),
        "orphan": (sample.labels, "photo orphan.jpg is missing"),
    }
    for name, (labels, _) in faults.items():
        write_labelled(Labelled(sample.rgb, labels), tmp_path / f"set/{name}.jpg")
    (tmp_path / "set/bare.png").unlink()
    (tmp_path / "set/orphan.jpg").unlink()
    done = command("train", "set", "--out", "run", "--start", "fast")
    assert (done.returncode, (tmp_path / "run").exists(), "/a." in done.stderr) == (1, False, False)
    for name, (_, cause) in faults.items():
        assert any(name in part and cause in part for part in done.stderr.split("set/")), name


@pytest.mark.parametrize("kind", [Format.COCO, Format.YOLO, Format.LABELME])
def test_a_photo_that_was_turned_after_it_was_labelled(command, sample, tmp_path, kind):
    command("convert", "set", "--to", kind, "--out", "out")
    exif, (photo,) = Image.Exif(), (tmp_path / "out").rglob("a.jpg")
    exif[0x0112] = 6
    Image.fromarray(sample.rgb).save(photo, exif=exif)
    with pytest.raises(InputError, match=r"turned by (90|270)"):
        open_data_set(tmp_path / "out")


def test_a_split_keeps_the_views_of_a_scene_together(tmp_path):
    scenes, photos = np.array([0, 1, 2, 3, 1, 0, 3, 2]), []
    piles = [simulate(Simulated.PILE, seed=n, p50_mm=40, clutter=False).photo.rgb for n in range(4)]
    for number, scene in enumerate(scenes):
        view = piles[scene][:400, :400] if number < 4 else np.rot90(piles[scene][90:, 60:])
        Image.fromarray(view).save(photo := tmp_path / f"{number}.jpg")
        photos.append(photo)
    assert np.array_equal(split(photos, 0.25), scenes == 2)
    with pytest.raises(InputError, match="one scene"):
        split(photos[::5], 0.5)
