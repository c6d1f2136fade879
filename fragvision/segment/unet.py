"""The U-Net family: dense maps at several scales, cut by a watershed."""

from fragvision.devices import Array
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Bundle
from fragvision.segment.outlines import Outlines, outline
from fragvision.segment.scales import blend, pyramid
from fragvision.segment.segmenter import Lap, Provenance, Segmenter
from fragvision.segment.tiles import predict, predict_mirrored


class UNetSegmenter(Segmenter):
    sees_fines = True

    def __init__(self, name: str, bundle: Bundle, runtime: Runtime) -> None:
        self._runtime, self._thresholds, self.device = runtime, bundle.thresholds, runtime.device
        self.width_factor = bundle.size_correction.width_factor
        self.provenance = Provenance(
            name, bundle.sha256, runtime.backend, self.device.name, runtime.precision
        )

    def __call__(self, frames: Array, lap: Lap) -> Outlines:
        levels = pyramid(self.device, frames, self._thresholds.scale_octaves)
        lap("prepare")
        levels = [self._predict(level) for level in levels]
        lap("network")
        maps = blend(self.device, levels, self._thresholds)
        outlines = outline(self.device, maps, frames.shape[1:3], self._thresholds)
        lap("post-process")
        return outlines

    def _predict(self, level: Array) -> Array:
        small = level.shape[1] * level.shape[2] <= self._thresholds.mirror_px**2
        return (predict_mirrored if small else predict)(self._runtime, level)
