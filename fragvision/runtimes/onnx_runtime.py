"""Run a bundle in ONNX Runtime, on the CPU."""

import numpy as np
import onnxruntime
from numba import config

from fragvision.devices import Device
from fragvision.devices.cpu import CPU
from fragvision.runtimes.bundle import Bundle
from fragvision.settings import Backend, Precision


def open_session(graph: bytes, parameters: dict[str, np.ndarray]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Left alone, ONNX Runtime takes every core of the host, even those this process may not use.
    options.intra_op_num_threads = config.NUMBA_NUM_THREADS
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(v) for v in parameters.values()]
    if values:
        options.add_external_initializers(list(parameters), values)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxRuntime:
    backend = Backend.ONNXRUNTIME
    device: Device = CPU

    def __init__(
        self, bundle: Bundle, precision: Precision = Precision.FP32, standalone: bytes = b""
    ) -> None:
        """Runs the bundle's own FP32 graph, or a standalone one that is in another precision."""
        self.precision = precision
        self._bundle = bundle  # the session may read its parameters in place
        self._session = open_session(
            standalone or bundle.graph, {} if standalone else bundle.parameters
        )

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {"frames": frames})[0])
