"""Run a bundle in torch: on a GPU with CUDA graphs, or on the CPU."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fragvision.devices import Device
from fragvision.devices.cpu import CPU
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.network import folded_network
from fragvision.settings import Backend, Precision

KEPT_SHAPES = 32


class TorchOnCpu(Runtime):
    backend = Backend.TORCH
    device: Device = CPU

    def __init__(self, bundle: Bundle, precision: Precision) -> None:
        self.precision = precision
        self._network = folded_network(bundle, precision)

    def outputs(self, given: np.ndarray) -> list[np.ndarray]:
        return [x.numpy() for x in _listed(self._network(torch.tensor(given)))]


class TorchOnCuda(Runtime):
    """Maps of a shape that comes a second time are captured as a CUDA graph, and then replayed."""

    backend = Backend.TORCH

    def __init__(self, bundle: Bundle, precision: Precision, device: Device) -> None:
        self.precision, self.device = precision, device
        self._network = folded_network(bundle, precision).cuda()
        self._pool = torch.cuda.graph_pool_handle()  # or each shape would hold memory of its own
        self._replays: OrderedDict[torch.Size, Callable[[Tensor], Tensor] | None] = OrderedDict()

    def __call__(self, frames: Tensor) -> Tensor:
        replay = None
        if frames.shape in self._replays:
            replay = self._replays.pop(frames.shape) or capture(self._run, frames, self._pool)
        self._replays[frames.shape] = replay
        if len(self._replays) > KEPT_SHAPES:
            self._replays.popitem(last=False)
        return replay(frames).clone() if replay else self._run(frames)

    def _run(self, frames: Tensor) -> Tensor:
        return self.outputs(frames)[0]

    def outputs(self, given: Tensor) -> list[Tensor]:
        # Left alone, cuDNN would round FP32 convolutions to TF32.
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return _listed(self._network(given))


def _listed(outputs: Tensor | list[Tensor]) -> list[Tensor]:
    return [x.contiguous() for x in ([outputs] if isinstance(outputs, Tensor) else outputs)]


def capture(
    function: Callable[[Tensor], Tensor], example: Tensor, pool: Any = None
) -> Callable[[Tensor], Tensor]:
    """The function as a CUDA graph. Its output lasts until any graph of its pool runs again."""
    given, graph, stream = example.clone(), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        function(given)  # libraries set up their workspaces now, which they cannot during capture
    # The thread that uploads the next batch may go on calling CUDA meanwhile.
    with torch.cuda.graph(graph, pool, stream=stream, capture_error_mode="thread_local"):
        output = function(given)

    def replay(values: Tensor) -> Tensor:
        given.copy_(values)
        graph.replay()
        return output

    return replay
