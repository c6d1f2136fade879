"""Photos pooled into one sample, as JSON and CSV. docs/outputs.md describes both."""

import csv
import math
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from fragvision import __version__
from fragvision.measure.fragments import Fragments
from fragvision.pipeline import Provenance
from fragvision.settings import PERCENTILES, Scene
from fragvision.sizing.curve import SizeCurve

FORMAT_VERSION = 1


@dataclass(frozen=True)
class MeasuredPhoto:
    path: Path
    fragments: Fragments
    curve: SizeCurve


@dataclass(frozen=True, kw_only=True)
class Sample:
    photos: list[MeasuredPhoto]
    skipped: list[str]  # one line for each file that could not be read
    mm_per_px: float
    scene: Scene
    provenance: Provenance

    @cached_property
    def curve(self) -> SizeCurve:
        return SizeCurve.pool(photo.curve for photo in self.photos)


def _sizes(curve: SizeCurve) -> dict[str, Any]:
    sizes = {f"p{p}_mm": curve.percentile(p) for p in PERCENTILES}
    known = {name: None if math.isnan(size) else size for name, size in sizes.items()}
    return known | {"fragments": len(curve.size_mm)}


def summary(sample: Sample) -> dict[str, Any]:
    curve = sample.curve
    passing = list(range(101)) if len(curve.size_mm) else []
    return {
        "format_version": FORMAT_VERSION,
        **_sizes(curve),
        "scene": sample.scene,
        "mm_per_px": sample.mm_per_px,
        "fragvision": __version__,
        **asdict(sample.provenance),
        "photos": [{"path": str(photo.path), **_sizes(photo.curve)} for photo in sample.photos],
        "skipped": sample.skipped,
        "curve": {"passing_pct": passing, "size_mm": [curve.percentile(p) for p in passing]},
    }


def write_fragments(sample: Sample, path: Path) -> None:
    names = [column.name for column in fields(Fragments)]
    # The byte-order mark makes Excel read the names of photos as UTF-8.
    with path.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file:
        table = csv.writer(file)
        table.writerow(["photo", *names])
        for photo in sample.photos:
            name = str(photo.path)
            if name.lstrip()[:1] in "=+-@":  # a spreadsheet would run it as a formula
                name = f"./{name}"
            columns = ((getattr(photo.fragments, n) + 0).round(4).tolist() for n in names)
            table.writerows((name, *row) for row in zip(*columns, strict=True))
