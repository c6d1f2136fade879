"""Open the runtime that was asked for, or say why it cannot be had. There is no fallback."""

import ctypes
import os
from importlib.util import find_spec

from fragvision.devices import Device
from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Bundle
from fragvision.settings import Backend, Precision, Processor

# The first precision of each is its default.
OFFERED = {
    (Backend.ONNXRUNTIME, Processor.CPU): (Precision.FP32, Precision.INT8),
    (Backend.TORCH, Processor.CPU): (Precision.FP32, Precision.FP16, Precision.BF16),
    (Backend.TORCH, Processor.CUDA): (Precision.FP16, Precision.BF16, Precision.FP32),
    (Backend.TENSORRT, Processor.CUDA): (Precision.FP16, Precision.FP32, Precision.INT8),
}


def gpu_is_usable() -> bool:
    """Whether the gpu extra is installed and sees a GPU. The cheapest questions come first."""
    if not all(map(find_spec, ("numba_cuda", "torch", "timm"))):
        return False
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def resolve(
    bundle: Bundle, backend: Backend, device: Processor, precision: Precision
) -> tuple[Backend, Processor, Precision]:
    """Replace each `auto`. A bundle that was exported in INT8 is meant to run so everywhere."""
    calibrated = bool(bundle.int8_graph)
    wants_int8 = precision is Precision.INT8 or (precision is Precision.AUTO and calibrated)
    if device is Processor.AUTO:
        on_gpu = backend in (Backend.TORCH, Backend.TENSORRT)
        if backend is Backend.AUTO and not wants_int8:
            on_gpu = precision in (Precision.FP16, Precision.BF16) or gpu_is_usable()
        device = Processor.CUDA if on_gpu else Processor.CPU
    if backend is Backend.AUTO:
        gpu_backend = Backend.TENSORRT if wants_int8 else Backend.TORCH
        backend = gpu_backend if device is Processor.CUDA else Backend.ONNXRUNTIME
    if (offered := OFFERED.get((backend, device))) is None:
        others = " or ".join(b for b, d in OFFERED if d is device)
        raise InputError(f"{backend} does not run on {device} here; use --backend {others}")
    if backend is Backend.ONNXRUNTIME and bundle.integer_graph:
        calibrated = wants_int8 = True
    if precision is Precision.AUTO:
        precision = Precision.INT8 if wants_int8 and Precision.INT8 in offered else offered[0]
    if precision not in offered:
        raise InputError(
            f"{backend} on {device} does not run {precision}; use --precision "
            f"{' or '.join(offered)}, or another --backend"
        )
    if precision is Precision.INT8 and not calibrated:
        raise InputError(
            f"this model is not calibrated for int8 in {backend}; make one that is with "
            "fragvision export PHOTOS --precision int8, and give that as --model"
        )
    return backend, device, precision


def open_runtime(
    bundle: Bundle, backend: Backend, device: Processor, precision: Precision
) -> Runtime:
    backend, device, precision = resolve(bundle, backend, device, precision)
    if backend is Backend.ONNXRUNTIME:
        from fragvision.runtimes.onnx_runtime import OnnxRuntime

        if precision is Precision.INT8:
            return OnnxRuntime(bundle, precision, bundle.integer_graph or bundle.int8_graph)
        if bundle.graph:
            return OnnxRuntime(bundle, precision)
        from fragvision.runtimes.onnx_graph import standalone_graph

        return OnnxRuntime(bundle, precision, standalone_graph(bundle, precision))
    if backend is Backend.TENSORRT:
        with needs_extra("tensorrt"):
            from fragvision.runtimes.tensorrt_runtime import TensorRt

            return TensorRt(bundle, precision, _gpu())
    with needs_extra("gpu"):
        from fragvision.runtimes.torch_runtime import TorchOnCpu, TorchOnCuda

        if device is Processor.CPU:
            return TorchOnCpu(bundle, precision)
        return TorchOnCuda(bundle, precision, _gpu())


def check_gpu() -> None:
    import torch

    if not torch.cuda.is_available():
        cause = (
            "sees no NVIDIA GPU; check nvidia-smi"
            if torch.version.cuda
            else "has no CUDA; install a CUDA build"
        )
        raise InputError(f"torch {torch.__version__} {cause}, or use --device cpu")


def _gpu() -> Device:
    check_gpu()
    from numba import cuda

    from fragvision.devices.cuda import Cuda

    if not cuda.is_available():
        raise InputError('Numba cannot use the GPU; pip install ".[gpu]", or use --device cpu')
    return Cuda()
