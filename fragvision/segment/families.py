"""Open the segmenter that `--model` names, or refuse a pairing that does not exist."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Bundle, read_bundle
from fragvision.runtimes.choice import check_gpu, gpu_is_usable, open_runtime
from fragvision.segment.classical import ClassicalSegmenter
from fragvision.segment.segmenter import Segmenter
from fragvision.segment.unet import UNetSegmenter
from fragvision.segment.yolo import YoloSegmenter
from fragvision.segment.yolo_files import inlet_of, read_yolo
from fragvision.settings import Backend, Family, Precision, Processor
from fragvision.shipped import CLASSICAL, SAMS, model_path

if TYPE_CHECKING:
    from fragvision.runtimes.mixed import Mixed


def read_model(model: str | Path) -> Bundle:
    path = model_path(model)
    return read_yolo(path) if path.suffix.lower() in (".pt", ".onnx") else read_bundle(model)


def on_runtime(model: str | Path, bundle: Bundle, runtime: Runtime) -> Segmenter:
    name = Path(model).name
    if bundle.architecture.family == Family.YOLO:
        return YoloSegmenter(name, bundle, runtime, inlet_of(name, bundle))
    return UNetSegmenter(name, bundle, runtime)


def open_segmenter(
    model: str | Path, backend: Backend, device: Processor, precision: Precision
) -> Segmenter:
    if model == CLASSICAL:
        _only("the classical watershed", backend, [])
        _only("the classical watershed", device, [Processor.CPU])
        _only("the classical watershed", precision, [Precision.FP32])
        return ClassicalSegmenter()
    if model in SAMS or Path(model, "config.json").is_file():
        mixed = _mixed("SAM", backend, device, precision)
        with needs_extra("train"):
            from fragvision.segment.sam import SamSegmenter, weights_folder
        return SamSegmenter(
            Path(model).name, weights_folder(SAMS.get(str(model), str(model))), mixed
        )

    bundle = read_model(model)
    if bundle.architecture.family == Family.MASKRCNN:
        mixed = _mixed("Mask R-CNN", backend, device, precision)
        with needs_extra("train"):
            from fragvision.segment.mask_rcnn import MaskRcnnSegmenter
        return MaskRcnnSegmenter(Path(model).name, bundle, mixed)
    if bundle.architecture.family == Family.YOLO:
        _only("YOLO", precision, [Precision.FP32, Precision.FP16])
        if not bundle.parameters:
            return _exported_yolo(Path(model).name, bundle, backend, device, precision)
    return on_runtime(model, bundle, open_runtime(bundle, backend, device, precision))


def _exported_yolo(
    name: str, bundle: Bundle, backend: Backend, device: Processor, precision: Precision
) -> Segmenter:
    """Its graph fixes its precision, and torch cannot run it."""
    inlet = inlet_of(name, bundle)
    own = Precision.FP16 if inlet.dtype == "float16" else Precision.FP32
    _only("a YOLO's ONNX export", backend, [Backend.ONNXRUNTIME, Backend.TENSORRT])
    _only(name, precision, [own])
    if backend is Backend.AUTO:
        backend = Backend.TENSORRT if device is Processor.CUDA else Backend.ONNXRUNTIME
    runtime = open_runtime(bundle, backend, device, Precision.FP32)
    runtime.precision = own
    return YoloSegmenter(name, bundle, runtime, inlet)


def _only(family: str, asked: str, offered: Sequence[str]) -> None:
    if asked != "auto" and asked not in offered:
        option = {Backend: "backend", Processor: "device", Precision: "precision"}[type(asked)]  # type: ignore[index]
        choices = " or ".join(offered) or "auto"
        raise InputError(f"{family} does not run with {asked}; use --{option} {choices}")


def _mixed(family: str, backend: Backend, device: Processor, precision: Precision) -> "Mixed":
    _only(family, backend, [Backend.TORCH])
    _only(family, precision, [Precision.FP32, Precision.FP16, Precision.BF16])
    with needs_extra("train"):
        from fragvision.runtimes.mixed import Mixed, usual_precision
    if device is Processor.AUTO:
        device = Processor.CUDA if gpu_is_usable() else Processor.CPU
    if device is Processor.CUDA:
        check_gpu()
    return Mixed(device, usual_precision(device) if precision is Precision.AUTO else precision)
