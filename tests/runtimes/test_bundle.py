import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from fragvision import InputError
from fragvision.runtimes.bundle import read_bundle, write_bundle
from fragvision.shipped import MODELS, model_path


@pytest.mark.parametrize("model", MODELS)
def test_shipped_bundles_are_small_and_hold_half_precision_kernels(model):
    assert model_path(model).stat().st_size < 15e6
    with zipfile.ZipFile(model_path(model)) as archive:
        stored = np.load(archive.open("parameters.npz"), allow_pickle=False)
        assert {v.dtype.name for v in stored.values() if v.ndim > 1} == {"float16"}


def test_a_bundle_survives_writing_and_reading(tmp_path, calibrated):
    write_bundle(calibrated, tmp_path / "a.fvm")
    assert read_bundle(tmp_path / "a.fvm").sha256 == calibrated.sha256 != read_bundle("fast").sha256


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-99], lambda b: b[:9999] + b"?" + b[10000:]]
)
def test_a_damaged_bundle_is_named(tmp_path, damage):
    (tmp_path / "a.fvm").write_bytes(damage(model_path("fast").read_bytes()))
    with pytest.raises(InputError, match=r"a\.fvm: not a readable model bundle"):
        read_bundle(tmp_path / "a.fvm")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.fvm", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="upgrade"):
        read_bundle(tmp_path / "a.fvm")


def test_a_manifest_of_the_first_release_opens(tmp_path):
    with zipfile.ZipFile(model_path("fast")) as new, zipfile.ZipFile(tmp_path / "old", "w") as old:
        manifest = json.loads(new.read("manifest.json"))
        del manifest["architecture"]["design"], manifest["thresholds"]["mirror_px"]
        old.writestr("manifest.json", json.dumps(manifest))
        for name in ("graph.onnx", "parameters.npz"):
            old.writestr(name, new.read(name))
    same = replace(read_bundle("fast"), integer_graph=b"")
    assert read_bundle(tmp_path / "old").sha256 == same.sha256
