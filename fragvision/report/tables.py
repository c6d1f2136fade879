"""A sample's fragments and sieves as CSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from fragvision.measure.fragments import Fragments
from fragvision.report.summary import Json
from fragvision.survey.sample import Sample

CHUNK = 50_000  # rows that are turned into Python's numbers at a time


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # The byte-order mark makes Excel read the names of photos as UTF-8.
    with path.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file:
        table = csv.writer(file)
        table.writerow(header)
        table.writerows(rows)


def write_fragments(sample: Sample, path: Path) -> None:
    names = [column.name for column in fields(Fragments)]

    def rows() -> Iterator[tuple[object, ...]]:
        for photo in sample.photos:
            name = str(photo.shot.path)
            if name.lstrip()[:1] in "=+-@":  # a spreadsheet would run it as a formula
                name = f"./{name}"
            columns = [getattr(photo.fragments, n) for n in names]
            columns += [photo.curve.size_mm, photo.curve.weight]
            for start in range(0, len(photo.fragments), CHUNK):
                lists = ((c[start : start + CHUNK] + 0).round(4).tolist() for c in columns)
                yield from ((name, *row) for row in zip(*lists, strict=True))

    _write(path, ["photo", *names, "size_mm", "weight"], rows())


def write_sieves(result: Json, path: Path) -> None:
    rows = [
        (
            s["sieve"],
            s["size_mm"],
            s["passing_pct"] and round(s["passing_pct"], 2),
            +s["extrapolated"],
        )
        for s in result["sieves"]
    ]
    _write(path, ["sieve", "size_mm", "passing_pct", "extrapolated"], rows)
