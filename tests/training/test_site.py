import json

import numpy as np
import pytest
from PIL import Image

from fragvision.settings import Simulated
from fragvision.training import site
from fragvision.training.labelled import NOT_ROCK, Labelled, read_labelled, write_labelled
from fragvision.training.simulator.scenes import simulate


@pytest.fixture(autouse=True)
def short_rehearsal(monkeypatch):
    monkeypatch.setattr(site, "REHEARSAL", {Simulated.BARE: 1})


def test_fine_tuning_learns_a_look_that_the_model_is_weak_on(command, tmp_path):
    """In a negative the crevices are bright, which no shipped model has seen."""
    for seed in range(5):
        photo = simulate(Simulated.PILE, seed=seed, side_px=320, p50_mm=45, clutter=False).photo
        write_labelled(Labelled(255 - photo.rgb, photo.labels), tmp_path / f"set/{seed}.jpg")
    done = command("train", "set", "--out", "run", "--start", "fast", "--steps", 80)
    assert (done.returncode, "1 are set aside" in done.stderr) == (0, True)
    scores = json.loads((tmp_path / "run/scores.json").read_text())
    assert scores["After"]["f1"] > scores["Before"]["f1"] + 0.1
    assert [photo["path"] for photo in scores["After"]["photos"]] == ["set/4.jpg"]
    assert len(list((tmp_path / "run/staged/site").glob("*.jpg"))) == 4
    for picture in ("loss.png", "worst.png"):
        assert np.asarray(Image.open(tmp_path / "run" / picture)).std() > 10
    (tmp_path / "set/0.jpg").unlink()
    (tmp_path / "set/0.png").unlink()
    assert "other photos" in command("train", "set", "--out", "run", "--start", "fast").stderr


def test_a_belt_that_is_not_labelled_is_not_taught_as_fines(command, tmp_path, belt):
    labels = belt.photo.labels * (belt.photo.labels != NOT_ROCK)
    write_labelled(Labelled(belt.photo.rgb, labels), tmp_path / "set/a.jpg")
    command("train", "set", "--out", "run", "--start", "fast", "--steps", 1, "--validation", 0)
    staged = read_labelled(tmp_path / "run/staged/site/0.jpg").labels
    assert (staged[belt.photo.labels == NOT_ROCK] == NOT_ROCK).mean() > 0.85


def test_labelling_resumes_and_says_that_a_model_did_it(command, tmp_path, pile, fast):
    (tmp_path / "pit").mkdir()
    for name, rgb in {"a.png": pile[:200, :300], "b.png": pile[-300:, -200:]}.items():
        Image.fromarray(rgb).save(tmp_path / "pit" / name)
    arguments = "label", "pit", "--out", "set", "--model", "fast", "--device", "cpu"
    assert "2 just now" in command(*arguments).stdout
    (tmp_path / "set/b.png").unlink()
    assert "1 just now" in command(*arguments).stdout
    found = fast.analyze(pile[-300:, -200:], mm_per_px=1).labels
    assert np.array_equal(read_labelled(tmp_path / "set/b.jpg").labels, found)
    assert "Model-labelled by fast" in command("evaluate", "set", "--model", "fast").stdout
    for out, model in (("set", "classical"), ("pit", "fast")):
        assert "another --out" in command("label", "pit", "--out", out, "--model", model).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--family", "yolo", "--start", "fast"], "a unet, not a yolo"),
        (["--family", "yolo", "--teacher", "fast"], "only a unet"),
        (["--family", "maskrcnn", "--design", "fpn"], "no --design"),
        (["--design", "../x"], "plain names"),
        (["--devices", 3], "cannot be shared"),
        (["--data", "."], "or else a recipe"),
    ],
)
def test_options_that_do_not_go_together(command, options, cause):
    assert cause in command("train", "set", "--out", "run", *options).stderr
