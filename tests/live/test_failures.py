"""What a plant does to a service in a year."""

import resource
import signal
import socket
import time
from datetime import datetime
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

WRONG_S = 5


def mqtt(broker):
    return f"[mqtt]\nport = {broker.port}"


def assert_whole(rows):
    """Each reading starts where the last one ended, so none is lost or doubled."""
    for before, after in pairwise(rows):
        assert after["start_s"] == pytest.approx(before["end_s"], abs=0.01)


@pytest.fixture
def becomes(until):
    def becomes(room, state):
        """By the service's own clock on its message, so that a slow test does not count."""
        since, earlier = time.time(), len(room.heard("live"))
        first = until(lambda: [m for m in room.heard("live")[earlier:] if m["state"] == state])[0]
        assert datetime.fromisoformat(first["time"]).timestamp() - since < WRONG_S
        assert state == "good" or first["p80_mm"] is None

    return becomes


def test_a_stream_stalls_closes_and_returns(watch, rtsp, mosquitto, subscribe, until, becomes):
    broker, camera = mosquitto(), rtsp.publish(480)
    room, alarms = subscribe(broker), "[camera.alarms]\ndelay_s = 0\nhold_off_s = 0"
    watch.site(alarms, mqtt(broker), rtsp.source).start(SECRET=rtsp.password)
    until(lambda: room.live["state"] == "good" and room.live["fragments"] > 200)
    assert room.live["speed_m_s"] == pytest.approx(1, rel=0.2)

    rtsp.process.suspend()
    becomes(room, "lost")
    rtsp.process.resume()
    becomes(room, "good")

    camera.stop()
    becomes(room, "lost")
    camera = rtsp.publish(400)
    becomes(room, "unscaled")
    assert watch.stop() == 0
    assert_whole(watch.rows())
    watch.start(SECRET=rtsp.password)  # a restart settles nothing
    becomes(room, "unscaled")
    assert "400x360 px, but its scale is for 480x360" in watch.log
    camera.stop()
    camera = rtsp.publish(480)
    becomes(room, "good")
    assert watch.stop() == 0
    camera.stop()

    assert not any(row["fragments"] for row in watch.rows() if row["state"] != "good")
    assert max(message["speed_m_s"] or 0 for message in room.heard("live")) < 1.3
    raised = [a for a in watch.rows("alarms") if a["active"] and a["snapshot"]]
    assert {(a["alarm"], a["snapshot"][:2]) for a in raised} == {("camera_fault", b"\xff\xd8")}
    stored = b"".join(path.read_bytes() for path in watch.folder.glob("site.db*"))
    assert b"hunter2" not in stored + watch.log.encode() + b"".join(
        m.payload for m in room.messages
    )


def test_a_wrong_password_is_not_shown(watch, rtsp, until):
    camera = rtsp.publish(480)
    watch.site(source=rtsp.source).start(SECRET="hunter3")
    until(lambda: "Unauthorized" in watch.log)
    assert (watch.stop(), "hunter3" in watch.log) == (0, False)
    camera.stop()


def test_a_broker_goes_away(watch, mosquitto, subscribe, until):
    broker = mosquitto()
    room = subscribe(broker)
    watch.site(more=mqtt(broker)).start()
    until(lambda: room.heard("reading"))
    for leave, come_back in (
        (broker.stop, broker.start),
        (lambda: broker.process.suspend(), lambda: broker.process.resume()),
    ):
        leave()
        wanted = len(watch.rows()) + 3
        until(lambda wanted=wanted: len(watch.rows()) >= wanted)
        come_back()
        until(lambda wanted=wanted: room.heard("reading")[-1]["id"] > wanted)
    assert watch.stop() == 0
    until(lambda: room.presence[-1] == "offline")
    rows = watch.rows()
    assert_whole(rows)
    heard = {message["id"]: message["p80_mm"] for message in room.heard("reading")}
    assert list(heard.items()) == [(row["id"], row["p80_mm"]) for row in rows]


def test_it_is_killed_and_started_again(watch, mosquitto, subscribe, until, command):
    broker = mosquitto()
    room = subscribe(broker)
    watch.site(more=mqtt(broker)).start()
    assert "another fragvision watch" in command("watch", "site.toml").stderr
    until(lambda: len(room.heard("reading")) >= 2)
    broker.stop()
    until(lambda: len(watch.rows()) >= 5)
    before = watch.rows()
    watch.process.kill()
    broker.start()
    until(room.is_connected)
    watch.start()
    until(lambda: room.heard("reading")[-1]["id"] > len(before) + 1)
    assert room.live["shift_p80_mm"] > 0
    watch.process.kill()
    until(lambda: room.presence[-1] == "offline")  # its last will
    rows = watch.rows()
    assert rows[: len(before)] == before
    assert all(a["end_s"] <= b["start_s"] + 0.01 for a, b in pairwise(rows))
    heard = sorted({message["id"] for message in room.heard("reading")})
    assert heard == [row["id"] for row in rows][: len(heard)]


def test_a_full_disk_loses_nothing(watch, mosquitto, subscribe, until):
    """The kernel refuses the service's writes by its limit on the size of a file."""
    broker, unlimited = mosquitto(), resource.RLIM_INFINITY
    room = subscribe(broker)
    watch.site(more=mqtt(broker)).start()
    until(watch.rows)
    resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
    until(lambda: "held in memory" in watch.log)
    stored, logged, heard = len(watch.rows()), watch.log.count("P80"), len(room.heard("live"))
    until(lambda: watch.log.count("P80") >= logged + 3)
    assert (len(watch.rows()), room.live["state"]) == (stored, "good")
    assert len(room.heard("live")) > heard + 3
    resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    until(lambda: len(watch.rows()) >= stored + 4)
    assert watch.stop() == 0
    assert_whole(watch.rows())


def test_sigterm_stores_the_open_reading_and_systemd_is_told(watch, tmp_path, until):
    site = watch.site().folder / "site.toml"
    site.write_text(site.read_text().replace("reading_s = 1", "reading_s = 3600"))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0fragvision-test-{tmp_path.name}-{time.time()}")
        systemd.settimeout(60)
        watch.start(NOTIFY_SOCKET="@" + systemd.getsockname()[1:].decode())
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        assert watch.process.net_connections() == []  # no output was asked for
        watch.process.send_signal(signal.SIGTERM)
        assert watch.process.wait(60) == 0
    assert sum(row["fragments"] for row in watch.rows()) > 50


def test_a_folder_of_photos_is_sampled_once(watch, tmp_path, pile, until, fast):
    (tmp_path / "drop/today").mkdir(parents=True)
    views = [pile[:400, :400], pile[500:900, 500:900], pile[:400, 500:900]]

    def drop(name, view):
        Image.fromarray(view).save(tmp_path / "drop" / name)

    def counted():
        return sum(row["fragments"] for row in watch.rows())

    counts = np.cumsum([len(fast.analyze(view, mm_per_px=2).fragments) for view in views])
    drop("0.png", views[0])
    watch.site(source="drop", scene="pile").start()
    (tmp_path / "drop/broken.jpg").write_bytes(b"no")
    drop("1.png", views[0])
    drop("today/2.png", views[1])
    until(lambda: counted() >= counts[1])
    assert watch.stop() == 0
    watch.start()
    drop("today/2.png", views[2])
    until(lambda: counted() >= counts[2])
    assert (watch.stop(), counted()) == (0, counts[2])
    assert "broken.jpg: not an image" in watch.log
    assert {row["stage"] for row in watch.rows()} == {"muck-pile"}
