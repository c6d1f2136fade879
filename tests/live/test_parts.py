import time

import numpy as np
import pytest

from fragvision.live.alarms import Latch
from fragvision.live.ledger import Ledger
from fragvision.live.site import Camera
from fragvision.live.sources import DEPTH, Mailbox
from fragvision.live.status import VALUES, Board, Status
from fragvision.settings import State
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import Tally
from fragvision.store.calendar import Calendar
from fragvision.store.database import open_store
from fragvision.tracking.looks import Look


def test_the_newest_frames_win_and_drops_are_counted():
    mailbox = Mailbox()
    for n in range(1, 11):
        mailbox.put(n)
    assert [mailbox.take(0) for _ in range(DEPTH + 1)] == [*range(11 - DEPTH, 11), None]
    assert (mailbox.received, mailbox.dropped) == (10, 10 - DEPTH)


def test_an_alarm_waits_for_its_delay_and_does_not_chatter():
    latch, causes = Latch(delay_s=2, hold_off_s=3), "xx.xxx.x..x??....."
    flips = [t for t, c in enumerate(causes) if latch.flips({"x": True, ".": False}.get(c), t)]
    assert flips == [5, 16]


def test_a_silent_camera_is_lost_and_shows_no_sizes(monkeypatch):
    board = Board(["a"])
    board.post(Status(camera="a", state=State.GOOD, last=dict.fromkeys(VALUES, 9.0)))
    assert board.statuses()[0].values["p80_mm"] == 9
    later = time.monotonic() + 5
    monkeypatch.setattr(time, "monotonic", lambda: later)
    (status,) = board.statuses()
    assert (status.state, np.isnan(status.values["p80_mm"])) == (State.LOST, True)


def test_curves_are_weighted_by_the_scale_and_roll_over(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "time", lambda: clock[0] + 7200)
    camera = Camera(name="a", source="rtsp://127.0.0.1/a", scene="belt", mm_per_px=1)
    with open_store(tmp_path / "a.db", create=True) as store:
        ledger = Ledger(camera, Calendar(timezone="UTC"), 60, store)

    def minutes(count, size_mm, tonnes_per_hour):
        for _ in range(count):
            clock[0] += 60
            tally = Tally.of(SizeCurve(np.full(5, size_mm), np.ones(5)))
            ledger.add(Look(time_s=clock[0], state=State.GOOD, tally=tally), tonnes_per_hour)
            row, _ = ledger.close()
        return row | ledger.figures(clock[0] - 1)

    minutes(40, 20.0, 60)
    figures = minutes(15, 200.0, 600)  # less of the time, and 79% of the tonnes
    assert (figures["tonnes"], figures["hour_p50_mm"]) == pytest.approx((10, 200), rel=0.15)
    figures = minutes(10, 50.0, 60)
    assert (figures["hour_p80_mm"], figures["p80_mm"]) == pytest.approx((50, 50), rel=0.03)
    assert figures["shift_p50_mm"] == pytest.approx(200, rel=0.15)
