import json

import numpy as np
import onnx
import pytest
from PIL import Image

from fragvision import Analyzer


def test_bench_keeps_what_ran_and_names_what_could_not(command, tmp_path):
    done = command(
        *("bench", "--model", "fast", "--backend", "onnxruntime", "--size", "320x200"),
        *(
            "--precision",
            "fp32",
            "--precision",
            "fp16",
            "--batch",
            2,
            "--seconds",
            0,
            "--out",
            "out",
        ),
    )
    assert done.returncode == 1
    assert "fast onnxruntime fp16 320x200 x2: onnxruntime on cpu does not run fp16" in done.stderr
    report = json.loads((tmp_path / "out/bench.json").read_text())
    (result,) = report["results"]
    assert report["hardware"]["cpu"] in done.stdout
    assert list(result["stages_ms"]) == ["decode", "prepare", "network", "post-process", "measure"]
    assert 0 < result["median_ms"] <= result["p99_ms"]
    assert result["fragments"] > 20
    assert result["peak_host_mb"] > 50
    assert np.asarray(Image.open(tmp_path / "out/bench.png")).std() > 10


@pytest.mark.parametrize("size", ["big", "0x5", "100000x100000"])
def test_bench_refuses_a_wrong_size(command, size):
    assert "WIDTHxHEIGHT" in command("bench", "--size", size).stderr


def test_exports_are_in_their_precision_and_their_drift_is_reported(command, tmp_path, pile):
    for i, half in enumerate(np.split(pile, 2)):
        Image.fromarray(half).save(tmp_path / f"{i}.png")
    done = command("export", "0.png", "1.png", "--out", "out")
    assert done.returncode == 0, done.stderr
    fp32, fp16, quick, int8 = (
        [float(v) for v in row.split()[-6:]] for row in done.stdout.splitlines()[2:]
    )
    assert fp32[:3] == [2, 100, 100]
    assert abs(fp16[4]) < 1
    assert int8[0] == quick[0] == 1  # not the photo that it was calibrated on
    assert 50 < int8[1] < 100
    assert 85 < quick[1] < 100

    for name, kind in {"fp32": "FLOAT", "fp16": "FLOAT16", "int8": "INT8"}.items():
        model = onnx.load(tmp_path / f"out/fast-{name}.onnx")
        onnx.checker.check_model(model, full_check=True)
        largest = max(model.graph.initializer, key=lambda tensor: np.prod(tensor.dims))
        assert largest.data_type == getattr(onnx.TensorProto, kind)
    assert Analyzer(tmp_path / "out/fast-int8.fvm").provenance.precision == "int8"


def test_the_int8_graph_is_in_the_form_that_tensorrt_requires(calibrated):
    graph = onnx.load_from_string(calibrated.int8_graph).graph
    values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    zero_points = [values[n.input[2]] for n in graph.node if n.op_type.endswith("uantizeLinear")]
    assert len(zero_points) > 20
    assert all(zero.dtype == np.int8 and not zero.any() for zero in zero_points)
