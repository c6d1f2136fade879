"""Measure a list of shots, and leave their files in an output folder."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from fragvision.errors import InputError, naming
from fragvision.frames.orthophotos import is_orthophoto, open_orthophoto
from fragvision.frames.photos import MAP_SUFFIX, OVERLAY_SUFFIX, PLOT_NAME, read_photo
from fragvision.pipeline import Method, Pipeline
from fragvision.report.folder import output_paths, write_picture
from fragvision.report.maps import geojson_writer, write_p80_map
from fragvision.report.overlay import overlay
from fragvision.report.saved import RESULT_NAME
from fragvision.report.summary import Json, Questions
from fragvision.report.tables import write_fragments, write_sieves
from fragvision.sizing.curve import SizeCurve
from fragvision.survey.sample import MeasuredPhoto, Sample, measure_photo
from fragvision.survey.shots import Shot
from fragvision.survey.windows import join_windows, measure_windows

GEOJSON_SUFFIX = ".fragments.geojson"


@dataclass(frozen=True)
class Run:
    pipeline: Pipeline
    shots: Sequence[Shot]
    method: Method
    _: KW_ONLY
    out: Path | None = None
    cell_m: float | None = None  # of an orthophoto's P80 map
    warn: Callable[[str], None] = lambda message: None
    progress: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, name: items

    def _paths(self, suffix: str) -> dict[Path, Path]:
        return output_paths([s.path for s in self.shots], self.out, suffix) if self.out else {}

    def measure(self) -> Sample:
        """A file that cannot be measured is named and passed over."""
        method = self.pipeline.checked(self.method)
        if self.method.fines and not method.fines:
            self.warn("This model cannot tell fines from ground or belt, so fines are not counted.")
        outlines, maps, _ = map(self._paths, (GEOJSON_SUFFIX, MAP_SUFFIX, OVERLAY_SUFFIX))
        photos, skipped = [], []
        for shot in self.progress(self.shots, "Photos"):
            try:
                if is_orthophoto(shot.path):
                    photos.append(self._map(shot, outlines.get(shot.path), maps.get(shot.path)))
                else:
                    keep = self.out is not None
                    photos.append(measure_photo(self.pipeline, shot, method, keep_marks=keep))
            except InputError as error:
                self.warn(str(error))
                skipped.append(str(error))
        provenance = self.pipeline.provenance
        return Sample(photos=photos, skipped=skipped, method=method, provenance=provenance)

    def _map(self, shot: Shot, outlines: Path | None, p80_map: Path | None) -> MeasuredPhoto:
        def progress(items: Sequence[Any]) -> Iterable[Any]:
            return self.progress(items, "Windows") if len(self.shots) == 1 else items

        with naming(shot.path), open_orthophoto(shot.path) as source:
            with geojson_writer(source, outlines) if outlines else nullcontext() as listener:
                options: dict[str, Any] = {"listener": listener, "progress": progress}
                windows = list(measure_windows(self.pipeline, source, shot, self.method, **options))
                photo = join_windows(windows, source, shot)
            if p80_map:
                write_p80_map(photo, windows, source, p80_map, self.cell_m)
        return photo

    def save(
        self, sample: Sample, result: Json, questions: Questions, truth: SizeCurve | None = None
    ) -> None:
        """The numbers first, so that they survive whatever happens to the pictures."""
        if not self.out:
            return
        (self.out / RESULT_NAME).write_text(json.dumps(result, indent=2) + "\n")
        write_fragments(sample, self.out / "fragments.csv")
        write_sieves(result, self.out / "sieves.csv")
        from fragvision.report.plot import plot_curve

        plot_curve(sample, questions.envelope, self.out / PLOT_NAME, truth=truth)
        overlays = self._paths(OVERLAY_SUFFIX)
        for photo in self.progress([photo for photo in sample.photos if photo.packed], "Overlays"):
            path = photo.shot.path
            write_picture(overlay(read_photo(path), photo), overlays[path])
