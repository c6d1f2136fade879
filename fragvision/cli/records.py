"""The commands that read and tag what the live service has stored."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fragvision.cli.options import StorePath
from fragvision.settings import Grouping

if TYPE_CHECKING:
    from fragvision.store.database import Store
    from fragvision.store.readings import Choice

Camera = Annotated[str | None, typer.Option(help="Only this camera.")]
Start = Annotated[
    str | None, typer.Option("--from", help="Such as 2027-01-31 or 2027-01-31T06:00.")
]
End = Annotated[str | None, typer.Option("--to", help="Up to, and not including, this time.")]


@contextmanager
def _chosen(
    path: Path, camera: str | None, start: str | None, end: str | None
) -> Iterator[tuple["Store", "Choice"]]:
    from fragvision.store.calendar import Calendar
    from fragvision.store.database import open_store
    from fragvision.store.readings import Choice

    with open_store(path) as store:
        parse = Calendar.of(store).parse
        start_s, end_s = parse(start) if start else -math.inf, parse(end) if end else math.inf
        choice = Choice(camera=camera, start_s=start_s, end_s=end_s)
        choice.check(store)
        yield store, choice


def readings(
    store: StorePath,
    by: Annotated[Grouping, typer.Option(help="Pool the readings of each.")] = Grouping.READING,
    camera: Camera = None,
    start: Start = None,
    end: End = None,
    out: Annotated[
        Path | None, typer.Option(help="A CSV file, in place of standard output.")
    ] = None,
) -> None:
    """Export stored readings as CSV: each one, or the curve of each hour, shift or blast."""
    from fragvision.report.records import write_readings

    with _chosen(store, camera, start, end) as (opened, choice):
        write_readings(opened, choice, by, out)


def alarms(
    store: StorePath,
    camera: Camera = None,
    start: Start = None,
    end: End = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the CSV and the snapshots.")
    ] = None,
) -> None:
    """Export stored alarms as CSV, and their snapshots."""
    from fragvision.report.records import write_alarms

    with _chosen(store, camera, start, end) as (opened, choice):
        write_alarms(opened, choice, out)


def tag(
    store: StorePath,
    blast: Annotated[str, typer.Argument(help='The blast\'s name, or "" for none.')],
    camera: Annotated[str, typer.Option(help="Whose readings.")],
    start: Start = None,
    end: End = None,
) -> None:
    """Tag a camera's readings with a blast: from now on, or from and to these times."""
    import time
    from dataclasses import replace

    from fragvision.store.readings import tag

    with _chosen(store, camera, start, end) as (opened, choice), opened:
        choice = choice if start or end else replace(choice, start_s=time.time())
        count = tag(opened, choice, blast.strip() or None)
    print(f"Tagged {count:,} readings" + ("." if end else ", and those to come."))
