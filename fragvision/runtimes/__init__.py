"""Run a network: the model bundle, and the runtimes that execute it."""

from typing import Protocol

from fragvision.devices import Array, Device
from fragvision.settings import Backend, Precision


class Runtime(Protocol):
    backend: Backend
    precision: Precision
    device: Device

    def outputs(self, given: Array) -> list[Array]:
        """All of the network's outputs for its one input, as contiguous float32 on `device`."""

    def __call__(self, frames: Array) -> Array:
        """Maps: (N, H, W, 3) uint8 to (N, maps.COUNT, H/2, W/2) float32, for the caller to keep.

        Both are contiguous and on `device`. H and W are multiples of maps.ALIGN_PX, and at most
        maps.TILE_PX.
        """
        return self.outputs(frames)[0]
