"""One column's cells to its values."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache

from dateutil import parser

from fragvision.errors import InputError
from fragvision.settings import DateOrder
from fragvision.tabular.columns import Column, Kind, find_unit, tokens
from fragvision.tabular.grids import BLANKS, DECIMAL_COMMA, DECIMAL_POINT, parse_number

NOTHING = {"nil", "none", "zero", "no"}
SHORT_DATE = re.compile(r"(\d{1,2})[-./](\d{1,2})[-./](\d{2}|\d{4})\b")
SPREADSHEET_DAY_0 = datetime(1899, 12, 30)
OTHER_DAYS = datetime(1901, 1, 1), datetime(1902, 2, 2)

Convert = Callable[[str], float | str]  # an error's message goes on from "the cell is"


def converter(
    column: Column, unit: str | None, cells: Sequence[str], *, commas: bool, dates: DateOrder | None
) -> Convert:
    if column.kind is Kind.TEXT:
        return lambda text: "" if text.casefold() in BLANKS else text
    if column.kind is Kind.DATE:
        return _dates(cells, dates is DateOrder.DAY_FIRST if dates else None)

    @cache
    def convert(text: str) -> float:
        if (word := " ".join(tokens(text))) in column.words:
            return column.words[word]
        if word in NOTHING:
            return 0.0 if column.low == 0 else math.nan
        if column.kind is Kind.WORD:
            if text.casefold() in BLANKS:
                return math.nan
            if re.fullmatch(r"\d([.,]0+)?", text) and int(text[0]) in column.words.values():
                return float(text[0])
            raise InputError(f"{text!r}, which is not one of {', '.join(column.words)}")
        value = _quantity(column, unit, text, commas)
        if value < column.low or value > column.high:
            usual = f"{column.low:g} to {column.high:g} {column.unit}".strip()
            read = f", read as {value:g} {column.unit}" * bool(column.unit)
            raise InputError(f"{text}{read}, which is outside {usual}")
        return value

    return convert


def _quantity(column: Column, unit: str | None, text: str, commas: bool) -> float:
    if column.name.endswith("ratio") and (pair := re.fullmatch(r"(1)\s*[:/]\s*([\d.,]+)", text)):
        return 1 / (parse_number(pair[2], decimal_commas=commas) or math.nan)
    own = re.fullmatch(r"([-+]?[\d.,]+)\s*([^\d\s.,].*)", text)
    if own and (written := find_unit(column, tokens(own[2].replace("'", "ft").replace('"', "in")))):
        text, unit = own[1], written
    if (DECIMAL_POINT if commas else DECIMAL_COMMA).fullmatch(text):
        usual = "commas" if commas else "points"
        raise InputError(f"{text!r}, but the table's other numbers have decimal {usual}")
    value = parse_number(text, decimal_commas=commas)
    return math.nan if value is None else float(f"{value * column.units.get(unit or '', 1):.12g}")


def _dates(cells: Sequence[str], day_first: bool | None) -> Convert:
    """As ISO text, which sorts by time. One date such as 25/03/2026 settles the order for all."""
    pairs = [(int(m[1]), int(m[2])) for m in map(SHORT_DATE.match, cells) if m]
    if day_first is None and any(max(pair) > 12 for pair in pairs):
        day_first = any(first > 12 for first, _ in pairs)

    def convert(text: str) -> str:
        if text.casefold() in BLANKS | NOTHING:
            return ""
        if re.fullmatch(r"[2-7]\d{4}", text):  # a spreadsheet's count of days
            text = str(SPREADSHEET_DAY_0 + timedelta(int(text)))
        if short := SHORT_DATE.match(text):
            if day_first is None and int(short[1]) != int(short[2]):
                raise InputError(f"{text}, which may be day or month first; say which with --dates")
            if int(short[2 if day_first else 1]) > 12:
                raise InputError(f"{text}, whose day and month are not in the order of the others")
        first = bool(day_first) and not re.match(r"\d{4}", text)
        try:
            one, other = (parser.parse(text, default=d, dayfirst=first) for d in OTHER_DAYS)
            if one != other:
                raise ValueError
        except (OverflowError, ValueError):
            raise InputError(f"{text!r}, which is not a whole date such as 2027-01-31") from None
        return one.replace(tzinfo=None).isoformat(" ", "minutes").removesuffix(" 00:00")

    return convert
