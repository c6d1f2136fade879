"""What every family of segmenter promises, with networks that have learnt a little in the test."""

import json
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import fragvision
from fragvision import Analyzer, InputError
from fragvision.runtimes.bundle import Architecture, Thresholds, read_bundle
from fragvision.runtimes.network import load_network
from fragvision.training.labelled import Labelled, write_labelled
from fragvision.training.losses import boxes_of
from fragvision.training.recipe import Recipe, Source
from fragvision.training.scores import match
from fragvision.training.trainer import train

ENCODER = "test_resnet"
TRAINED = {
    "smp": (Architecture(design="fpn", encoder=ENCODER), 0.6, 120),
    "yolo": (Architecture(family="yolo", design="yolov8n-seg"), 0.05, 250),
    "maskrcnn": (Architecture(family="maskrcnn", encoder=ENCODER, decoder=[16]), 0.3, 200),
}
FAMILIES = ["fast", "classical", "sam-tiny", *TRAINED, "yolo.pt", "yolo.onnx"]


def stones(rows, columns, pitch=32):
    """Shaded, speckled stones in rows on a dark belt."""
    y, x = np.indices((rows * pitch, columns * pitch))
    down, across = ((side % pitch - pitch / 2) / pitch for side in (y, x))
    away = (np.abs(down / 0.36) ** 3 + np.abs((across + 0.2 * down) / 0.4) ** 3) ** (1 / 3)
    labels = (away < 1) * (1 + y // pitch * columns + x // pitch)
    light = np.where(labels, 185 - 45 * away**2 - 50 * down, 35)
    light += np.random.default_rng(0).normal(0, 2, light.shape)
    return Labelled((light[..., None] * [1, 0.95, 0.9]).astype(np.uint8), labels.astype(np.uint16))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    write_labelled(stones(6, 6), folder / "stones/0.jpg")

    @cache
    def made(name):
        if name in TRAINED:
            architecture, confidence, steps = TRAINED[name]
            recipe = Recipe(
                architecture=architecture,
                thresholds=Thresholds(confidence=confidence),
                sources=[Source(folder="stones", zoom=(0.8, 1.2))],
                steps=steps,
                batch=4 if name == "yolo" else 2,
                crop_px=128 if name == "yolo" else 96,
                learning_rate=0.03 if name == "yolo" else 0.01,
                encoder_rate=1,
            )
            with pytest.MonkeyPatch.context() as patch:  # the encoder needs no download
                patch.setattr("timm.models._builder.load_pretrained", lambda *_, **__: None)
                return train(recipe, folder, folder / name)
        if name == "yolo.pt":
            network = load_network(read_bundle(made("yolo"))).model
            network.model[-1].export = False
            for head in network.model[-1].cv3:  # so that 0.05 becomes the usual threshold of 0.25
                head[-1].bias.data += 1.85
            torch.save({"model": network}, folder / name)
        elif name == "yolo.onnx":  # by Ultralytics' own exporter, for frames of one size
            from ultralytics import YOLO

            YOLO(made("yolo.pt")).export(format="onnx", imgsz=320, simplify=False)
        return folder / name if "." in name else name

    return made


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, model):
    try:
        return Analyzer(model(request.param), device="cpu")
    except InputError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(str(error))


def test_hundreds_of_stones_are_each_outlined_and_measured(family):
    scene = stones(19, 23)
    result = family.analyze(scene.rgb[:-3, :-3], mm_per_px=2, scene="belt")
    assert (result.labels.shape, result.labels.dtype) == ((605, 733), np.int32)
    truth, found = match(scene.labels[:-3, :-3], result.labels)
    assert (truth.iou > 0.5).sum() > 330  # of 437, and so past the usual caps of 100 and 300
    assert (found.iou > 0.5).sum() == (truth.iou > 0.5).sum() > 0.8 * len(found.iou)
    assert np.median(result.fragments.feret_min_mm) == pytest.approx(46, rel=0.15)
    assert result.fragments.area_px.sum() == np.count_nonzero(result.labels)


def test_odd_frames_give_labels_of_their_own_size(family):
    frames = [stones(1, 1).rgb[:1, :1], np.full((33, 70, 3), 35, np.uint8)]
    for frame, result in zip(frames, family.analyze_many(frames, mm_per_px=1), strict=True):
        assert result.labels.shape == frame.shape[:2]
        assert result.fragments.area_px.sum() == np.count_nonzero(result.labels)


