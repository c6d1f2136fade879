"""The CPU as a device."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np


class Cpu:
    name = "cpu"

    def feed(self, batches: Iterable[Sequence[np.ndarray]]) -> Iterator[np.ndarray]:
        return (np.stack(batch) if len(batch) > 1 else batch[0][None] for batch in batches)

    def download(self, array: np.ndarray) -> np.ndarray:
        return array

    def wait(self) -> None:
        pass

    def empty(self, shape: Sequence[int], dtype: str) -> np.ndarray:
        return np.empty(shape, dtype)

    def full(self, shape: Sequence[int], value: float, dtype: str) -> np.ndarray:
        return np.full(shape, value, dtype)

    def where(self, mask: np.ndarray) -> np.ndarray:
        return np.flatnonzero(mask)

    def pad(self, frames: np.ndarray, height: int, width: int) -> np.ndarray:
        below, right = height - frames.shape[1], width - frames.shape[2]
        if not below and not right:
            return np.ascontiguousarray(frames)
        padded = np.empty((len(frames), height, width, 3), np.uint8)
        for frame, out in zip(frames, padded, strict=True):
            cv2.copyMakeBorder(frame, 0, below, 0, right, cv2.BORDER_REFLECT, out)
        return padded

    def shrink(self, frames: np.ndarray, step: int) -> np.ndarray:
        count, height, width, _ = frames.shape
        size = (width // step, count * height // step)
        small = cv2.resize(frames.reshape(-1, width, 3), size, interpolation=cv2.INTER_AREA)
        return small.reshape(count, -1, width // step, 3)

    def enlarge(self, maps: np.ndarray, step: int) -> np.ndarray:
        large = np.empty((*maps.shape[:2], maps.shape[2] * step, maps.shape[3] * step), np.float32)
        for plane in np.ndindex(maps.shape[:2]):
            cv2.resize(maps[plane], large.shape[:1:-1], large[plane])
        return large

    def launch(self, kernel: Any, extent: Sequence[int], *arguments: Any) -> None:
        kernel(*arguments)


CPU = Cpu()
