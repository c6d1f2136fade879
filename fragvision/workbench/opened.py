"""A photo that is being worked on: the model's outlines, with its scale and its edits on top."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.devices import Array
from fragvision.devices.cpu import CPU
from fragvision.errors import InputError
from fragvision.frames.photos import Photo
from fragvision.pipeline import Method, Pipeline, Result
from fragvision.scale.perspective import Scale
from fragvision.scale.region import Region
from fragvision.segment.outlines import Outlines
from fragvision.segment.segmenter import Lap, Provenance, Segmenter
from fragvision.settings import Scene, Stage
from fragvision.survey.sample import MeasuredPhoto, marked
from fragvision.survey.scaling import Scaling
from fragvision.survey.shots import Shot
from fragvision.workbench.editor import Editor, Tool

Edit = tuple[Tool, Sequence[Sequence[float]]]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What a person says of a photo."""

    blast: str = ""
    scene: Scene = Scene.PILE
    stage: Stage = Stage.MUCK_PILE
    fines: bool = True
    keep_flagged: bool = False
    scale: Scaling = field(default_factory=Scaling)


@dataclass(eq=False)
class Segmented(Segmenter):
    """One photo's outlines, standing in for the model that made them."""

    labels: np.ndarray
    seen: np.ndarray
    provenance: Provenance
    sees_fines: bool = False
    width_factor: float = 1.0
    device = CPU

    @classmethod
    def by(cls, model: Pipeline, rgb: np.ndarray) -> "Segmented":
        device, own = model.device, model.segmenter
        found = own(next(iter(device.feed([[rgb]]))), lambda stage: None)
        labels, seen = (device.download(array)[0] for array in (found.labels, found.seen))
        return cls(labels, seen, own.provenance, own.sees_fines, own.width_factor)

    def __call__(self, frames: Array, lap: Lap) -> Outlines:
        counts = np.array([self.labels.max()], np.int64)
        return Outlines(self.labels[None].copy(), counts, self.seen[None].copy())

    def facts(self) -> dict[str, Any]:
        own = {"sees_fines": self.sees_fines, "width_factor": self.width_factor}
        return own | {"provenance": vars(self.provenance)}

    def save(self, path: Path) -> None:
        """As runs of equal labels, which is far quicker than compressing them."""
        flat = self.labels.ravel()
        starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]
        runs = np.array([flat[starts], np.diff(starts, append=len(flat))], np.int32)
        np.savez(path, runs=runs, shape=self.labels.shape, seen=self.seen)

    @classmethod
    def load(cls, path: Path, facts: dict[str, Any]) -> "Segmented":
        with np.load(path) as arrays:
            labels = np.repeat(*arrays["runs"]).reshape(arrays["shape"])
            return cls(labels, arrays["seen"], Provenance(**facts.pop("provenance")), **facts)


class Opened:
    def __init__(
        self,
        name: str,
        photo: Photo,
        segmented: Segmented,
        settings: Settings,
        edits: Sequence[Edit],
    ) -> None:
        self.name, self.photo, self.segmented, self.settings = name, photo, segmented, settings
        self._pipeline = Pipeline(segmented)
        wanted = Method(
            scene=settings.scene, fines=settings.fines, keep_flagged=settings.keep_flagged
        )
        self.method, region = self._pipeline.checked(wanted), Region().without(photo.missing)
        scale = settings.scale.reference(photo.focal_35mm) if self.scaled else Scale(1)
        self._first = self._pipeline.analyze(
            photo.rgb, scale=scale, region=region, **vars(self.method)
        )
        self.editor, self.applied = Editor(self._first), list[bool]()
        for edit in edits:
            try:
                self.editor.apply(*edit)
                self.applied.append(True)
            except InputError:  # such as the deletion of a ball, which the scale now leaves out
                self.applied.append(False)

    @property
    def scaled(self) -> bool:
        return bool(self.settings.scale.given)

    def result(self) -> Result:
        """Without a scale, a pixel counts as a millimetre."""
        own = self.editor
        curve = self._pipeline.curve(
            own.fragments, own.cover, own.scale, max(own.labels.shape), self.method
        )
        curve = replace(curve, trusted=self._first.curve.trusted)
        changed = {"fragments": own.fragments, "cover": own.cover, "curve": curve}
        return replace(self._first, **changed, _fetch_labels=lambda: own.labels)  # type: ignore[arg-type]

    def measured(self) -> MeasuredPhoto:
        result, (height, width) = self.result(), self.editor.labels.shape
        return MeasuredPhoto(
            shot=Shot(
                path=Path(self.name), scaling=self.settings.scale, blast=self.settings.blast or None
            ),
            fragments=result.fragments,
            curve=result.curve,
            mm_per_px=result.scale.central_mm_per_px(height, width),
            flags=result.flags,
            balls=result.scale.balls,
            belt_share=result.cover.belt_share,
            packed=zlib.compress(marked(result, fines=self.method.fines).data, 1),
        )
