"""A camera's running curves: the last minute or so, the open reading, the hour and the shift."""

import math
import time
from collections import deque
from typing import Any

from fragvision.live.site import Camera
from fragvision.settings import Scene
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import Tally
from fragvision.store.calendar import Calendar
from fragvision.store.database import Store
from fragvision.store.readings import Choice, camera_row, pooled, readings
from fragvision.tracking.looks import Look, slot_of
from fragvision.tracking.readings import Reading, curve_figures

BUCKETS = 30  # in which the rolling curve is kept
USUAL_TONNES = 1e-9  # for each unit of weight, until a belt scale has said better
WEIGHED = 0.9  # of a reading's time, for which the scale must be heard


def wall_s(time_s: float) -> float:
    """The date of a moment on the monotonic clock, which alone is safe for intervals."""
    return time.time() - time.monotonic() + time_s


class Ledger:
    def __init__(self, camera: Camera, calendar: Calendar, reading_s: float, store: Store) -> None:
        self._camera, self._reading_s = camera, reading_s
        self._rolling: deque[tuple[float, Tally]] = deque()
        self.rolling, self._counted_s = Tally().curve(), math.nan
        self._open(time.monotonic())
        known = camera_row(store, camera.name).get("tonnes_per_weight")
        self.tonnes_per_weight: float = known or USUAL_TONNES
        self._starts = {"hour": calendar.hour, "shift": calendar.shift}
        self._periods: dict[str, tuple[float, Tally, SizeCurve]] = {}
        for name, start_of in self._starts.items():
            choice = Choice(camera=camera.name, start_s=start_of(time.time()))
            tally = pooled(readings(store, choice, tallies=True))
            self._periods[name] = choice.start_s, tally, tally.curve()

    def _open(self, time_s: float) -> None:
        self._reading = Reading(start_s=time_s, end_s=time_s)
        self._slot = slot_of(wall_s(time_s), self._reading_s)
        self._tonnes = self._weighed_s = 0.0

    def add(self, look: Look, tonnes_per_hour: float | None) -> None:
        if tonnes_per_hour is not None:
            seconds = max(look.time_s - self._reading.end_s, 0)
            self._tonnes += tonnes_per_hour * seconds / 3600
            self._weighed_s += seconds
        self._reading.add(look)
        rolling, span_s, changed = self._rolling, self._camera.rolling_s, False
        if look.tally.count:
            if not rolling or look.time_s - rolling[-1][0] > span_s / BUCKETS:
                rolling.append((look.time_s, Tally()))
            rolling[-1] = rolling[-1][0], rolling[-1][1] + look.tally
            self._counted_s, changed = look.time_s, True
        # A pile's last sample holds for as long as the pile is unchanged.
        kept = self._camera.scene is Scene.PILE
        while len(rolling) > kept and look.time_s - rolling[0][0] > span_s:
            changed = bool(rolling.popleft())
        if changed:
            self.rolling = Tally.sum(tally for _, tally in rolling).curve(self._camera.calibration)

    def recall(self, look: Look) -> None:
        """Show a pile that was sampled before a restart, without counting it again."""
        if not self._rolling and look.tally.count:
            self._rolling.append((look.time_s, look.tally))
            self.rolling = look.tally.curve(self._camera.calibration)

    def figures(self, time_s: float) -> dict[str, float]:
        camera = self._camera
        figures = curve_figures(self.rolling, camera.fines_mm, camera.oversize_mm)
        for name, (start_s, _, curve) in self._periods.items():
            current = start_s == self._starts[name](wall_s(time_s))
            figures |= {
                f"{name}_p{p}_mm": curve.percentile(p) if current else math.nan for p in (50, 80)
            }
        return figures | {"age_s": time_s - self._counted_s}

    def close(self, *, early: bool = False) -> tuple[dict[str, Any], Tally] | None:
        """The open reading, if its time is up, with its tally in calibrated sizes and tonnes."""
        reading, camera = self._reading, self._camera
        seconds, end_s = reading.end_s - reading.start_s, wall_s(reading.end_s)
        if not seconds or (slot_of(end_s, self._reading_s) == self._slot and not early):
            return None
        curve, tonnes = reading.tally.curve(camera.calibration), math.nan
        tally = Tally.of(curve) if reading.tally.count else Tally()
        if self._weighed_s > WEIGHED * seconds:
            tonnes = self._tonnes * seconds / self._weighed_s
        if tonnes > 0 and tally.count:
            # Later readings that the scale misses are weighed by the camera, in like units.
            share = 1 if self.tonnes_per_weight == USUAL_TONNES else 0.1
            self.tonnes_per_weight += share * (tonnes / tally.weight - self.tonnes_per_weight)
        tally *= tonnes / tally.weight if tonnes > 0 and tally.count else self.tonnes_per_weight
        for name, (start_s, total, _) in self._periods.items():
            own_s = self._starts[name](end_s - seconds / 2)
            total = total + tally if own_s == start_s else tally
            self._periods[name] = own_s, total, total.curve()
        self._open(reading.end_s)
        row = {"start_s": end_s - seconds, "end_s": end_s, "state": reading.state, "tonnes": tonnes}
        sizes = curve_figures(curve, camera.fines_mm, camera.oversize_mm)
        return row | sizes | reading.figures(), tally
