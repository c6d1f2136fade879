"""A store's readings and alarms as CSV."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from sqlite3 import Row
from typing import Any

from fragvision.errors import InputError
from fragvision.frames.photos import read_photo
from fragvision.report.overlay import PRINT_PX, jpeg, overlay
from fragvision.report.tables import write_csv
from fragvision.settings import FINES_MM, OVERSIZE_MM, Grouping, Stage
from fragvision.sizing.sieves import sieve_series
from fragvision.sizing.tally import Tally
from fragvision.store.calendar import TIMES, Calendar
from fragvision.store.database import Store, beside, setting
from fragvision.store.readings import SPAN, SUMMED, Choice, grouped, readings
from fragvision.store.samples import keep_sample
from fragvision.survey.sample import Sample
from fragvision.tracking.readings import curve_figures


def _columns(store: Store, table: str) -> list[str]:
    return [row["name"] for row in store.execute(f"PRAGMA table_info({table})")]


def _write(
    store: Store, path: Path | None, names: list[str], rows: Iterable[Iterable[Any]]
) -> None:
    """With its times as text. Rows stay plain lists, since a year has half a million."""
    text = lru_cache(2)(Calendar.of(store).text)  # a reading starts where the last one ended
    timed = [place for place, name in enumerate(names) if name in TIMES]

    def dated(row: list[Any]) -> list[Any]:
        for place in timed:
            row[place] = text(row[place])
        return row

    write_csv(path, [TIMES.get(name, name) for name in names], (dated(list(r)) for r in rows))


def write_readings(store: Store, choice: Choice, by: Grouping, path: Path | None) -> None:
    own_file = store.execute("PRAGMA database_list").fetchone()["file"]
    if path and path.exists() and path.samefile(own_file):
        raise InputError(f"{path}: the store would be overwritten; use another --out")
    if by is Grouping.READING:
        _write(store, path, _columns(store, "readings"), readings(store, choice))
        return
    calendar, limits = Calendar.of(store), setting(store, "cameras", {})
    sieves = sieve_series("metric")

    def key(row: Row) -> object:
        if by is Grouping.BLAST:
            return row["blast"] and row["blast"].casefold()
        return getattr(calendar, by)((row["start_s"] + row["end_s"]) / 2)

    def sizes(camera: str, tally: Tally) -> dict[str, float]:
        curve = tally.curve()
        passing = {f"passing_{s.size_mm:g}_mm_pct": curve.passing(s.size_mm) for s in sieves}
        return curve_figures(curve, *limits.get(camera, (FINES_MM, OVERSIZE_MM))) | passing

    groups = grouped(store, choice, key)
    rows = ((row | sizes(row["camera"], tally)).values() for row, tally in groups)
    _write(store, path, [*SPAN, *SUMMED, "largest_mm", *sizes("", Tally())], rows)


def write_alarms(store: Store, choice: Choice, folder: Path | None) -> None:
    where, values = choice.where("time_s")
    names = [name for name in _columns(store, "alarms") if name != "snapshot"]

    def rows() -> Iterator[list[Any]]:
        for row in store.execute(f"SELECT * FROM alarms WHERE {where} ORDER BY id", values):
            name = ""
            if folder and row["snapshot"]:
                (folder / (name := f"alarm-{row['id']}.jpg")).write_bytes(row["snapshot"])
            yield [*(row[column] for column in names), name]

    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    _write(store, folder and folder / "alarms.csv", [*names, "picture"], rows())


def keep_with_pictures(store: Store, path: Path, sample: Sample, stage: Stage) -> None:
    """The pictures are for the reports of its blast."""
    for number, photo in zip(keep_sample(store, sample, stage), sample.pooled, strict=True):
        if photo.packed:
            (folder := beside(path, "photos")).mkdir(exist_ok=True)
            picture = overlay(read_photo(photo.shot.path), photo, PRINT_PX)
            (folder / f"sample-{number}.jpg").write_bytes(jpeg(picture))
