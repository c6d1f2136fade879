"""Run a bundle in ONNX Runtime, on the CPU."""

import numpy as np
import onnxruntime
from numba import config

from fragvision.devices import Device
from fragvision.devices.cpu import CPU
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Bundle
from fragvision.settings import Backend, Precision


def open_session(graph: bytes, parameters: dict[str, np.ndarray]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Left alone, ONNX Runtime takes every core of the host, even those this process may not use.
    options.intra_op_num_threads = config.NUMBA_NUM_THREADS
    parameters = {k: v for k, v in parameters.items() if k.encode() in graph}  # some only train
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(v) for v in parameters.values()]
    if values:
        options.add_external_initializers(list(parameters), values)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxRuntime(Runtime):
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
        self._input = self._session.get_inputs()[0].name

    def outputs(self, given: np.ndarray) -> list[np.ndarray]:
        return [np.asarray(x, np.float32) for x in self._session.run(None, {self._input: given})]