@pytest.mark.parametrize("name", ["smp", "yolo", "yolo.pt", "yolo.onnx"])
@pytest.mark.parametrize(
    "runtime",
    [
        ("torch", "cpu"),
        pytest.param(("torch", "cuda"), marks=pytest.mark.gpu),
        pytest.param(
            ("tensorrt", "cuda"),
            marks=[pytest.mark.gpu, pytest.mark.skipif(not find_spec("tensorrt"), reason="none")],
        ),
    ],
)
def test_the_runtimes_agree(model, name, runtime):
    backend, device = runtime
    if (name, backend) == ("yolo.onnx", "torch"):
        with pytest.raises(InputError, match="ONNX export does not run with torch"):
            Analyzer(model(name), backend=backend, device=device)
        return
    pair = (
        Analyzer(model(name), device="cpu"),
        Analyzer(model(name), backend=backend, device=device),
    )
    first, second = (a.analyze(stones(5, 7).rgb, mm_per_px=1) for a in pair)
    assert (first.provenance.backend, second.provenance.backend) == ("onnxruntime", backend)
    assert len(first.fragments) > 20
    assert np.median(match(first.labels, second.labels)[0].iou) > 0.98


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("maskrcnn", {"backend": "onnxruntime"}, "Mask R-CNN does not run with onnxruntime; use"),
        ("sam", {"backend": "tensorrt"}, "SAM does not run with tensorrt; use --backend torch"),
        ("classical", {"device": "cuda"}, "classical watershed does not run with cuda"),
        ("yolo", {"precision": "int8"}, "YOLO does not run with int8"),
    ],
)
def test_a_pairing_that_does_not_exist_is_refused_by_name(model, name, options, message):
    with pytest.raises(InputError, match=message):
        Analyzer(model(name), **options)


@pytest.mark.parametrize("name", ["classical", "yolo", "maskrcnn"])
def test_the_commands_take_it(command, model, tmp_path, name):
    write_labelled(stones(4, 4), tmp_path / "set/a.jpg")
    chosen = "--model", model(name), "--device", "cpu"
    done = command("analyze", "set/a.jpg", "--mm-per-px", 1, "--json", "--out", "out", *chosen)
    assert (json.loads(done.stdout)["fines_counted"], "not counted" in done.stderr) == (False, True)
    assert json.loads(command("evaluate", "set", "--json", *chosen).stdout)["f1"] > 0.6
    assert command("segment", "set/a.jpg", "--out", "out", *chosen).returncode == 0
    done = command("export", "set/a.jpg", "--out", "out", *chosen[:2])
    assert ("cannot be exported" in done.stderr) == (name != "yolo")
    if name == "yolo":
        half = Analyzer(tmp_path / "out/model-fp16.onnx").analyze(stones(4, 4).rgb, mm_per_px=1)
        assert len(half.fragments) == pytest.approx(16, abs=4)


def test_a_checkpoint_can_be_trained_further(command, model, tmp_path):
    write_labelled(stones(4, 4), tmp_path / "set/a.jpg")
    options = "--start", model("yolo.pt"), "--steps", 1, "--validation", 0
    assert command("train", "set", "--out", "run", *options).returncode == 0
    before, after = read_bundle(model("yolo")), read_bundle(tmp_path / "run/model.fvm")
    name = "model.model.0.conv.weight"
    assert np.corrcoef(before.parameters[name].ravel(), after.parameters[name].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("suffix", [".pt", ".onnx"])
def test_a_file_that_is_no_model_is_named(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(b"rock")
    with pytest.raises(InputError, match=f"a{suffix}: not a"):
        Analyzer(path)


def test_an_export_needs_neither_ultralytics_nor_torch(model, tmp_path):
    Image.fromarray(stones(4, 4).rgb).save(tmp_path / "a.png")
    hide = "import sys; sys.modules.update(torch=None, ultralytics=None)"
    script = f"{hide}; from fragvision.cli import main; main()"
    for name in ("yolo.onnx", "yolo"):
        arguments = ["analyze", "a.png", "--mm-per-px", "1", "--json", "--model", model(name)]
        printed = subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=tmp_path)
        assert json.loads(printed)["fragments"] == pytest.approx(16, abs=4)


def test_one_module_imports_ultralytics():
    sources = Path(fragvision.__file__).parent.rglob("*.py")
    importing = [p.name for p in sources if "from ultralytics" in p.read_text()]
    assert importing == ["yolo_network.py"]


def test_mixed_precision_leaves_boxes_exact(model):
    network, scene = load_network(read_bundle(model("maskrcnn"))), stones(17, 21)
    frames, labels = torch.tensor(scene.rgb)[None], torch.tensor(scene.labels.astype(np.int16))
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        (found,), _ = network(frames[:, :64])
        loss = network.train().loss(frames, labels[None], [boxes_of(labels)])
    assert (found["boxes"].dtype, bool(loss.isfinite())) == (torch.float32, True)


@pytest.mark.parametrize("degrees", [0, 17, 45])
def test_the_classical_family_outlines_a_plain_block_and_not_the_belt(degrees):
    rgb, corners = (
        np.full((400, 400, 3), 35, np.uint8),
        cv2.boxPoints(((200, 200), (99, 39), degrees)),
    )
    cv2.fillConvexPoly(rgb, (16 * corners).astype(np.int32), (170, 160, 150), shift=4)
    (width,) = Analyzer("classical").analyze(rgb, mm_per_px=1).fragments.feret_min_mm
    assert width == pytest.approx(40, abs=2.5)  # its maps have 2 px cells
