"""Sieve series, and the tables that give a specification or a laboratory's result."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from fragvision.errors import InputError, naming
from fragvision.sizing.curve import SizeCurve
from fragvision.tabular.reading import Row, read_table

INCH_MM = 25.4
SERIES = {
    "metric": "1, 2, 4, 8, 16, 31.5, 63, 125, 250, 500, 1000, 2000",
    "inch": "1/8, 1/4, 3/8, 1/2, 3/4, 1, 1 1/2, 2, 3, 4, 6, 8, 12, 18, 24, 36, 48, 72 in",
}
SIZE_COLUMNS = {
    "size_mm": ["size", "sieve", "sieve_mm", "sieve_size", "sieve_size_mm", "aperture_mm", "mm"],
    "size_in": ["sieve_in", "sieve_size_in", "size_inch", "size_inches", "sieve_inch", "inches"],
}
_SIZE = re.compile(r'(?:(\d+)[ -](?=\d+/))?(\d+/[1-9]\d*|\d*\.?\d+)\s*(mm|in|inch|inches|")?')


@dataclass(frozen=True)
class Sieve:
    name: str
    size_mm: float


def sieve(text: str, unit: str = "mm") -> Sieve:
    """From 31.5, 31.5 mm, 3/4 in or 1 1/2"."""
    if not (parts := _SIZE.fullmatch(text.strip().lower())) or not Fraction(parts[2]):
        raise InputError(f"{text.strip()!r} is not a sieve size such as 31.5 or 3/4 in")
    inches = (parts[3] or unit) != "mm"
    size = int(parts[1] or 0) + float(Fraction(parts[2]))
    name = f"{parts[1] or ''} {parts[2]} {'in' if inches else 'mm'}".strip()
    return Sieve(name, round(size * (INCH_MM if inches else 1), 6))


def sieve_series(text: str) -> list[Sieve]:
    """A series by name, or sizes between commas. The last one's unit serves those without."""
    sizes = SERIES.get(text.lower(), text).split(",")
    unit = sieve(sizes[-1]).name.split()[-1]
    return sorted({sieve(size, unit) for size in sizes}, key=lambda s: s.size_mm)


def _row_sieve(row: Row) -> Sieve:
    column = "size_mm" if "size_mm" in row.cells else "size_in"
    text = row.cells.get(column, "")
    if re.fullmatch(r"[\d.,\s']+([eE][-+]?\d+)?", text):
        text = np.format_float_positional(row.number(column) or 0, trim="-")
    with naming(row.place):
        return sieve(text.replace(",", "."), column[-2:])


def _percent(row: Row, column: str) -> float | None:
    if (value := row.number(column)) is not None and not 0 <= value <= 100:
        raise row.error(f"{column} must be from 0 to 100, not {value:g}")
    return value


@dataclass(frozen=True)
class Limit:
    """One sieve of a specification's envelope."""

    sieve: Sieve
    min_pct: float
    max_pct: float

    def holds(self, curve: SizeCurve) -> bool:
        return self.min_pct <= round(curve.passing(self.sieve.size_mm), 1) <= self.max_pct


def read_envelope(path: Path) -> list[Limit]:
    names = {"min_pct": ("min", "minimum", "lower"), "max_pct": ("max", "maximum", "upper")}
    endings = "", "pct", "passing", "passing_pct", "limit"
    columns = {name: [a + b for a in starts for b in endings] for name, starts in names.items()}
    limits = []
    for row in read_table(path, SIZE_COLUMNS | columns, needs=[[*SIZE_COLUMNS], [*names]]).rows:
        least, most = (_percent(row, column) for column in names)
        limits.append(Limit(_row_sieve(row), least or 0.0, 100.0 if most is None else most))
        if limits[-1].min_pct > limits[-1].max_pct:
            raise row.error("the minimum is above the maximum")
    if all(max(limit.min_pct, limit.max_pct % 100) <= 1 for limit in limits):
        raise InputError(f"{path}: give the limits in percent, from 0 to 100")
    return sorted(limits, key=lambda limit: limit.sieve.size_mm)


def read_sieved(path: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each sample's name: rising sizes in mm, and the percentage passing each."""
    columns = {
        "sample": ["result", "sample_id", "name"],
        "passing_pct": ["passing", "percent_passing", "pct_passing", "cumulative_passing"],
    }
    needs = [["sample"], [*SIZE_COLUMNS], ["passing_pct"]]
    points: dict[str, list[tuple[float, float]]] = {}
    name = ""
    for row in read_table(path, SIZE_COLUMNS | columns, needs=needs).rows:
        if not (name := row.cells.get("sample", name)):  # a merged cell is named only once
            raise row.error("no sample is named")
        if (passing := _percent(row, "passing_pct")) is not None:
            points.setdefault(name, []).append((_row_sieve(row).size_mm, passing))
    curves = {}
    for name, pairs in points.items():
        sizes, passing_pct = np.array(sorted(pairs)).T
        if (np.diff(passing_pct) < 0).any() or not np.diff(sizes).all() or passing_pct[-1] <= 1:
            raise InputError(
                f"{path}: {name} needs each sieve once, with the percentage that passes it "
                "(not the fraction, nor what it retains)"
            )
        curves[name] = sizes, passing_pct
    return curves
