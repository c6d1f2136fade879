"""Keep a store within its age and its size, by dropping the oldest readings and alarms."""

import time
from itertools import groupby

from fragvision.store.database import Store, pragma, upsert
from fragvision.store.readings import WITH_TALLIES, pooled

AT_ONCE = 2000  # readings


def used_mb(store: Store) -> float:
    pages = pragma(store, "page_count") - pragma(store, "freelist_count")
    return float(pages * pragma(store, "page_size") / 1e6)


def trim(store: Store, *, keep_days: float, max_mb: float) -> int:
    """Gives how many rows went. What a blast's readings measured is kept, as one sample.

    Age runs back from the newest reading if that is earlier than now, so that a clock that is set
    wrongly for a moment, or a store that is opened after years, loses nothing at once.
    """
    query = "SELECT end_s FROM readings ORDER BY id DESC LIMIT 1 OFFSET 1000"
    recent_s = (store.execute(query).fetchone() or [0])[0]
    dropped = _drop(store, min(time.time(), recent_s) - 86_400 * keep_days)
    while used_mb(store) > max_mb:
        oldest = [
            store.execute(f"SELECT {column} FROM {table} ORDER BY id LIMIT {count}").fetchall()
            for table, column, count in (("readings", "end_s", 50), ("alarms", "time_s", 3))
        ]
        if not any(oldest):
            break
        dropped += _drop(store, min(max(row[0] for row in rows) for rows in oldest if rows))
    store.executescript("PRAGMA incremental_vacuum")
    return dropped


def _drop(store: Store, until_s: float) -> int:
    """In order of id, so that no more than the first rows are ever read."""
    dropped = 0
    while True:
        first = f"id IN (SELECT id FROM readings ORDER BY id LIMIT {AT_ONCE}) AND end_s <= ?"
        with store:
            _fold(store, first, until_s)
            count = store.execute(f"DELETE FROM readings WHERE {first}", [until_s]).rowcount
            dropped += count
            dropped += store.execute("DELETE FROM alarms WHERE time_s <= ?", [until_s]).rowcount
        if count < AT_ONCE:
            return dropped


def _fold(store: Store, where: str, until_s: float) -> None:
    query = f"SELECT * FROM {WITH_TALLIES} WHERE {where} AND blast IS NOT NULL"
    rows = store.execute(f"{query} ORDER BY camera, stage, blast", [until_s])
    for key, group in groupby(rows, lambda row: (row["camera"], row["stage"], row["blast"])):
        own, identity = list(group), "/".join(key)
        earlier = store.execute("SELECT tally FROM samples WHERE identity = ?", [identity])
        sample = dict(zip(("source", "stage", "blast"), key, strict=True))
        sample |= {"kind": "camera", "time_s": own[-1]["end_s"], "model": own[-1]["model"]}
        tally = pooled([*earlier, *own])
        upsert(store, "samples", sample | {"identity": identity, "tally": tally.packed()})
