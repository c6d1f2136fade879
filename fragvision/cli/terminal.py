"""Results go to standard output, and everything else to standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console

from fragvision.report.wording import figure

Item = TypeVar("Item")

errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    """A file name may hold line breaks, terminal codes or bytes that are not text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def warn(message: str) -> None:
    errors.print(printable(message))


def progress(items: Sequence[Item], description: str) -> Iterable[Item]:
    from rich.progress import track

    return track(items, description, console=errors, disable=len(items) < 2)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, names: int = 1) -> None:
    """The first `names` columns hold text, and the rest numbers."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for i, title in enumerate(header):
        table.add_column(title, justify="left" if i < names else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000  # a file or pipe has no width to fold at
    console.print(table)


def cell(value: object) -> str:
    if value is None or value != value:  # unknown, or NaN
        return "-"
    if isinstance(value, float):
        return figure(value)
    return printable(str(value))
