"""Measure a list of shots, and leave their files in an output folder."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from fragvision.errors import InputError, naming
from fragvision.frames.orthophotos import is_orthophoto, open_orthophoto
from fragvision.frames.photos import (
    FILM_SUFFIX,
    MAP_SUFFIX,
    OVERLAY_SUFFIX,
    PLOT_NAME,
    SERIES_SUFFIX,
    is_video,
    read_photo,
)
from fragvision.pipeline import Method, Pipeline
from fragvision.report.folder import output_paths, write_picture
from fragvision.report.maps import geojson_writer, write_p80_map
from fragvision.report.overlay import overlay
from fragvision.report.saved import RESULT_NAME
from fragvision.report.series import series_figure, write_series
from fragvision.report.summary import Json, Questions
from fragvision.report.tables import write_fragments, write_sieves
from fragvision.sizing.curve import SizeCurve
from fragvision.survey.crews import Alone, Crew
from fragvision.survey.sample import MeasuredPhoto, Sample, measure_photo
from fragvision.survey.shots import Shot
from fragvision.survey.windows import join_windows, measure_windows

GEOJSON_SUFFIX = ".fragments.geojson"
Outcomes = Iterator[MeasuredPhoto | InputError]


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    shots: Sequence[Shot]
    method: Method
    _: KW_ONLY
    questions: Questions = field(default_factory=Questions)
    out: Path | None = None
    cell_m: float | None = None  # of an orthophoto's P80 map
    period_s: float = 1.0  # between a video's readings
    annotate: bool = False
    pictured: bool = False  # keep what overlays need, even without a folder
    crew: Crew | None = None  # measures the photos and videos, if this process does not
    warn: Callable[[str], None] = lambda message: None
    progress: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, name: items

    def _paths(self, suffix: str) -> dict[Path, Path]:
        return output_paths([s.path for s in self.shots], self.out, suffix) if self.out else {}

    def measure(self) -> Sample:
        """A file that cannot be measured is named and passed over."""
        method, crew = self.pipeline.checked(self.method), self.crew or Alone(self.pipeline)
        if self.method.fines and not method.fines:
            self.warn("This model cannot tell fines from ground or belt, so fines are not counted.")
        self._paths(OVERLAY_SUFFIX)  # so that an input that it would overwrite is named first
        kinds: dict[Callable[[list[Shot], Method, Crew], Outcomes], list[Shot]] = {}
        for shot in self.shots:
            still = self._maps if is_orthophoto(shot.path) else self._photos
            kinds.setdefault(self._videos if is_video(shot.path) else still, []).append(shot)
        outcomes: dict[Path, MeasuredPhoto | InputError] = {}
        for measure, shots in kinds.items():
            for outcome, shot in zip(measure(shots, method, crew), shots, strict=True):
                if isinstance(outcome, InputError):
                    self.warn(str(outcome))
                    outcomes[shot.path] = outcome
                else:
                    outcomes[shot.path] = replace(outcome, shot=shot)
        ordered = [outcomes[shot.path] for shot in self.shots]
        return Sample(
            photos=[photo for photo in ordered if isinstance(photo, MeasuredPhoto)],
            skipped=[str(error) for error in ordered if isinstance(error, InputError)],
            method=method,
            provenance=crew.provenance,
        )

    def _photos(self, shots: list[Shot], method: Method, crew: Crew) -> Outcomes:
        task = partial(measure_photo, method=method, keep_marks=self.pictured or bool(self.out))
        outcomes = crew.map(partial(task, shot=crew.reach(shot)) for shot in shots)
        return (next(outcomes) for _ in self.progress(shots, "Photos"))

    def _videos(self, shots: list[Shot], method: Method, crew: Crew) -> Outcomes:
        from fragvision.report.videos import VideoJob

        return VideoJob(
            crew=crew,
            method=method,
            period_s=self.period_s,
            limits_mm=(self.questions.fines_mm, self.questions.oversize_mm),
            out=self.out,
            films=self._paths(FILM_SUFFIX) if self.annotate else {},
            warn=self.warn,
            progress=self.progress,
        ).measure(shots)

    def _maps(self, shots: list[Shot], method: Method, crew: Crew) -> Outcomes:
        outlines, maps = map(self._paths, (GEOJSON_SUFFIX, MAP_SUFFIX))
        tasks = (partial(self._map, s, outlines.get(s.path), maps.get(s.path)) for s in shots)
        return Alone(self.pipeline).map(tasks)  # here, because they write as they go

    def _map(
        self, shot: Shot, outlines: Path | None, p80_map: Path | None, pipeline: Pipeline
    ) -> MeasuredPhoto:
        def progress(items: Sequence[Any]) -> Iterable[Any]:
            return self.progress(items, "Windows")

        with naming(shot.path), open_orthophoto(shot.path) as source:
            with geojson_writer(source, outlines) if outlines else nullcontext() as listener:
                options: dict[str, Any] = {"listener": listener, "progress": progress}
                windows = list(measure_windows(pipeline, source, shot, self.method, **options))
                photo = join_windows(windows, source, shot)
            if p80_map:
                write_p80_map(photo, windows, source, p80_map, self.cell_m)
        return photo

    def save(self, sample: Sample, result: Json, truth: SizeCurve | None = None) -> None:
        """The numbers first, so that they survive whatever happens to the pictures."""
        if not self.out:
            return
        (self.out / RESULT_NAME).write_text(json.dumps(result, indent=2) + "\n")
        write_fragments(sample, self.out / "fragments.csv")
        write_sieves(result, self.out / "sieves.csv")
        plots = self._paths(SERIES_SUFFIX)
        series = {plots[photo.shot.path]: photo.series for photo in sample.photos if photo.series}
        for path, own in series.items():
            write_series(own, path.with_suffix(".csv"))
        from fragvision.report.plot import plot_curve

        plot_curve(sample, self.questions.envelope, self.out / PLOT_NAME, truth=truth)
        for path, own in series.items():
            series_figure(own).savefig(path, dpi=150)
        overlays = self._paths(OVERLAY_SUFFIX)
        for photo in self.progress([photo for photo in sample.photos if photo.packed], "Overlays"):
            path = photo.shot.path
            write_picture(overlay(read_photo(path), photo), overlays[path])
