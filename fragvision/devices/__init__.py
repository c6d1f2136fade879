"""Where arrays live and kernels run. Each stage is written once, against `Device`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

# NumPy on the CPU and torch on a GPU. Stages use only the slicing and operators that both have.
Array: TypeAlias = Any


class Device(Protocol):
    @property
    def name(self) -> str: ...

    def feed(self, batches: Iterable[Sequence[np.ndarray]]) -> Iterator[Array]:
        """Each batch of equal frames as one (N, H, W, 3) uint8 array here."""

    def upload(self, array: np.ndarray) -> Array: ...

    def download(self, array: Array) -> np.ndarray: ...

    def wait(self) -> None:
        """Return when all the work that was started has finished."""

    def empty(self, shape: Sequence[int], dtype: str) -> Array: ...

    def full(self, shape: Sequence[int], value: float, dtype: str) -> Array: ...

    def where(self, mask: Array) -> Array:
        """The rising int64 indices at which a flat mask is true."""

    def pad(self, frames: Array, height: int, width: int) -> Array:
        """Contiguous frames of this size, extended below and to the right by their mirror image.

        Repeating the last row would draw streaks, which the network reads as a belt.
        """

    def flip(self, array: Array, axes: tuple[int, ...]) -> Array:
        """Reversed along these axes."""

    def halve(self, frames: Array) -> Array:
        """The mean of each 2x2 block, rounded. The sides are even."""

    def enlarge(self, maps: Array, step: int) -> Array:
        """(N, M, R, C) float32 maps, bilinearly at `step` times their size."""

    def launch(self, kernel: Any, extent: Sequence[int], *arguments: Any) -> None:
        """Run a kernel whose loops cover (items,) or (rows, columns)."""
