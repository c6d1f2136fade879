"""One camera, from its frames to its status, readings and alarms."""

import logging
import math
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.frames.video import Frame
from fragvision.live.alarms import Alarms
from fragvision.live.ledger import Ledger, wall_s
from fragvision.live.recorder import Recorder
from fragvision.live.signals import Signal
from fragvision.live.site import Camera, Site
from fragvision.live.sources import Source
from fragvision.live.status import Board, Status
from fragvision.live.window import PICTURE_S, Window
from fragvision.pipeline import Method, Pipeline
from fragvision.report.annotated import Annotation
from fragvision.report.overlay import PRINT_PX, jpeg, shrunk
from fragvision.settings import Scene, Stage, State
from fragvision.store.calendar import Calendar
from fragvision.store.database import Store, insert, upsert
from fragvision.store.readings import camera_row, keep_reading
from fragvision.survey.shots import Shot
from fragvision.tracking.belt import BeltFollower
from fragvision.tracking.looks import Follower, Look, Watch
from fragvision.tracking.pit import PitFollower, Sampler

log = logging.getLogger(__name__)
BEAT_S = 1.0  # a status goes out at least this often
CREEP_M_S = 0.02  # a plant's speed under this is a stopped belt


@dataclass(frozen=True)
class Shared:
    site: Site
    pipeline: Pipeline
    board: Board
    recorder: Recorder


