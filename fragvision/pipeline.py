"""The stages in order: frame, outlines, fragments, curve."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.errors import InputError
from fragvision.frames.batches import batches
from fragvision.frames.quality import frame_flags, rock_flags
from fragvision.measure.clipping import clip
from fragvision.measure.cover import Cover, read_cover
from fragvision.measure.fragments import Fragments, measure
from fragvision.scale.perspective import Reference, Scale
from fragvision.scale.region import Region, ignored_pixels
from fragvision.segment.families import open_segmenter
from fragvision.segment.grid import FRAGMENT, GRID_PX, IGNORED
from fragvision.segment.outlines import Outlines
from fragvision.segment.segmenter import Provenance, Segmenter
from fragvision.settings import PHOTO_MODEL, Backend, Flag, Precision, Processor, Scene, choose
from fragvision.sizing.correction import corrected, looseness, view_of
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.site import Calibration


@dataclass(frozen=True, kw_only=True)
class Method:
    """How outlines become a curve. It is the same for all the frames of a sample."""

    scene: str = Scene.PILE
    fines: bool = True  # count them; a screened product has none
    calibration: Calibration | None = None
    keep_flagged: bool = False  # pool a frame even if it is blurred, dark or blown out


@dataclass(frozen=True, eq=False)
class Result:
    fragments: Fragments
    curve: SizeCurve
    cover: Cover
    scale: Scale
    flags: tuple[Flag, ...]
    provenance: Provenance
    _fetch_labels: Callable[[], np.ndarray] = field(repr=False)

    @cached_property
    def labels(self) -> np.ndarray:
        """(H, W) int32: each fragment's `label`, and 0 for none."""
        return self._fetch_labels()


@dataclass(frozen=True, eq=False)
class _Setting:
    """What is read from a frame before the network sees it."""

    scale: Scale
    ignored: np.ndarray | None
    flags: tuple[Flag, ...]
    light: np.ndarray  # its brightness on the segmenter's grid

    @classmethod
    def of(cls, rgb: np.ndarray, reference: Reference, region: Region) -> "_Setting":
        scale = reference.locate(rgb)
        ignored = ignored_pixels(region, scale, *rgb.shape[:2])
        return cls(scale, ignored, frame_flags(rgb, ignored), rgb[::GRID_PX, ::GRID_PX, 1].copy())


class Pipeline:
    """The stages around a segmenter that is already open."""

    def __init__(self, segmenter: Segmenter) -> None:
        self.segmenter = segmenter
        self.device, self.provenance = segmenter.device, segmenter.provenance

    def analyze(self, rgb: np.ndarray, **options: Any) -> Result:
        """Measure one (H, W, 3) uint8 RGB frame. The options are those of `analyze_many`."""
        (result,) = self.analyze_many([rgb], **options)
        return result

    def analyze_many(
        self,
        frames: Iterable[np.ndarray],
        *,
        mm_per_px: float | None = None,
        scale: Reference | None = None,
        region: Region | None = None,
        batch: int = 1,
        lap: Callable[[str], None] = lambda stage: None,
        **options: Any,
    ) -> Iterator[Result]:
        """A result for each frame, in order. Up to `batch` neighbours of one size run together.

        Give `mm_per_px` or `scale`. The other options are the fields of `Method`. `lap` is told
        the name of each stage as it ends, for timing.
        """
        method = self.checked(Method(**options))
        if (mm_per_px is None) == (scale is None):
            raise InputError("give either mm_per_px, or a scale: Line, Balls, Plane or Rangefinder")
        reference = scale or Scale.uniform(mm_per_px or 0)
        waiting: deque[_Setting] = deque()

        def prepared() -> Iterator[list[np.ndarray]]:
            for some in batches(frames, batch):
                waiting.extend(_Setting.of(rgb, reference, region or Region()) for rgb in some)
                yield some

        for stacked in self.device.feed(prepared()):
            outlines = self.segmenter(stacked, lap)
            results = self._measure(outlines, [waiting.popleft() for _ in stacked], method)
            lap("measure")
            yield from results

    def warm_up(self) -> None:
        """So that the first real frame waits for no loading or compiling."""
        noise = np.random.default_rng(0).integers(256, size=(400, 400, 3), dtype=np.uint8)
        self.analyze(noise, mm_per_px=1, region=Region([[(0, 0), (399, 0), (0, 399)]]))

    def checked(self, method: Method) -> Method:
        scene, fines = choose(Scene, method.scene), method.fines and self.segmenter.sees_fines
        if method.calibration:
            method.calibration.check(scene=scene, model=self.provenance.model, fines=fines)
        return replace(method, scene=scene, fines=fines)

    def _measure(
        self, outlines: Outlines, settings: list[_Setting], method: Method
    ) -> list[Result]:
        device, labels = self.device, outlines.labels
        seen, counts = device.download(outlines.seen), device.download(outlines.counts)
        clipped = {
            n: clip(device, labels[n], counts[n], setting.ignored, setting.scale.span)
            for n, setting in enumerate(settings)
            if setting.ignored is not None
        }
        tables = measure(device, labels, outlines.counts, [s.scale for s in settings])
        results = []
        for n, (table, setting) in enumerate(zip(tables, settings, strict=True)):
            if setting.ignored is not None:
                table.cut[clipped[n][table.label]] = True
                seen[n][setting.ignored[::GRID_PX, ::GRID_PX]] = IGNORED
            cover = read_cover(seen[n], setting.light, table, Scene(method.scene))
            curve = self.curve(table, cover, setting.scale, max(labels.shape[1:]), method)
            flags = setting.flags or rock_flags(setting.light[seen[n] == FRAGMENT])
            if flags and not method.keep_flagged:
                curve = replace(curve, trusted=False)
            fetch = partial(device.download, labels[n])
            results.append(
                Result(table, curve, cover, setting.scale, flags, self.provenance, fetch)
            )
        return results

    def curve(
        self, fragments: Fragments, cover: Cover, scale: Scale, side_px: int, method: Method
    ) -> SizeCurve:
        view = view_of(fragments, cover, scale, side_px=side_px, count_fines=method.fines)
        loose = looseness(cover.belt_share) if method.scene == Scene.BELT else None
        curve = corrected(fragments, view, loose=loose, width_factor=self.segmenter.width_factor)
        return replace(curve, calibration=method.calibration)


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
        super().__init__(open_segmenter(model, *wanted))
