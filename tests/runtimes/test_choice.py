import sys

import pytest
import torch

from fragvision import Analyzer, InputError
from fragvision.runtimes import choice
from fragvision.settings import Backend, Precision, Processor


def resolve(asked, calibrated=False):
    backend, device, precision = asked.split()
    wanted = Backend(backend), Processor(device), Precision(precision)
    return " ".join(choice.resolve(*wanted, calibrated=calibrated))


@pytest.mark.parametrize(
    ("gpu", "calibrated", "asked", "given"),
    [
        (False, False, "auto auto auto", "onnxruntime cpu fp32"),
        (True, False, "auto auto auto", "torch cuda fp16"),
        (True, False, "auto cpu auto", "onnxruntime cpu fp32"),
        (True, False, "onnxruntime auto auto", "onnxruntime cpu fp32"),
        (False, False, "torch auto auto", "torch cuda fp16"),
        (False, False, "auto auto fp16", "torch cuda fp16"),
        (False, False, "torch cpu auto", "torch cpu fp32"),
        (False, True, "auto auto auto", "onnxruntime cpu int8"),
        (False, True, "auto auto fp32", "onnxruntime cpu fp32"),
        (True, True, "auto cuda auto", "tensorrt cuda int8"),
        (True, True, "torch auto auto", "torch cuda fp16"),
    ],
)
def test_what_auto_means(monkeypatch, gpu, calibrated, asked, given):
    monkeypatch.setattr(choice, "gpu_is_usable", lambda: gpu)
    assert resolve(asked, calibrated) == given


@pytest.mark.parametrize(
    ("asked", "remedy"),
    [
        ("onnxruntime cuda auto", "--backend torch or tensorrt"),
        ("tensorrt cpu auto", "--backend onnxruntime or torch"),
        ("onnxruntime auto fp16", "--precision fp32 or int8"),
        ("tensorrt auto bf16", "--precision fp16 or fp32 or int8"),
        ("auto auto int8", "fragvision export"),
    ],
)
def test_a_pairing_that_does_not_exist_is_refused_with_its_remedy(asked, remedy):
    with pytest.raises(InputError, match=remedy):
        resolve(asked)


@pytest.mark.parametrize("asked", [{"backend": "torch"}, {"device": "cuda"}, {"precision": "fp16"}])
def test_a_missing_gpu_is_an_error_and_not_the_cpu(monkeypatch, asked):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="or use --device cpu"):
        Analyzer("fast", **asked)


def test_missing_tensorrt_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.delitem(sys.modules, "fragvision.runtimes.tensorrt_runtime", raising=False)
    with pytest.raises(InputError, match=r"\[tensorrt\]"):
        Analyzer("fast", backend="tensorrt")
