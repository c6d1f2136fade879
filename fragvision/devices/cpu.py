"""The CPU as a device."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

# glibc hands a frame's buffers back to the system and faults them in again, which costs a third of
# the time outside the network. Once it has freed one block of this size, it keeps smaller ones.
np.empty(30 << 20, np.uint8)


@njit(cache=True, nogil=True)
def _set_bits(words: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Eight places are written at a time, needed or not, to spare unpredictable branches."""
    places, done = np.empty(counts.sum() + 8, np.int64), np.uint64(0)
    for w in range(len(words)):
        bits, at = words[w], done
        while True:
            for _ in range(8):
                places[at] = 64 * w + np.int64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
                at += np.uint64(1)
            if not bits:
                break
        done += np.uint64(counts[w])
    return places[:done]


class Cpu:
    name = "cpu"

    def feed(self, batches: Iterable[Sequence[np.ndarray]]) -> Iterator[np.ndarray]:
        return (np.stack(batch) if len(batch) > 1 else batch[0][None] for batch in batches)

    def upload(self, array: np.ndarray) -> np.ndarray:
        return array

    def download(self, array: np.ndarray) -> np.ndarray:
        return array

    def wait(self) -> None:
        pass

    def empty(self, shape: Sequence[int], dtype: str) -> np.ndarray:
        return np.empty(shape, dtype)

    def full(self, shape: Sequence[int], value: float, dtype: str) -> np.ndarray:
        return np.full(shape, value, dtype)

    def where(self, mask: np.ndarray) -> np.ndarray:
        """np.flatnonzero, at three times its speed on outlines."""
        words = np.zeros(len(mask) // 64 + 1, np.uint64)
        words.view(np.uint8)[: (len(mask) + 7) // 8] = np.packbits(mask, bitorder="little")
        return np.asarray(_set_bits(words, np.bitwise_count(words)))

    def pad(self, frames: np.ndarray, height: int, width: int) -> np.ndarray:
        below, right = height - frames.shape[1], width - frames.shape[2]
        if not below and not right:
            return np.ascontiguousarray(frames)
        padded = np.empty((len(frames), height, width, 3), np.uint8)
        for frame, out in zip(frames, padded, strict=True):
            cv2.copyMakeBorder(frame, 0, below, 0, right, cv2.BORDER_REFLECT, out)
        return padded

    def flip(self, array: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
        return np.flip(array, axes)

    def halve(self, frames: np.ndarray) -> np.ndarray:
        count, height, width, _ = frames.shape
        size = (width // 2, count * height // 2)
        small = cv2.resize(frames.reshape(-1, width, 3), size, interpolation=cv2.INTER_AREA)
        return small.reshape(count, -1, width // 2, 3)

    def enlarge(self, maps: np.ndarray, step: int) -> np.ndarray:
        large = np.empty((*maps.shape[:2], maps.shape[2] * step, maps.shape[3] * step), np.float32)
        for plane in np.ndindex(maps.shape[:2]):
            cv2.resize(maps[plane], large.shape[:1:-1], large[plane])
        return large

    def launch(self, kernel: Any, extent: Sequence[int], *arguments: Any) -> None:
        kernel(*arguments)


CPU = Cpu()
