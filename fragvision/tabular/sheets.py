"""A table of quantities as people keep it: any headings and units, titles above, totals below."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.errors import InputError, naming
from fragvision.settings import DateOrder
from fragvision.tabular.cells import converter
from fragvision.tabular.columns import METRES, Column, Headings, Kind, tokens
from fragvision.tabular.grids import (
    DECIMAL_COMMA,
    DECIMAL_POINT,
    Grid,
    Line,
    as_text,
    count_like,
    read_grids,
)

LIMIT_ROWS = 200_000
TITLE_LINES, HEADER_LINES, SHOWN = 100, 3, 3
NUMERIC = re.compile(r"[-+]?[\d.,:/ -]*\d[\d.,]*(e[-+]?\d+)?\s*[a-z%]{0,3}", re.I)
NO_NUMBER = {"nil", "na", "n/a", "#n/a", "nan"}
SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?|count|range"
    r"|sd|st(an)?d(ard)? ?(dev(iation)?)?)"
)
STATISTICS: list[Any] = [np.nanmin, np.nanmax, np.nanmean, np.nanmedian, np.nansum, np.nanstd]

Values = dict[str, np.ndarray]  # numbers with NaN for a blank, or text with ""
Source = str | Path | Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Options:
    sheet: str | None = None
    dates: DateOrder | None = None
    skip_bad: bool = False  # leave a cell that cannot be read empty, and say so


@dataclass(frozen=True, kw_only=True, eq=False)
class Sheet:
    values: Values
    headings: list[str]
    cells: list[list[str]]  # of each row, as they were
    places: list[str]
    read_as: list[tuple[str, str]]  # for each heading; empty if it was left out
    notes: list[str] = field(default_factory=list)

    @property
    def unknown(self) -> list[str]:
        return [heading for heading, how in self.read_as if not how]

    def raw(self, heading: str) -> np.ndarray:
        keys = list(map(tokens, self.headings))
        if tokens(heading) not in keys:
            raise InputError(f"no column {heading!r}; there are {', '.join(self.headings)}")
        return np.array([row[keys.index(tokens(heading))] for row in self.cells])


def read_sheet(source: Source, columns: Sequence[Column], options: Options | None = None) -> Sheet:
    """From a CSV file, a workbook, or columns by their headings such as a DataFrame."""
    options, headings = options or Options(), Headings(columns)
    if isinstance(source, str | Path):
        name, grids = str(source), list(read_grids(Path(source)))
    else:
        lists = [[heading, *np.atleast_1d(source[heading]).tolist()] for heading in source]
        if len(set(map(len, lists))) > 1:
            raise InputError("the table's columns are not all of one length")
        rows = [list(map(as_text, row)) for row in zip(*lists, strict=True)]
        name, grids = "the table", [Grid(list(enumerate(rows)))]
    with naming(name):
        grid, header, body = _located(grids, headings, options.sheet, columns)
        where = (
            "line {}"
            if grid.sheet is None
            else grid.sheet.replace("{", "{{").replace("}", "}}") + ", row {}"
        )
        return _sheet(header, body, headings, where, options)


def _is_data(cells: list[str]) -> bool:
    return any(NUMERIC.fullmatch(cell) or cell.casefold() in NO_NUMBER for cell in cells)


def _heading(parts: Sequence[str], headings: Headings) -> tuple[str, object]:
    """From the most of its lines that make a known one; and what it is then known as."""
    for start in range(max(len(parts) - 1, 1)):
        try:
            if match := headings.match(heading := _joined(parts[start:])):
                return heading, match[0]
        except InputError:  # which is raised again if this is the header
            return heading, heading
    return _joined(parts), None


def _headers(grid: Grid, headings: Headings) -> Iterator[tuple[tuple[int, int], list[str], int]]:
    """Each run of lines without numbers that stands just above one with, joined downwards."""
    filled = [(at, cells) for at, (_, cells) in enumerate(grid.lines[:TITLE_LINES]) if any(cells)]
    for end in range(1, len(filled)):
        if not _is_data(filled[end][1]):
            continue
        for start in range(end - 1, max(end - HEADER_LINES, 0) - 1, -1):
            if _is_data(filled[start][1]):
                break
            lines = [cells for _, cells in filled[start:end]]
            found = [_heading(parts, headings) for parts in zip_longest(*lines, fillvalue="")]
            known = len({own for _, own in found} - {None})
            yield (known, start - end), [heading for heading, _ in found], filled[end][0]


def _joined(parts: Sequence[str]) -> str:
    """A lone short word under a heading is its unit, and must not be passed over."""
    *upper, last = [" ".join(part.split()) for part in dict.fromkeys(parts)]
    if (unit := tokens(last)) and tokens(" ".join(upper))[-len(unit) :] == unit:
        last = ""  # the heading has its unit already
    bare = any(upper) and last.casefold() in {*METRES, "yd", "kg", "lb", "%"}
    return " ".join(filter(None, [*upper, f"({last})" if bare else last.strip("-")]))


def _located(
    grids: list[Grid], headings: Headings, sheet: str | None, columns: Sequence[Column]
) -> tuple[Grid, list[str], list[Line]]:
    names = [grid.sheet for grid in grids if grid.sheet is not None]
    if sheet is not None and not (
        grids := [g for g in grids if tokens(g.sheet or "") == tokens(sheet)]
    ):
        raise InputError(f"no sheet {sheet!r}; it has {', '.join(names) or 'none'}")
    found = [(*header, grid) for grid in grids for header in _headers(grid, headings)]
    if not (found := [own for own in found if own[0][0]]):
        examples = ", ".join(column.name for column in columns[:4])
        raise InputError(f"no rows of numbers under headings such as {examples}")
    (known, _), header, start, grid = max(found, key=lambda own: own[0])
    rivals = dict.fromkeys(str(own[3].sheet) for own in found if own[0][0] >= min(known, 2))
    if len(rivals) > 1:
        raise InputError(f"the sheets {', '.join(rivals)} each hold a table; choose with --sheet")
    if len(grid.lines) - start > LIMIT_ROWS:
        raise InputError(f"more than the limit of {LIMIT_ROWS:,} rows")
    above = [cells for _, cells in grid.lines[:start] if any(cells)]
    return grid, header, [line for line in grid.lines[start:] if line[1] not in above]


def _records(body: list[Line], width: int, notes: list[str], where: str) -> tuple[list[Line], int]:
    """Without remarks and totals; and how many of them come before the last empty line."""
    records: list[Line] = []
    before_gap = gap = 0
    for number, cells in body:
        if not (filled := [cell for cell in cells if cell]):
            gap = len(records)
        elif (
            SUMMARY.fullmatch(" ".join(tokens(filled[0])))
            or filled[0][0] == "#" * (len(filled) == 1)
            or not (_is_data(cells) or len(filled) == width > 2)
        ):
            notes.append(f"{where.format(number)} is not a record: {filled[0][:40]}")
        elif any(cells[width:]):
            raise InputError(f"{where.format(number)}: more cells than headings")
        else:
            records.append((number, [*cells, *[""] * width][:width]))
            before_gap = gap
    return records, before_gap


def _summaries(records: list[Line], before_gap: int) -> int:
    """How many of the last records are unlabelled statistics of those above them."""
    blank = next((n for n, (_, cells) in enumerate(records[::-1]) if cells[0]), 0)
    count = len(records) - before_gap if before_gap else blank
    if not 0 < count <= len(STATISTICS) or len(records) - count < 3:
        return 0
    table = np.full((len(records), len(records[0][1])), np.nan)
    for row, (_, cells) in enumerate(records):
        for column, cell in enumerate(cells):
            with suppress(ValueError):
                table[row, column] = float(cell.replace(",", "."))
    table = table[:, np.isfinite(table[:-count]).sum(axis=0) > 1]
    above, last = table[:-count], table[-count:, None]
    if not (np.nanstd(above, axis=0) > 0).sum() >= 2:
        return 0
    statistics = [*(own(above, axis=0) for own in STATISTICS), np.nanstd(above, axis=0, ddof=1)]
    alike = np.isclose(last, statistics, rtol=0.005, atol=0.005) | np.isnan(last)
    # A lone row could be a real record that happens to be the least, or the usual, in every way.
    sure = count > 1 or not records[-1][1][0] or not (above == last[0]).all(axis=1).any()
    return count if sure and alike.all(axis=2).any(axis=1).all() else 0


def _matches(header: list[str], headings: Headings) -> list[tuple[Column, str | None] | None]:
    matches, taken = [headings.match(heading) for heading in header], dict[Column, str]()
    for heading, match in zip(header, matches, strict=True):
        if match and taken.setdefault(match[0], heading) is not heading:
            raise InputError(f"both {taken[match[0]]!r} and {heading!r} give {match[0].name}")
    lengths = {
        match[1]: h
        for h, match in zip(header, matches, strict=True)
        if match and match[0].units is METRES
    }
    if None in lengths and (feet := lengths.keys() & {"ft", "feet", "foot"}):
        raise InputError(
            f"{lengths[feet.pop()]!r} is in feet, so give the unit of {lengths[None]!r} too"
        )
    return matches


def _sheet(
    header: list[str], body: list[Line], headings: Headings, where: str, options: Options
) -> Sheet:
    notes, faults, values, read_as = list[str](), list[tuple[int, str]](), Values(), []
    records, before_gap = _records(body, len(header), notes, where)
    last = len(records) - _summaries(records, before_gap)
    notes += [
        f"{where.format(n)} sums up the rows above, and is not a record" for n, _ in records[last:]
    ]
    del records[last:]
    if not records:
        raise InputError("no rows under the headings")
    commas = count_like(DECIMAL_COMMA, records) > count_like(DECIMAL_POINT, records)
    for at, (heading, match) in enumerate(zip(header, _matches(header, headings), strict=True)):
        cells = [row[at] for _, row in records]
        if not match:
            read_as += [(heading or f"column {at + 1}", "")] * bool(heading or any(cells))
            continue
        column, unit = match
        convert = converter(column, unit, cells, commas=commas, dates=options.dates)
        own = []
        for (number, _), cell in zip(records, cells, strict=True):
            try:
                own.append(convert(cell))
            except InputError as error:
                faults.append((number, f"{where.format(number)}: {heading} is {error}"))
                own.append(convert(""))
        values[column.name] = np.array(own, object if isinstance(own[0], str) else float)
        read_as.append((heading, _how(column, unit)))
    texts = [text for _, text in sorted(faults)]
    if texts and not options.skip_bad:
        more = f"; and {len(texts) - SHOWN} more" * (len(texts) > SHOWN)
        raise InputError(f"{'; '.join(texts[:SHOWN])}{more}. --skip-bad leaves such cells empty")
    return Sheet(
        values=values,
        headings=header,
        cells=[cells for _, cells in records],
        places=[where.format(number) for number, _ in records],
        read_as=read_as,
        notes=notes + [f"{text}, so it is left empty" for text in texts],
    )


def _how(column: Column, unit: str | None) -> str:
    if column.kind is not Kind.NUMBER or not column.units:
        return column.name
    if unit is None:
        return f"{column.name}, taken to be in {column.unit}"
    return column.name + f", converted from {unit}" * (column.units[unit] != 1)
