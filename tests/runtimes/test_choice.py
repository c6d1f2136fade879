import sys
from types import SimpleNamespace

import pytest
import torch

from fragvision import Analyzer, InputError
from fragvision.runtimes import choice
from fragvision.settings import Backend, Precision, Processor

PLAIN = SimpleNamespace(int8_graph=b"", integer_graph=b"")
SHIPPED = SimpleNamespace(int8_graph=b"", integer_graph=b"graph")
EXPORTED = SimpleNamespace(int8_graph=b"graph", integer_graph=b"")


def resolve(asked, bundle=PLAIN):
    backend, device, precision = asked.split()
    wanted = Backend(backend), Processor(device), Precision(precision)
    return " ".join(choice.resolve(bundle, *wanted))


@pytest.mark.parametrize(
    ("gpu", "bundle", "asked", "given"),
    [
        (False, PLAIN, "auto auto auto", "onnxruntime cpu fp32"),
        (True, PLAIN, "auto auto auto", "torch cuda fp16"),
        (True, PLAIN, "auto cpu auto", "onnxruntime cpu fp32"),
        (True, PLAIN, "onnxruntime auto auto", "onnxruntime cpu fp32"),
        (False, PLAIN, "torch auto auto", "torch cuda fp16"),
        (False, PLAIN, "auto auto fp16", "torch cuda fp16"),
        (False, PLAIN, "torch cpu auto", "torch cpu fp32"),
        (False, EXPORTED, "auto auto auto", "onnxruntime cpu int8"),
        (False, EXPORTED, "auto auto fp32", "onnxruntime cpu fp32"),
        (True, EXPORTED, "auto cuda auto", "tensorrt cuda int8"),
        (True, EXPORTED, "torch auto auto", "torch cuda fp16"),
        (False, SHIPPED, "auto auto auto", "onnxruntime cpu int8"),
        (False, SHIPPED, "auto auto fp32", "onnxruntime cpu fp32"),
        (True, SHIPPED, "auto auto auto", "torch cuda fp16"),
        (True, SHIPPED, "auto auto int8", "onnxruntime cpu int8"),
        (True, SHIPPED, "tensorrt auto auto", "tensorrt cuda fp16"),
    ],
)
def test_what_auto_means(monkeypatch, gpu, bundle, asked, given):
    monkeypatch.setattr(choice, "gpu_is_usable", lambda: gpu)
    assert resolve(asked, bundle) == given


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


def test_the_integers_for_a_cpu_are_not_given_to_tensorrt():
    with pytest.raises(InputError, match="fragvision export"):
        resolve("tensorrt auto int8", SHIPPED)


def test_missing_tensorrt_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.delitem(sys.modules, "fragvision.runtimes.tensorrt_runtime", raising=False)
    with pytest.raises(InputError, match=r"\[tensorrt\]"):
        Analyzer("fast", backend="tensorrt")
