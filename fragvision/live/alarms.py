"""When a camera's alarms go on and off."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from fragvision.live.site import Camera
from fragvision.live.status import Alarm
from fragvision.settings import State
from fragvision.sizing.curve import SizeCurve
from fragvision.tracking.looks import Look


@dataclass
class Latch:
    """On once its cause has lasted `delay_s`, and off once that has been gone for `hold_off_s`."""

    delay_s: float
    hold_off_s: float
    active: bool = False
    since_s: float = math.nan  # when the cause began to disagree with `active`

    def flips(self, cause: bool | None, time_s: float) -> bool:
        """While the cause cannot be known, nothing changes."""
        if cause is None or cause == self.active:
            self.since_s = math.nan
            return False
        self.since_s = time_s if math.isnan(self.since_s) else self.since_s
        if time_s - self.since_s < (self.hold_off_s if self.active else self.delay_s):
            return False
        self.active, self.since_s = cause, math.nan
        return True


class Alarms:
    def __init__(self, camera: Camera, active: set[str]) -> None:
        self._camera, limits = camera, camera.alarms
        self._latches = {
            alarm: Latch(limits.delay_s * (alarm is not Alarm.OVERSIZE), limits.hold_off_s)
            for alarm in Alarm
        }
        for alarm in active:
            self._latches[Alarm(alarm)].active = True

    @property
    def active(self) -> frozenset[Alarm]:
        return frozenset(alarm for alarm, latch in self._latches.items() if latch.active)

    def changes(self, look: Look, rolling: SizeCurve) -> Iterator[tuple[Alarm, bool, str]]:
        """Each alarm that has just gone on or off, and why."""
        too_large = self._camera.alarms.oversize and look.largest_mm > self._camera.oversize_mm
        causes = {
            Alarm.OVERSIZE: f"a rock of {look.largest_mm:.0f} mm" * too_large,
            Alarm.OUT_OF_SPECIFICATION: self._breach(rolling) if look.state is State.GOOD else None,
            Alarm.CAMERA_FAULT: f"the camera is {look.state}" * look.state.is_fault,
        }
        for alarm, cause in causes.items():
            if self._latches[alarm].flips(None if cause is None else bool(cause), look.time_s):
                yield alarm, bool(cause), cause or "cleared"

    def _breach(self, curve: SizeCurve) -> str | None:
        limits = self._camera.alarms
        if math.isnan(p80_mm := curve.percentile(80)):
            return None
        if limits.p80_mm and not limits.p80_mm[0] <= p80_mm <= limits.p80_mm[1]:
            return "P80 is {:.0f} mm, not {:g} to {:g}".format(p80_mm, *limits.p80_mm)
        for limit in limits.spec:
            if not limit.holds(curve):
                passing = f"{curve.passing(limit.sieve.size_mm):.1f}% passes {limit.sieve.name}"
                return f"{passing}, not {limit.min_pct:g} to {limit.max_pct:g}"
        return ""
