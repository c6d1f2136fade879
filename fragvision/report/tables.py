"""Tables as CSV."""

import csv
import io
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields
from itertools import chain
from pathlib import Path

from fragvision.measure.fragments import Fragments
from fragvision.report.summary import Json
from fragvision.survey.sample import Sample

NUMBER = re.compile(r"[-+]?[\d.,]*([eE][-+]?\d+)?")
FORMULA = re.compile(r"\s*[=+@-]")
CHUNK = 50_000  # rows that are turned into Python's numbers at a time


def _write(path: Path | None, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    with ExitStack() as stack:
        table = csv.writer(sys.stdout, lineterminator="\n")
        if path:  # the byte-order mark makes Excel read names as UTF-8
            file = path.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace")
            table = csv.writer(stack.enter_context(file))
        table.writerow(header)
        table.writerows(rows)


def write_csv(path: Path | None, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """To a file or standard output. NaN is empty, and no text can run as a formula."""
    _write(path, list(map(_cell, header)), (map(_cell, row) for row in rows))


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO()).writerows(map(_cell, row) for row in chain([header], rows))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        shown = f"{round(value, 4):.15g}" if abs(value) > 1 else f"{value:.5g}"
        return "" if math.isnan(value) else shown
    if isinstance(value, str) and FORMULA.match(value) and not NUMBER.fullmatch(value):
        return f"'{value}"
    return value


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
