"""Measured photos, and the sample that they pool into."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fragvision.errors import InputError, naming
from fragvision.frames.photos import open_photo
from fragvision.measure.fragments import Fragments
from fragvision.pipeline import Method, Pipeline, Result
from fragvision.scale.perspective import Ball
from fragvision.segment.grid import IGNORED, on_pixels
from fragvision.segment.segmenter import Provenance
from fragvision.settings import Flag, State
from fragvision.sizing.curve import SizeCurve
from fragvision.survey.shots import Shot

FINES, LEFT_OUT = -1, -2  # in a marked label image


@dataclass(frozen=True, eq=False)
class Series:
    """A video's readings."""

    columns: dict[str, np.ndarray]
    seconds: dict[State, float]
    duration_s: float
    truncated: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasuredPhoto:
    """Or a video, which has a series and keeps no table of its fragments."""

    shot: Shot
    fragments: Fragments
    curve: SizeCurve  # with a size and a weight for each of the fragments
    mm_per_px: float  # at its centre
    flags: tuple[Flag, ...] = ()
    balls: tuple[Ball, ...] = ()
    belt_share: float = 0.0
    notes: Sequence[str] = ()
    packed: bytes = field(default=b"", repr=False)  # its marks, if they were kept
    series: Series | None = None

    def marks(self, height: int, width: int) -> np.ndarray:
        """Its label image, with FINES and LEFT_OUT."""
        return np.frombuffer(zlib.decompress(self.packed), np.int32).reshape(height, width)


@dataclass(frozen=True, kw_only=True)
class Sample:
    photos: Sequence[MeasuredPhoto]
    skipped: Sequence[str] = ()  # one line for each file that could not be measured
    method: Method
    provenance: Provenance

    @cached_property
    def curve(self) -> SizeCurve:
        return SizeCurve.pool(photo.curve for photo in self.photos)

    @property
    def pooled(self) -> list[MeasuredPhoto]:
        return [photo for photo in self.photos if photo.curve.trusted]

    @cached_property
    def blasts(self) -> dict[str, "Sample"]:
        groups: dict[str, list[MeasuredPhoto]] = {}
        for photo in self.photos:
            if photo.shot.blast:
                groups.setdefault(photo.shot.blast, []).append(photo)
        return {name: replace(self, photos=own, skipped=()) for name, own in groups.items()}


def measure_photo(
    pipeline: Pipeline, shot: Shot, method: Method, *, keep_marks: bool
) -> MeasuredPhoto:
    photo = open_photo(shot.path)
    with naming(shot.path):
        scale = shot.scaling.reference(photo.focal_35mm)
        region = shot.region().without(photo.missing)
        result = pipeline.analyze(photo.rgb, scale=scale, region=region, **vars(method))
        if (result.cover.seen == IGNORED).all():
            raise InputError("none of it is inside the region")
    height, width, _ = photo.rgb.shape
    return MeasuredPhoto(
        shot=shot,
        fragments=result.fragments,
        curve=result.curve,
        mm_per_px=shot.scaling.mm_per_px or result.scale.central_mm_per_px(height, width),
        flags=result.flags,
        balls=result.scale.balls,
        belt_share=result.cover.belt_share,
        packed=zlib.compress(marked(result, fines=method.fines).data, 1) if keep_marks else b"",
    )


def marked(result: Result, *, fines: bool) -> np.ndarray:
    coarse = np.where(result.cover.seen == IGNORED, LEFT_OUT, FINES * result.cover.fines * fines)
    fine = on_pixels(coarse.astype(np.int8), result.labels.shape)
    return np.where(result.labels, result.labels, fine)