class Channel:
    def __init__(self, camera: Camera, shared: Shared, store: Store) -> None:
        self.camera, self._shared = camera, shared
        self.source = Source(camera, shared.board.stop)
        self.speed, self.tonnage = Signal(camera.belt_speed), Signal(camera.tonnage)
        self._ledger = Ledger(camera, Calendar.of(store), shared.site.store.reading_s, store)
        latest = "SELECT alarm, active, max(id) FROM alarms WHERE camera = ? GROUP BY alarm"
        self._alarms = Alarms(
            camera, {a for a, on, _ in store.execute(latest, [camera.name]) if on}
        )

        known = camera_row(store, camera.name)
        self._size = (
            (known["width"], known["height"])
            if known.get("scale") == repr(camera.scaling)
            else None
        )
        self.aimed, self._window, self._shown_s = camera, Window(shared.site.store.path), 0.0
        self._aim(camera)
        png = known.get("sampled")
        self._sampler = Sampler(cv2.imdecode(np.frombuffer(png, np.uint8), 0) if png else None)
        self._last = Look(time_s=time.monotonic(), state=State.LOST)
        self._frame: Frame | None = None
        self._dropped, self._complaint = 0, ""
        self._remember()

    def _aim(self, camera: Camera) -> None:
        method = Method(scene=camera.scene, fines=camera.fines, calibration=camera.calibration)
        shot = Shot(scaling=camera.scaling, inside=camera.region, outside=camera.exclude)
        self._watch = partial(
            Watch,
            reference=camera.scaling.reference(None),
            method=self._shared.pipeline.checked(method),
            region=shot.region(),
            period_s=camera.look_s,
            frozen_s=math.inf if self.source.is_folder else camera.frozen_s,
        )
        self._size = camera.resolution or (
            self._size if camera.scaling == self.camera.scaling else None
        )
        self._follower: Follower | None = None
        self.camera = camera

    def run(self) -> None:
        while not self._shared.board.stop.is_set():
            if (aimed := self.aimed) is not self.camera:  # which the service may replace
                self._aim(aimed)
            if frame := self.source.mailbox.take(0.2):
                self._frame = frame
                if look := self._see(frame):
                    self._report(look)
            now = time.monotonic()
            lost = not self._frame or now - self._frame.time_s > self.source.lost_s
            if lost and (self._follower or now - self._last.time_s > BEAT_S):
                self._follower = None  # the belt will have run on unseen
                self._report(Look(time_s=now, state=State.LOST, frame=self._frame))
            elif now - self._last.time_s > 1.5 * BEAT_S:
                shown = {"frame": self._last.frame, "result": self._last.result}
                self._report(Look(time_s=now, state=self._last.state, **shown))  # type: ignore[arg-type]
        self._store_reading(early=True)

    def _see(self, frame: Frame) -> Look | None:
        if not self._size:
            self._size = frame.size[::-1]
            self._remember(
                scale=repr(self.camera.scaling), width=frame.size[1], height=frame.size[0]
            )
        tracked = self.camera.scene is Scene.BELT and not self.source.is_folder
        if not self._follower:
            watch = self._watch(size=self._size[::-1])
            self._follower = (BeltFollower if tracked else PitFollower)(
                self._shared.pipeline, watch
            )
        speed = self.speed.value()
        speed = speed and speed * (speed > CREEP_M_S)
        try:
            look = self._follower.see(frame, speed_m_s=speed, last=self.source.is_folder)
        except InputError as error:  # a line or region that does not fit this frame
            self._complain(str(error))
            fresh = self._last.state is State.UNSCALED and frame.time_s - self._last.time_s < BEAT_S
            return None if fresh else Look(time_s=frame.time_s, state=State.UNSCALED, frame=frame)
        if look and look.state is State.UNSCALED and frame.size[::-1] != self._size:
            self._complain(
                "its frames are {}x{} px, but its scale is for {}x{}. Restore that, or measure the "
                "scale again and set resolution".format(*frame.size[::-1], *self._size)
            )
        return look and (look if tracked else self._sampled(look))

    def _sampled(self, look: Look) -> Look:
        new = self._sampler.sift(look)
        if not new.tally.count:
            self._ledger.recall(look)
        stopped = (
            self.camera.scene is Scene.BELT and new.state is State.GOOD and not new.tally.count
        )
        return replace(new, state=State.STOPPED) if stopped else new

    def _complain(self, cause: str) -> None:
        if cause != self._complaint:
            log.error("%s: %s", self.camera.name, cause)
        self._complaint = cause

    def _report(self, look: Look) -> None:
        name, mailbox, rate = self.camera.name, self.source.mailbox, self.tonnage.value()
        self._ledger.add(look, rate)
        changes = list(self._alarms.changes(look, self._ledger.rolling))
        self._store_reading()
        figures = self._ledger.figures(look.time_s) | {"speed_m_s": look.speed_m_s}
        status = Status(
            camera=name,
            state=look.state,
            time_s=wall_s(look.time_s),
            last=figures | {"tonnes_per_hour": math.nan if rate is None else rate},
            alarms=self._alarms.active,
            received=mailbox.received,
            dropped=mailbox.dropped,
        )
        self._shared.board.post(status)
        if look.state is not self._last.state:
            log.log(
                logging.WARNING if look.state.is_fault else logging.INFO, "%s: %s", name, look.state
            )
        self._last = look
        self._show(look, status)
        for alarm, active, detail in changes:
            log.warning("%s: %s alarm: %s", name, alarm.replace("_", " "), detail)
            row = {"camera": name, "time_s": status.time_s, "alarm": alarm, "active": active}
            row |= {"state": look.state, "detail": detail}
            row["snapshot"] = _snapshot(look) if active else None
            self._shared.recorder.keep(partial(insert, table="alarms", row=row))

    def _show(self, look: Look, status: Status) -> None:
        window, name = self._window, self.camera.name
        if look.time_s - self._shown_s < PICTURE_S / 1.2:
            return
        self._shown_s = look.time_s
        if window.is_wanted("json"):
            window.show_status(status)
        if window.is_wanted("outlined") and (picture := _snapshot(look)):
            window.show(name, "outlined", picture)
        if look.frame and window.is_wanted("still"):
            window.show(name, "still", jpeg(look.frame.rgb, 90))

    def _store_reading(self, *, early: bool = False) -> None:
        if not (closed := self._ledger.close(early=early)):
            return
        (row, tally), camera, dropped = closed, self.camera, self.source.mailbox.dropped
        row |= {"camera": camera.name, "stage": camera.stage or Stage.usual(camera.scene)}
        row |= {"dropped": dropped - self._dropped, "model": self._shared.pipeline.provenance.model}
        self._dropped, known = dropped, dict[str, Any](name=camera.name)
        if tally.count:
            log.info(
                "%s: P50 %.0f mm, P80 %.0f mm, of %d fragments",
                camera.name,
                *(row[key] for key in ("p50_mm", "p80_mm", "fragments")),
            )
            known["tonnes_per_weight"] = self._ledger.tonnes_per_weight
            if self._sampler.sampled is not None:
                known["sampled"] = cv2.imencode(".png", self._sampler.sampled)[1].tobytes()

        def write(store: Store) -> None:  # together, so that a pile is sampled once across a crash
            keep_reading(store, row, tally)
            upsert(store, "cameras", known)

        self._shared.recorder.keep(write)

    def _remember(self, **known: Any) -> None:
        row = {"name": self.camera.name, **known}
        self._shared.recorder.keep(partial(upsert, table="cameras", row=row))


def _snapshot(look: Look) -> bytes | None:
    """A JPEG. For a lost camera, it is the last frame that came."""
    frame = look.frame
    return jpeg(shrunk(Annotation(look, frame).on(frame), PRINT_PX)) if frame else None
