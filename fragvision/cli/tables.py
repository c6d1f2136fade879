"""What the commands that read and print tables share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fragvision.cli.terminal import print_table, warn
from fragvision.errors import InputError
from fragvision.settings import DateOrder

if TYPE_CHECKING:
    from fragvision.tabular.sheets import Options, Sheet

TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file or a workbook.")]
SheetName = Annotated[str | None, typer.Option(help="Which sheet of a workbook.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Leave cells that cannot be read empty.")]
Dates = Annotated[DateOrder | None, typer.Option(help="How to read 03/04/2027, if nothing tells.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, not a table.")]
MOST_NOTES = 12


def reading(sheet: str | None, skip_bad: bool, dates: DateOrder | None) -> "Options":
    from fragvision.tabular.sheets import Options

    return Options(sheet=sheet, skip_bad=skip_bad, dates=dates)


def tell(sheet: "Sheet", notes: list[str]) -> None:
    """What was converted or left out."""
    for heading, how in sheet.read_as:
        if "converted" in how:
            warn(f"{heading}: {how}")
    if sheet.unknown:
        warn(f"Not known, and left out: {', '.join(sheet.unknown)}")
    tell_notes(notes)


def tell_notes(notes: list[str]) -> None:
    for note in notes[:MOST_NOTES]:
        warn(note)
    if len(notes) > MOST_NOTES:
        warn(f"There are {len(notes) - MOST_NOTES} more notes like these.")


def show(columns: Mapping[str, Any], *, as_csv: bool = False, names: int = 1) -> None:
    if as_csv:
        write(columns, None)
    else:
        print_table(list(columns), _rows(columns, exact=True), names=names)


def write(columns: Mapping[str, Any], path: Path | None) -> None:
    from fragvision.report.tables import write_csv

    write_csv(path, list(columns), _rows(columns, exact=False))


def _rows(columns: Mapping[str, Any], *, exact: bool) -> Any:
    lists = [own.tolist() if hasattr(own, "tolist") else own for own in columns.values()]
    if exact:
        lists = [[_figure(value) for value in own] for own in lists]
    return zip(*lists, strict=True)


def _figure(value: object) -> object:
    """Three significant digits, and never an exponent for an ordinary number."""
    if isinstance(value, float) and value == value:
        return f"{value:.3g}" if abs(value) < 999.5 else f"{value:.0f}"
    return value


def apart(out: Path, *inputs: Path) -> None:
    if out.exists() and any(out.samefile(path) for path in inputs):
        raise InputError(f"{out}: this input would be overwritten; use another --out")
