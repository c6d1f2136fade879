"""The cells of a CSV file or a workbook, and the numbers in them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from fragvision.errors import InputError

LIMIT_MB = 50
SEPARATORS = ",;\t|"
WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "nan", "null", "none"}
DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))\s*%?")
DECIMAL_POINT = re.compile(r"-?(0\.\d+|\d+\.(\d{1,2}|\d{4,}))\s*%?")
SIGNS = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH FULL STOP}", "-.")

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    lines: list[Line]  # each with its number in the file
    sheet: str | None = None


def _bounded(path: Path) -> Path:
    if path.stat().st_size > LIMIT_MB * 10**6:
        raise InputError(f"{path}: larger than the limit of {LIMIT_MB} MB for a table")
    return path


def read_text(path: Path, kind: str = "CSV") -> str:
    text = from_bytes(
        _bounded(path).read_bytes(), 1, 2**30, 1, ["utf_8", "utf_16", "cp1252"]
    ).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path}: not a text file; save it as {kind}")
    return str(text).replace("\N{NO-BREAK SPACE}", " ")


def read_grids(path: Path) -> Iterator[Grid]:
    """Each sheet of a workbook, or a text file as each separator would split it."""
    if path.suffix.lower() in WORKBOOKS:
        yield from _sheets(path)
        return
    text = read_text(path)
    for separator in [s for s in SEPARATORS if s in text] or ",":
        source = io.StringIO(text, newline="")
        reader = csv.reader(source, delimiter=separator, skipinitialspace=separator != "\t")
        try:
            yield Grid([(reader.line_num, [cell.strip() for cell in cells]) for cells in reader])
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def _sheets(path: Path) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(_bounded(path)) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(
                    name, load_merged_cells=path.suffix.lower() != ".ods"
                )
                rows = sheet.to_python(skip_empty_area=False)
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
                    for row in rows[top + 1 : bottom + 1] if left < len(rows and rows[0]) else []:
                        row[left] = rows[top][left]  # such as one domain beside many blasts
                yield Grid([(n, list(map(as_text, row))) for n, row in enumerate(rows, 1)], name)
    except CalamineError as error:
        raise InputError(f"{path}: not a workbook that can be read ({error})") from error


def as_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value).replace("\N{NO-BREAK SPACE}", " ").strip()


def count_like(pattern: re.Pattern[str], lines: Iterable[Line]) -> int:
    return sum(bool(pattern.fullmatch(cell)) for _, cells in lines for cell in cells)


def parse_number(text: str, *, decimal_commas: bool) -> float | None:
    """None for a blank. An error's message goes on from "the cell is"."""
    if text.casefold() in BLANKS:
        return None
    digits = re.sub(r"(?<=\d)[\s'](?=\d{3}\b)|\s*%$|^'", "", text).translate(SIGNS)
    mark = "." if decimal_commas else ","
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}", digits):
        raise InputError(f"{text}: write it without a mark between the thousands")
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+\.\d*|[-+]?\d{1,3}(\.\d{3})+,\d*", digits):
        digits = digits.replace(min(",.", key=digits.index), "")
    try:
        if math.isfinite(value := float(digits.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise InputError(f"{text!r}, which is not a number")
