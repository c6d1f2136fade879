"""The U-Net segmenter: dense maps at several scales, cut by a watershed."""

from collections.abc import Callable
from dataclasses import dataclass

from fragvision.devices import Array
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Thresholds
from fragvision.segment.outlines import Outlines, outline
from fragvision.segment.scales import blend, pyramid
from fragvision.segment.tiles import predict, predict_mirrored


@dataclass(frozen=True)
class UNetSegmenter:
    runtime: Runtime
    thresholds: Thresholds

    def __call__(self, frames: Array, lap: Callable[[str], None]) -> Outlines:
        """(N, H, W, 3) uint8 on the runtime's device. `lap` hears of each stage as it ends."""
        device = self.runtime.device
        levels = pyramid(device, frames, self.thresholds.scale_octaves)
        lap("prepare")
        levels = [self._predict(level) for level in levels]
        lap("network")
        maps = blend(device, levels, self.thresholds)
        outlines = outline(device, maps, frames.shape[1:3], self.thresholds)
        lap("post-process")
        return outlines

    def _predict(self, level: Array) -> Array:
        small = level.shape[1] * level.shape[2] <= self.thresholds.mirror_px**2
        return (predict_mirrored if small else predict)(self.runtime, level)
