"""What every runtime promises. Those that need a GPU skip without one."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch

from fragvision import Analyzer
from fragvision.pipeline import Pipeline
from fragvision.runtimes.bundle import read_bundle
from fragvision.runtimes.choice import OFFERED, open_runtime
from fragvision.runtimes.network import load_network
from fragvision.segment.unet import UNetSegmenter
from fragvision.settings import Backend, Precision, Processor
from fragvision.shipped import MODELS
from fragvision.training.agreement import drift

# The mean error of a map, and the change of P80 in percent.
ALLOWED = {"fp32": (1e-5, 0.1), "fp16": (1e-3, 1), "bf16": (5e-3, 3), "int8": (2e-2, 8)}


def cases():
    for (backend, device), precisions in OFFERED.items():
        marks = []
        if device == "cuda":
            marks += [pytest.mark.gpu]
        if backend == "tensorrt":
            marks += [pytest.mark.skipif(not find_spec("tensorrt"), reason="no TensorRT")]
        for precision in precisions:
            name = f"{backend}-{device}-{precision}"
            yield pytest.param((backend, device, precision), marks=marks, id=name)


@pytest.fixture(scope="module", params=list(cases()))
def runtime(request, calibrated):
    return open_runtime(calibrated, *request.param)


@pytest.mark.parametrize("model", MODELS)
def test_a_shipped_bundle_gives_the_same_maps_in_torch_and_onnx_runtime(model, pile):
    bundle, frames = read_bundle(model), np.stack([pile[:256, :320], pile[-256:, -320:]])
    with torch.no_grad():
        expected = load_network(bundle)(torch.tensor(frames)).numpy()
    assert expected.std() > 0.2
    runtime = open_runtime(bundle, *next(cases()).values[0])
    assert np.abs(runtime(frames) - expected).max() < 1e-4
    integers = open_runtime(bundle, Backend.ONNXRUNTIME, Processor.CPU, Precision.INT8)
    assert 1e-4 < np.abs(integers(frames) - expected).mean() < 0.01


def test_maps_match_the_plain_network_and_belong_to_the_caller(runtime, calibrated, pile):
    # Shapes come back, so that a GPU replays its graphs on new values.
    batches = [
        [pile[i : i + 96, :128], pile[i : i + 96, -128:]][: 1 + i % 2] for i in range(0, 801, 101)
    ]
    results = [runtime(frames) for frames in runtime.device.feed(batches)]
    network = load_network(calibrated).requires_grad_(False)
    for batch, result in zip(batches, results, strict=True):
        maps, expected = runtime.device.download(result), network(torch.tensor(np.stack(batch)))
        assert (maps.dtype, maps.shape) == (np.float32, expected.shape)
        assert maps.flags.c_contiguous
        assert np.abs(maps - expected.numpy()).mean() < ALLOWED[runtime.precision][0]


def test_fragments_match_the_reference_and_say_what_ran(runtime, calibrated, pile):
    frames = [pile[:701, :803], pile[-701:, -803:], pile[:701, -803:]]
    plain = Analyzer("fast", device="cpu", precision="fp32")
    pipelines = plain, Pipeline(UNetSegmenter("fast", calibrated, runtime))
    before, after = (list(p.analyze_many(frames, mm_per_px=1, batch=2)) for p in pipelines)
    moved = drift(zip(before, after, strict=True))
    assert abs(moved.p80_change_pct) < ALLOWED[runtime.precision][1]
    assert moved.matched_area_pct > (90 if runtime.precision == "int8" else 97)
    ran = after[0].provenance
    assert (ran.backend, ran.precision) == (runtime.backend, runtime.precision)
