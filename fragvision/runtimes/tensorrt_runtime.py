"""Run a bundle in TensorRT 10 or 11. Precision comes from the graph, as version 11 requires."""

import logging
from typing import Any

import tensorrt
import torch
from torch import Tensor

from fragvision.devices import Device
from fragvision.errors import InputError
from fragvision.runtimes import Runtime, maps
from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.engine_cache import cached_engine
from fragvision.runtimes.onnx_graph import standalone_graph
from fragvision.settings import Backend, Precision

MOST_FRAMES = 16  # in one call; an engine reserves memory for its largest input
TUNED_SIDE_PX = 1024
LOGGER = tensorrt.Logger(tensorrt.Logger.WARNING)


def build_plan(graph: bytes, frames: int) -> bytes:
    """A serialised engine for up to this many frames of any size up to a tile."""
    builder = tensorrt.Builder(LOGGER)
    # Version 10 needs the flag, and version 11 accepts it.
    network = builder.create_network(
        1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
    )
    parser = tensorrt.OnnxParser(network, LOGGER)
    if not parser.parse(graph):
        causes = "; ".join(str(parser.get_error(i)) for i in range(parser.num_errors))
        raise InputError(f"TensorRT cannot read this model: {causes}")
    given, profile = network.get_input(0), builder.create_optimization_profile()
    # The first dimension is the batch, and any other that is left open is a side of the frame.
    shapes = [
        tuple(n if n > 0 else side if axis else count for axis, n in enumerate(given.shape))
        for count, side in ((1, maps.ALIGN_PX), (frames, TUNED_SIDE_PX), (frames, maps.TILE_PX))
    ]
    profile.set_shape(given.name, *shapes)
    config = builder.create_builder_config()
    config.clear_flag(tensorrt.BuilderFlag.TF32)
    config.add_optimization_profile(profile)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise InputError("TensorRT could not build an engine; its own messages above say why")
    return bytes(plan)


class TensorRt(Runtime):
    backend = Backend.TENSORRT

    def __init__(self, bundle: Bundle, precision: Precision, device: Device) -> None:
        if tensorrt.__version__.split(".")[0] not in ("10", "11"):
            raise InputError(f"TensorRT {tensorrt.__version__} is installed; install 10 or 11")
        self.precision, self.device, self._bundle = precision, device, bundle
        self._runtime, self._stream = tensorrt.Runtime(LOGGER), torch.cuda.Stream()
        self._engines: dict[int, tuple[Any, Any]] = {}

    def engine(self, frames: int) -> tuple[Any, Any]:
        """The engine and its execution context for this many frames, up to MOST_FRAMES."""
        room = 1 << (frames - 1).bit_length()

        def build() -> bytes:
            logging.getLogger(__name__).warning("Building a TensorRT engine, which takes minutes.")
            return build_plan(standalone_graph(self._bundle, self.precision), room)

        if room not in self._engines:
            gpu = torch.cuda.get_device_name(), torch.cuda.get_device_capability()
            model = self._bundle.sha256, self.precision, room, maps.TILE_PX
            engine = cached_engine(
                (*model, tensorrt.__version__, *gpu), build, self._runtime.deserialize_cuda_engine
            )
            if (context := engine.create_execution_context()) is None:
                raise InputError(f"too little GPU memory for batches of {room}; use smaller ones")
            self._engines[room] = engine, context
        return self._engines[room]

    def outputs(self, given: Tensor) -> list[Tensor]:
        # On CUDA's default stream TensorRT would synchronise the whole GPU.
        self._stream.wait_stream(torch.cuda.current_stream())
        parts = [self._enqueue(some) for some in given.split(MOST_FRAMES)]
        torch.cuda.current_stream().wait_stream(self._stream)
        return [(torch.cat(x) if len(x) > 1 else x[0]).float() for x in zip(*parts, strict=True)]

    def _enqueue(self, given: Tensor) -> list[Tensor]:
        engine, context = self.engine(len(given))
        first, *names = map(engine.get_tensor_name, range(engine.num_io_tensors))
        if context.set_input_shape(first, tuple(given.shape)):
            outputs = [
                self.device.empty(
                    tuple(context.get_tensor_shape(name)),
                    "float16" if engine.get_tensor_dtype(name) == tensorrt.float16 else "float32",
                )
                for name in names
            ]
            places = zip((first, *names), (given, *outputs), strict=True)
            bound = all(context.set_tensor_address(name, x.data_ptr()) for name, x in places)
            if bound and context.execute_async_v3(self._stream.cuda_stream):
                return outputs
        raise RuntimeError(f"TensorRT refused an input of shape {tuple(given.shape)}")
