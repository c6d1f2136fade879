"""Run a bundle in TensorRT 10 or 11. Precision comes from the graph, as version 11 requires."""

import logging
from typing import Any

import tensorrt
import torch
from torch import Tensor

from fragvision.devices import Device
from fragvision.errors import InputError
from fragvision.runtimes import maps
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
    profile = builder.create_optimization_profile()
    profile.set_shape(
        "frames",
        (1, maps.ALIGN_PX, maps.ALIGN_PX, 3),
        (frames, TUNED_SIDE_PX, TUNED_SIDE_PX, 3),
        (frames, maps.TILE_PX, maps.TILE_PX, 3),
    )
    config = builder.create_builder_config()
    config.clear_flag(tensorrt.BuilderFlag.TF32)
    config.add_optimization_profile(profile)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise InputError("TensorRT could not build an engine; its own messages above say why")
    return bytes(plan)


class TensorRt:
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

    def __call__(self, frames: Tensor) -> Tensor:
        count, height, width, _ = frames.shape
        shape = (count, maps.COUNT, height // maps.CELL_PX, width // maps.CELL_PX)
        predicted: Tensor = self.device.empty(shape, "float32")
        # On CUDA's default stream TensorRT would synchronise the whole GPU.
        self._stream.wait_stream(torch.cuda.current_stream())
        for given, wanted in zip(
            frames.split(MOST_FRAMES), predicted.split(MOST_FRAMES), strict=True
        ):
            _, context = self.engine(len(given))
            if not (
                context.set_input_shape("frames", tuple(given.shape))
                and context.set_tensor_address("frames", given.data_ptr())
                and context.set_tensor_address("maps", wanted.data_ptr())
                and context.execute_async_v3(self._stream.cuda_stream)
            ):
                raise RuntimeError(f"TensorRT refused frames of shape {tuple(given.shape)}")
        torch.cuda.current_stream().wait_stream(self._stream)
        return predicted
