"""Calibrate a network to INT8 on a site's photos."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from fragvision.devices.cpu import CPU
from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.onnx_graph import standalone_graph
from fragvision.segment.scales import pyramid
from fragvision.settings import Precision
from fragvision.training.integer_graph import with_integers

CROP_PX = 512
MOST_CROPS = 16  # that are held in memory through the whole network


def _crops(frames: Iterable[np.ndarray], octaves: int) -> Iterator[np.ndarray]:
    """The middle of each frame, at each scale at which the network will see it."""
    for frame in frames:
        for level in pyramid(CPU, frame[None], octaves):
            top, left = (max(side - CROP_PX, 0) // 2 for side in level.shape[1:3])
            yield CPU.pad(level[:, top : top + CROP_PX, left : left + CROP_PX], CROP_PX, CROP_PX)


class _Feed(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, crops: Iterable[np.ndarray]) -> None:
        self._inputs = ({"frames": crop} for crop in crops)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def calibrated(bundle: Bundle, frames: Iterable[np.ndarray]) -> Bundle:
    crops = list(_crops(frames, bundle.thresholds.scale_octaves))
    some = np.concatenate(crops[:: -(-len(crops) // MOST_CROPS)])
    return replace(with_integers(bundle, some), int8_graph=_portable(bundle, crops))


def _portable(bundle: Bundle, crops: list[np.ndarray]) -> bytes:
    """An ONNX graph with Q/DQ nodes: symmetric, and with float biases, as TensorRT requires.

    The last convolution stays in floating point, since the watershed follows faint slopes.
    """
    model = onnx.load_from_string(standalone_graph(bundle, Precision.FP32))
    convolutions = [node.name for node in model.graph.node if node.op_type == "Conv"]
    quantization.quant_utils.add_pre_process_metadata(model)  # it is folded already
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        quantization.quantize_static(
            model,
            path,
            _Feed(crops),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "MaxPool"],
            nodes_to_exclude=convolutions[-1:],
            per_channel=True,
            extra_options={"ActivationSymmetric": True, "QuantizeBias": False},
        )
        return path.read_bytes()
