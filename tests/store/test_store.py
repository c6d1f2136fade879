import csv
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from fragvision import InputError
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import Tally
from fragvision.store import database
from fragvision.store.calendar import Calendar
from fragvision.store.database import insert, keep_setting, open_store, upsert
from fragvision.store.readings import keep_reading
from fragvision.store.retention import trim, used_mb

MIDNIGHT = datetime.fromisoformat("2026-03-01T00:00+08:00").timestamp()


def keep(store, start_s, size_mm=50.0, tonnes=1.0, **more):
    sizes = size_mm * np.exp(np.linspace(-0.5, 0.5, 40))
    row = {"camera": "a", "start_s": start_s, "end_s": start_s + 60, "state": "good", "dropped": 0}
    row |= {
        "stage": "run-of-mine",
        "fragments": 40,
        "good_s": 60,
        "model": "fast",
        "tonnes": tonnes,
    }
    keep_reading(store, row | more, Tally.of(SizeCurve(sizes, np.full(40, tonnes / 40))))


@pytest.fixture
def store(tmp_path):
    """An hour of small rock from 05:00, and an hour of large at three times the rate."""
    with open_store(tmp_path / "site.db", create=True) as store:
        with store:
            keep_setting(store, "calendar", [["06:00", "18:00"], "Australia/Perth"])
            upsert(store, "cameras", {"name": "a"})
            for minute in range(300, 420):
                keep(
                    store, MIDNIGHT + 60 * minute, *((20.0, 1.0) if minute < 360 else (200.0, 3.0))
                )
        yield store


@pytest.fixture
def table(command):
    def table(*arguments):
        done = command(*arguments)
        assert done.returncode == 0, done.stderr
        return list(csv.DictReader(done.stdout.splitlines()))

    return table


def test_a_reading_kept_twice_is_there_once(store, table):
    with store:
        keep(store, MIDNIGHT + 60 * 300)
    rows = table("readings", "site.db")
    assert (len(rows), rows[0]["start"]) == (120, "2026-03-01T05:00:00.000+08:00")
    assert len(table("readings", "site.db", "--from", "2026-03-01 06:30")) == 30
    assert table("readings", "site.db", "--to", "2026-03-01") == []


@pytest.mark.parametrize("by", ["hour", "shift"])
def test_hours_and_shifts_have_their_own_curves(store, table, by):
    figures = [
        (float(r["p50_mm"]), float(r["tonnes"])) for r in table("readings", "site.db", "--by", by)
    ]
    assert figures == [pytest.approx((20, 60), rel=0.02), pytest.approx((200, 180), rel=0.02)]


def test_tagged_readings_pool_by_their_load(store, table, command):
    name = "=1+1; DROP TABLE readings"
    command("tag", "site.db", name, "--camera", "a", "--from", "2026-03-01T05:30")
    with store:
        keep(store, time.time(), 20.0, 30.0)
    (blast,) = table("readings", "site.db", "--by", "blast")
    assert (blast["blast"], blast["tonnes"]) == (f"'{name}", "240")
    assert float(blast["passing_63_mm_pct"]) == pytest.approx(25, abs=0.1)
    assert "the store has a" in command("tag", "site.db", "B1", "--camera", "b").stderr


def test_a_shift_holds_across_a_change_of_the_clocks():
    calendar = Calendar(("06:00", "18:00"), "America/Toronto")
    start = calendar.shift(calendar.parse("2026-03-08 05:00"))
    assert calendar.parse("2026-03-08 06:00") - start == 11 * 3600
    second_one_oclock = calendar.parse("2026-11-01T01:00-05:00")
    assert calendar.hour(second_one_oclock + 99) == second_one_oclock


def test_retention_bounds_the_disk_and_keeps_what_blasts_measured(store, tmp_path):
    with store:
        for minute in range(420, 9000):
            keep(store, MIDNIGHT + 60 * minute, blast="B1" if minute < 3000 else None)
        alarm = {"camera": "a", "alarm": "oversize", "active": 1, "state": "good", "detail": ""}
        for hour in range(20):
            insert(
                store,
                "alarms",
                alarm | {"time_s": MIDNIGHT + 7200 * hour, "snapshot": bytes(99_999)},
            )
    assert used_mb(store) > 3
    assert trim(store, keep_days=1e4, max_mb=100) == 0
    trim(store, keep_days=1e4, max_mb=1)
    store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert 0.8e6 < (tmp_path / "site.db").stat().st_size <= 1e6
    assert store.execute("SELECT max(start_s) FROM readings").fetchone()[0] == MIDNIGHT + 60 * 8999
    ((blast, tally),) = store.execute("SELECT blast, tally FROM samples")
    assert (blast, Tally.unpack(tally).count) == ("B1", 40 * (3000 - 420))


def test_old_readings_go_but_not_for_one_wrong_clock(store, monkeypatch):
    with store:
        for hour in range(8, 2000):
            keep(store, MIDNIGHT + 3600 * hour)
        keep(store, 4e9)
    monkeypatch.setattr(time, "time", lambda: 4e9)
    assert trim(store, keep_days=400, max_mb=100) == 0
    assert trim(store, keep_days=30, max_mb=100) == pytest.approx(120 + 1000 - 30 * 24, abs=10)


def test_a_later_version_migrates_whole_or_not_at_all(store, tmp_path, monkeypatch):
    released = list(database.MIGRATIONS)
    monkeypatch.setattr(database, "MIGRATIONS", [*released, "DELETE FROM readings; nonsense"])
    with pytest.raises(InputError), open_store(tmp_path / "site.db"):
        pass
    monkeypatch.setattr(database, "MIGRATIONS", [*released, "ALTER TABLE readings ADD more"])
    with open_store(tmp_path / "site.db") as later:
        assert len(later.execute("SELECT more FROM readings").fetchall()) == 120
    monkeypatch.undo()
    with open_store(tmp_path / f"site.db.version-{len(released)}") as copy:
        assert len(copy.execute("SELECT * FROM readings").fetchall()) == 120
    with pytest.raises(InputError, match="needs a later"), open_store(tmp_path / "site.db"):
        pass


def test_another_file_is_left_alone(tmp_path, command):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE theirs (a)")
    (tmp_path / "text.db").write_text("text" * 99)
    assert "another program's" in command("readings", "other.db").stderr
    assert "not a database" in command("readings", "text.db").stderr
    assert "no such store" in command("readings", "none.db").stderr


def test_a_photo_measured_again_replaces_its_sample(command, tmp_path, pile, store):
    Image.fromarray(pile[:400, :400]).save(tmp_path / "a.png")
    for scale in (1, 3):
        done = command(
            "analyze", "a.png", "--mm-per-px", scale, "--blast", "B1", "--model", "fast", "--json"
        )
    (sample,) = store.execute("SELECT * FROM samples")
    assert (sample["blast"], sample["stage"]) == ("B1", "muck-pile")
    p80_mm = json.loads(done.stdout)["p80_mm"]
    assert Tally.unpack(sample["tally"]).curve().percentile(80) == pytest.approx(p80_mm, rel=0.02)
