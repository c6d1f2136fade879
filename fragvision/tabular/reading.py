"""Read a table by the names of its columns, wherever its header is and whatever separates it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from fragvision.errors import InputError
from fragvision.tabular.grids import DECIMAL_COMMA, Line, count_like, parse_number, read_grids

UNITS = {"", "mm", "cm", "m", "in", "inch", "inches", "ft", "px", "mmpx", "deg", "pct"}


@dataclass(frozen=True)
class Row:
    place: str  # the file and line, for errors
    cells: dict[str, str]  # by column, without the empty ones
    decimal_commas: bool  # some number in the table has one

    def number(self, column: str) -> float | None:
        """A cell may repeat its column's unit, as in "240 mm"."""
        unit = re.escape(column.rpartition("_")[2].replace("deg", "°"))
        text = re.sub(rf"(?<=\d)\s*{unit}$", "", self.cells.get(column, ""), flags=re.I)
        try:
            return parse_number(text, decimal_commas=self.decimal_commas)
        except InputError as error:
            raise self.error(f"{column} is {error}") from None

    def error(self, message: object) -> InputError:
        return InputError(f"{self.place}: {message}")


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    unknown: list[str]  # the headings that were not read


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], *, needs: Sequence[Sequence[str]]
) -> Table:
    """`columns` gives each column's other names. One of each group in `needs` must be there."""
    names = {_key(other): name for name, others in columns.items() for other in (name, *others)}
    readings = []
    for grid in read_grids(path):
        for at, (_, cells) in enumerate(grid.lines):
            known = {names.get(_key(cell)) for cell in cells} - {None}
            if all(known & set(group) for group in needs):
                readings.append((len(known), grid.lines[at:]))
    if not readings:
        wanted = ", and ".join(" or ".join(group) for group in needs)
        raise InputError(f"{path}: no row of headings with {wanted}")
    (_, header), *body = max(readings, key=lambda reading: reading[0])[1]
    if body and all(_key(cell) in UNITS for cell in body[0][1]):
        header = [
            _with_unit(path, *pair, names)
            for pair in zip_longest(header, body.pop(0)[1], fillvalue="")
        ]
    return _table(path, header, [names.get(_key(cell), "") for cell in header], body)


def _with_unit(path: Path, heading: str, unit: str, names: Mapping[str, str]) -> str:
    """A heading and the cell under it, in a row of units."""
    if _key(heading + unit) in names:
        return f"{heading} {unit}".strip()
    column = names.get(_key(heading))
    if column and _key(unit) and _key(unit) not in column.split("_"):
        raise InputError(f"{path}: {heading} is given in {unit}, but is read as {column}")
    return heading


def _table(path: Path, header: list[str], found: list[str], body: list[Line]) -> Table:
    if twice := {name for name in found if name and found.count(name) > 1}:
        raise InputError(f"{path}: more than one column gives {min(twice)}")
    commas = count_like(DECIMAL_COMMA, body) > 0
    rows = []
    for line, cells in body:
        if not any(cells) or cells == header or (cells[0][:1] == "#" and not any(cells[1:])):
            continue
        if _key(cells[0]) in ("total", "totals", "sum"):
            continue
        named = {name: cell for name, cell in zip(found, cells, strict=False) if name and cell}
        row = Row(f"{path}, line {line}", named, commas)
        if any(cells[len(header) :]):
            raise row.error("more cells than headings; put quotes around a cell with commas in it")
        if named:
            rows.append(row)
    if not rows:
        raise InputError(f"{path}: no rows under the headings")
    return Table(rows, [h for h, name in zip(header, found, strict=True) if h and not name])
