"""Write a model for other programs and precisions, and measure what that does to its results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fragvision.errors import InputError
from fragvision.frames.photos import read_photo
from fragvision.pipeline import Pipeline
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import write_bundle
from fragvision.runtimes.choice import open_runtime
from fragvision.runtimes.onnx_graph import standalone_graph
from fragvision.runtimes.onnx_runtime import OnnxRuntime
from fragvision.segment.families import on_runtime, read_model
from fragvision.settings import Backend, Family, Precision, Processor
from fragvision.shipped import CLASSICAL, SAMS
from fragvision.training.agreement import Drift, drift
from fragvision.training.quantise import calibrated

PRECISIONS: dict[str, Sequence[Precision]] = {
    Family.UNET: (Precision.FP32, Precision.FP16, Precision.INT8),
    Family.YOLO: (Precision.FP32, Precision.FP16),
}


@dataclass(frozen=True)
class Export:
    path: Path
    photos: int  # how many the drift was measured on
    drift: Drift  # from the model in FP32


def export(
    model: str,
    photos: Sequence[Path],
    out: Path,
    precisions: Sequence[Precision] | None,
    *,
    engine: bool,
) -> Iterator[Export]:
    """INT8 is calibrated on every other photo and measured on the rest, so it needs two."""
    bundle = read_model(model) if model not in (CLASSICAL, *SAMS) else None
    if not bundle or not bundle.parameters or bundle.architecture.family not in PRECISIONS:
        raise InputError(f"{model} cannot be exported: only U-Net and YOLO weights can")
    offered = PRECISIONS[bundle.architecture.family]
    precisions = precisions or offered
    if wrong := set(precisions) - set(offered):
        raise InputError(
            f"cannot export {model} in {wrong.pop()}; choose from {', '.join(offered)}"
        )
    if Precision.INT8 in precisions and len(photos) < 2:
        raise InputError("int8 needs at least 2 photos: some to calibrate on and some to check on")
    if engine:  # a missing GPU is reported before any work is done
        open_runtime(bundle, Backend.TENSORRT, Processor.CUDA, Precision.FP16)
    out.mkdir(parents=True, exist_ok=True)
    plain = open_runtime(bundle, Backend.ONNXRUNTIME, Processor.CPU, Precision.FP32)
    reference = Pipeline(on_runtime(model, bundle, plain))

    def measured(path: Path, runtime: Runtime, checks: Sequence[Path]) -> Export:
        assert bundle
        both = reference, Pipeline(on_runtime(model, bundle, runtime))
        results = ([a.analyze(rgb, mm_per_px=1) for a in both] for rgb in map(read_photo, checks))
        return Export(path, len(checks), drift((a, b) for a, b in results))

    for precision in precisions:
        path, checks = out / f"{Path(model).stem}-{precision}.onnx", photos
        if precision is Precision.INT8:
            bundle, checks = calibrated(bundle, map(read_photo, photos[::2])), photos[1::2]
            write_bundle(bundle, path.with_suffix(".fvm"))
            runtime = open_runtime(bundle, Backend.ONNXRUNTIME, Processor.CPU, precision)
            yield measured(path.with_suffix(".fvm"), runtime, checks)
        graph = standalone_graph(bundle, precision)
        path.write_bytes(graph)
        yield measured(path, OnnxRuntime(bundle, precision, graph), checks)
        if engine:
            from fragvision.runtimes.tensorrt_runtime import TensorRt

            runtime = open_runtime(bundle, Backend.TENSORRT, Processor.CUDA, precision)
            assert isinstance(runtime, TensorRt)
            path.with_suffix(".engine").write_bytes(bytes(runtime.engine(1)[0].serialize()))
            yield measured(path.with_suffix(".engine"), runtime, checks)
