"""The stages in order: frame, outlines, fragments, curve."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from fragvision.errors import InputError
from fragvision.measure.fragments import Fragments, measure
from fragvision.runtimes import Runtime
from fragvision.runtimes.bundle import Bundle, read_bundle
from fragvision.runtimes.choice import open_runtime
from fragvision.segment.unet import UNetSegmenter
from fragvision.settings import (
    PHOTO_MODEL,
    Backend,
    Precision,
    Processor,
    Scene,
    check_scale,
    choose,
)
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.weighting import size_curve


@dataclass(frozen=True)
class Provenance:
    """What really ran."""

    model: str
    model_sha256: str
    backend: str
    device: str
    precision: str

    def __str__(self) -> str:
        return f"Model {self.model}, in {self.backend} on {self.device}, {self.precision}"


@dataclass(frozen=True, eq=False)
class Result:
    fragments: Fragments
    curve: SizeCurve
    provenance: Provenance
    _fetch_labels: Callable[[], np.ndarray] = field(repr=False)

    @cached_property
    def labels(self) -> np.ndarray:
        """(H, W) int32: each fragment's `label`, and 0 for none."""
        return self._fetch_labels()


class Pipeline:
    """The stages around a runtime that is already open."""

    def __init__(self, model: str | Path, bundle: Bundle, runtime: Runtime) -> None:
        self.device = runtime.device
        self.provenance = Provenance(
            Path(model).name, bundle.sha256, runtime.backend, self.device.name, runtime.precision
        )
        self._segment = UNetSegmenter(runtime, bundle.thresholds)
        self._width_factor = bundle.size_correction.width_factor

    def analyze(self, rgb: np.ndarray, *, mm_per_px: float, scene: str = Scene.PILE) -> Result:
        """Measure one (H, W, 3) uint8 RGB frame."""
        (result,) = self.analyze_many([rgb], mm_per_px=mm_per_px, scene=scene)
        return result

    def analyze_many(
        self,
        frames: Iterable[np.ndarray],
        *,
        mm_per_px: float,
        scene: str = Scene.PILE,
        batch: int = 1,
        lap: Callable[[str], None] = lambda stage: None,
    ) -> Iterator[Result]:
        """A result for each frame, in order. Up to `batch` neighbours of one size run together.

        `lap` is told the name of each stage as it ends, for timing.
        """
        scene = choose(Scene, scene)
        check_scale(mm_per_px)
        for stacked in self.device.feed(_batches(frames, batch)):
            outlines = self._segment(stacked, lap)
            tables = measure(self.device, outlines.labels, outlines.counts, mm_per_px)
            curves = [size_curve(table, scene, self._width_factor) for table in tables]
            lap("measure")
            for labels, table, curve in zip(outlines.labels, tables, curves, strict=True):
                yield Result(table, curve, self.provenance, partial(self.device.download, labels))


class Analyzer(Pipeline):
    """Loads a model once, and then measures any number of frames."""

    def __init__(
        self,
        model: str | Path = PHOTO_MODEL,
        *,
        backend: str = Backend.AUTO,
        device: str = Processor.AUTO,
        precision: str = Precision.AUTO,
    ) -> None:
        wanted = choose(Backend, backend), choose(Processor, device), choose(Precision, precision)
        bundle = read_bundle(model)
        super().__init__(model, bundle, open_runtime(bundle, *wanted))


def _batches(frames: Iterable[np.ndarray], batch: int) -> Iterator[list[np.ndarray]]:
    if batch < 1:
        raise InputError(f"a batch holds at least 1 frame, not {batch}")
    checked = map(_checked, frames)
    if batch > 1 and not isinstance(frames, Sequence):
        checked = map(np.copy, checked)  # a camera may refill one buffer while a batch gathers
    for _, alike in groupby(checked, key=np.shape):
        while some := list(islice(alike, batch)):
            yield some


def _checked(frame: np.ndarray) -> np.ndarray:
    rgb = np.asarray(frame)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise InputError(
            f"a frame must be an (H, W, 3) uint8 RGB array, not {rgb.shape} {rgb.dtype}; "
            "fragvision.read_photo(path) gives one"
        )
    return rgb
