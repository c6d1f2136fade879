"""An NVIDIA GPU as a device: torch holds the arrays, and Numba runs the kernels on them."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numba import cuda
from torch import Tensor
from torch.nn import functional

from fragvision.devices.cuda_kernels import compiled

LEAST_BLOCKS, MOST_BLOCKS = 128, 65_535  # Numba warns below the one; CUDA refuses above the other


class Cuda:
    place = "cuda"

    @cached_property
    def name(self) -> str:
        return f"cuda ({torch.cuda.get_device_name()})"

    def feed(self, batches: Iterable[Sequence[np.ndarray]]) -> Iterator[Tensor]:
        """While one batch is worked on, a thread pins the next and copies it on its own stream."""
        ready = None
        for batch in batches:
            sending = self._sender.submit(self._send, batch)
            if ready is not None:
                yield ready
            ready = sending.result()
            torch.cuda.current_stream().wait_stream(self._copies)
            ready.record_stream(torch.cuda.current_stream())
        if ready is not None:
            yield ready

    @cached_property
    def _sender(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1)

    @cached_property
    def _copies(self) -> Any:
        return torch.cuda.Stream()

    def _send(self, batch: Sequence[np.ndarray]) -> Tensor:
        # torch keeps pinned blocks for reuse, and holds each until the copy from it has ended.
        pinned = torch.empty((len(batch), *batch[0].shape), dtype=torch.uint8, pin_memory=True)
        np.stack(batch, out=pinned.numpy())
        with torch.cuda.stream(self._copies):
            return pinned.to(self.place, non_blocking=True)

    def upload(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.place)

    def download(self, array: Tensor) -> np.ndarray:
        return array.cpu().numpy()

    def wait(self) -> None:
        torch.cuda.synchronize()

    def empty(self, shape: Sequence[int], dtype: str) -> Tensor:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=self.place)

    def full(self, shape: Sequence[int], value: float, dtype: str) -> Tensor:
        return torch.full(shape, value, dtype=getattr(torch, dtype), device=self.place)

    def where(self, mask: Tensor) -> Tensor:
        return mask.nonzero().reshape(-1)

    def pad(self, frames: Tensor, height: int, width: int) -> Tensor:
        for axis, length in ((1, height), (2, width)):
            if (side := frames.shape[axis]) != length:
                there_and_back = torch.arange(length, device=self.place) % (2 * side)
                mirrored = torch.minimum(there_and_back, 2 * side - 1 - there_and_back)
                frames = frames.index_select(axis, mirrored)
        return frames.contiguous()

    def flip(self, array: Tensor, axes: tuple[int, ...]) -> Tensor:
        return array.flip(axes)

    def halve(self, frames: Tensor) -> Tensor:
        count, height, width, _ = frames.shape
        blocks = frames.view(count, height // 2, 2, width // 2, 2, 3)
        return ((blocks.sum((2, 4), dtype=torch.int16) + 2) // 4).to(torch.uint8)

    def enlarge(self, maps: Tensor, step: int) -> Tensor:
        return functional.interpolate(maps, scale_factor=step, mode="bilinear").contiguous()

    def launch(self, kernel: Any, extent: Sequence[int], *arguments: Any) -> None:
        if all(extent):
            shared = (self.share(a) if isinstance(a, Tensor) else a for a in arguments)
            compiled(kernel)[self.configuration(extent)](*shared)

    def share(self, array: Tensor) -> Any:
        return cuda.as_cuda_array(array, sync=False)

    def configuration(self, extent: Sequence[int]) -> tuple[Any, ...]:
        """Kernels go on torch's current stream, so that they run in order with its work."""
        handle = torch.cuda.current_stream().cuda_stream
        return *geometry(extent), cuda.external_stream(handle) if handle else 0


def geometry(extent: Sequence[int]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Grid and block as (x, y). Kernels stride over the grid, so any size gives the same result."""
    if len(extent) == 1:
        return (max(-(-extent[0] // 128), LEAST_BLOCKS), 1), (128, 1)
    down = min(max(-(-extent[0] // 4), LEAST_BLOCKS), MOST_BLOCKS)
    return (-(-extent[1] // 64), down), (64, 4)
