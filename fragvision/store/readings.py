"""Cameras' readings in the store: keep, choose, tag and pool them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from sqlite3 import OperationalError, Row
from typing import Any

import numpy as np

from fragvision.errors import InputError, NotFoundError
from fragvision.settings import State
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import BLOCKS, Tally
from fragvision.store.database import Store, insert, upsert

WITH_TALLIES = "readings LEFT JOIN tallies ON reading = id"
SPAN = "camera", "start_s", "end_s", "stage", "blast"
SUMMED = "good_s", "travel_m", "covered_m", "tonnes", "dropped"
POINTS = 400  # of a trend
AT_ONCE = 500  # tallies that are unpacked before they are added up


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Readings by their middles, or alarms by their times."""

    camera: str | None = None
    start_s: float = -math.inf
    end_s: float = math.inf

    def where(self, time: str = "(start_s + end_s) / 2") -> tuple[str, dict[str, Any]]:
        camera = "camera = :camera AND " * (self.camera is not None)
        return f"{camera}{time} >= :start_s AND {time} < :end_s", vars(self)

    def check(self, store: Store) -> None:
        names = camera_names(store)
        if self.camera is not None and self.camera not in names:
            raise NotFoundError(f"no camera {self.camera!r}; the store has {', '.join(names)}")
        if self.start_s >= self.end_s:
            raise InputError("the start is not before the end")


def camera_names(store: Store) -> list[str]:
    return [name for (name,) in store.execute("SELECT name FROM cameras ORDER BY name")]


def camera_row(store: Store, name: str) -> dict[str, Any]:
    row = store.execute("SELECT * FROM cameras WHERE name = ?", [name]).fetchone()
    return dict(row or {})


def keep_reading(store: Store, row: dict[str, Any], tally: Tally) -> None:
    """Keeping it twice is harmless. It takes the blast that its camera is tagged with."""
    blast = row.get("blast") or camera_row(store, row["camera"]).get("blast")
    if (number := insert(store, "readings", row | {"blast": blast})) and len(tally.bins):
        insert(store, "tallies", {"reading": number, "tally": tally.packed()})


def readings(store: Store, choice: Choice, *, tallies: bool = False) -> Iterator[Row]:
    where, values = choice.where()
    source = WITH_TALLIES if tallies else "readings"
    hint = "start_s > :start_s - 3600"  # which lets the index be used
    query = f"SELECT * FROM {source} WHERE {where} AND {hint} ORDER BY camera, start_s"
    return store.execute(query, values)


def tag(store: Store, choice: Choice, blast: str | None) -> int:
    """With no end, the camera's readings to come are tagged as well. Gives how many there are."""
    where, values = choice.where()
    if choice.end_s == math.inf:
        upsert(store, "cameras", {"name": choice.camera, "blast": blast})
    query = f"UPDATE readings SET blast = :blast WHERE {where}"
    return store.execute(query, values | {"blast": blast}).rowcount


def pooled(rows: Iterable[Row]) -> Tally:
    total, packed = Tally(), (row["tally"] for row in rows if row["tally"])
    while some := list(islice(packed, AT_ONCE)):
        total = Tally.sum([total, *map(Tally.unpack, some)])
    return total


def pooled_curve(rows: Sequence[Row]) -> SizeCurve:
    """In up to BLOCKS runs of rows, so that the scatter between them is in its intervals."""
    step = max(-(-len(rows) // BLOCKS), 1)
    return SizeCurve.pool(pooled(rows[at : at + step]).curve() for at in range(0, len(rows), step))


def trend(store: Store, camera: str, start_s: float, end_s: float) -> list[dict[str, Any]]:
    """One query for each point, along the index, so that a year needs no sorting."""
    figures = "avg(p50_mm) AS p50_mm, avg(p80_mm) AS p80_mm"
    figures += ", min(p80_mm) AS low_mm, max(p80_mm) AS high_mm"
    figures += (
        ", avg(start_s) AS time_s, count(*) AS readings, avg(state NOT IN (?, ?, ?)) AS faulty"
    )
    query = f"SELECT {figures} FROM readings WHERE camera = ? AND start_s >= ? AND start_s < ?"
    sound, edges = [s for s in State if not s.is_fault], np.linspace(start_s, end_s, POINTS + 1)
    rows = (
        store.execute(query, [*sound, camera, *span]).fetchone()
        for span in pairwise(edges.tolist())
    )
    return [dict(row) for row in rows if row["readings"]]


def blast_tallies(store: Store, blast: str) -> dict[str, Tally]:
    """Of its readings at each stage."""
    which = "count(*) || ' ' || sum(id) || ' ' || sum(id * id % 1000003)"
    query = f"SELECT stage, {which} FROM readings WHERE blast = ? GROUP BY stage"
    tallies = {}
    for stage, own in store.execute(query, [blast]).fetchall():
        row, where = (
            {"blast": blast, "stage": stage, "readings": own},
            "blast = :blast AND stage = :stage",
        )
        known = store.execute(
            f"SELECT tally FROM sums WHERE {where} AND readings = :readings", row
        ).fetchall()
        tallies[stage] = pooled(
            known or store.execute(f"SELECT tally FROM {WITH_TALLIES} WHERE {where}", row)
        )
        if not known:
            with suppress(OperationalError), store:  # a copy that cannot be written is only slower
                upsert(store, "sums", row | {"tally": tallies[stage].packed()})
    return tallies


def grouped(
    store: Store, choice: Choice, key: Callable[[Row], object]
) -> Iterator[tuple[dict[str, Any], Tally]]:
    """The totals and the tally of each camera's readings that share a stage and a key."""
    groups: dict[object, tuple[dict[str, Any], list[Tally]]] = {}
    for row in readings(store, choice, tallies=True):
        if (own := key(row)) is None:
            continue
        if (group := (row["camera"], row["stage"], own)) not in groups:
            fresh = {name: row[name] for name in SPAN} | dict.fromkeys([*SUMMED, "largest_mm"])
            groups[group] = fresh, []
        totals, tallies = groups[group]
        totals["end_s"] = row["end_s"]
        totals["blast"] = totals["blast"] if totals["blast"] == row["blast"] else None
        totals["largest_mm"] = max(totals["largest_mm"] or 0, row["largest_mm"] or 0) or None
        totals |= {n: (totals[n] or 0) + row[n] for n in SUMMED if row[n] is not None}
        if row["tally"]:
            tallies.append(Tally.unpack(row["tally"]))
        if len(tallies) >= 20:
            tallies[:] = [Tally.sum(tallies)]
    return ((totals, Tally.sum(tallies)) for totals, tallies in groups.values())
