"""What is true of each camera now. Every output says the same, from here."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from fragvision.settings import State

STALE_S = 4.0  # a camera's thread that has been silent for this long no longer speaks for it
# The order is that of the Modbus registers, so new ones go at the end.
VALUES = {
    "p20_mm": "Rolling P20",
    "p50_mm": "Rolling P50",
    "p80_mm": "Rolling P80",
    "fines_pct": "Rolling share of fines",
    "oversize_pct": "Rolling share of oversize",
    "fragments": "Fragments in the rolling curve",
    "speed_m_s": "Belt speed",
    "tonnes_per_hour": "The belt scale's rate",
    "age_s": "Time since rock was last counted",
    "hour_p50_mm": "P50 of this hour's readings",
    "hour_p80_mm": "P80 of this hour's readings",
    "shift_p50_mm": "P50 of this shift's readings",
    "shift_p80_mm": "P80 of this shift's readings",
}
ROLLING = tuple(VALUES)[:6]


class Alarm(StrEnum):
    """Its place in this list is its bit in a PLC."""

    OVERSIZE = "oversize"
    OUT_OF_SPECIFICATION = "out_of_specification"
    CAMERA_FAULT = "camera_fault"


@dataclass(frozen=True, kw_only=True)
class Status:
    camera: str
    state: State = State.LOST
    time_s: float = field(default_factory=time.time)  # when the frame that it speaks of arrived
    last: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(VALUES, math.nan))
    alarms: frozenset[Alarm] = frozenset()
    received: int = 0  # frames
    dropped: int = 0

    @property
    def values(self) -> dict[str, float]:
        """The rolling ones are NaN unless the state is good, so none can be taken for current."""
        hidden = () if self.state is State.GOOD else ROLLING
        return {name: math.nan if name in hidden else self.last[name] for name in VALUES}


class Board:
    def __init__(self, cameras: list[str]) -> None:
        self._posted = {name: (Status(camera=name), time.monotonic()) for name in cameras}
        self.listeners: list[Callable[[Status], None]] = []  # none of which may wait
        self.working: dict[str, bool] = {}  # the store, and each output
        self.stop = threading.Event()

    def post(self, status: Status) -> None:
        self._posted[status.camera] = status, time.monotonic()
        self.announce(status)

    def announce(self, status: Status) -> None:
        for listener in self.listeners:
            listener(status)

    def silent_s(self, camera: str) -> float:
        return time.monotonic() - self._posted[camera][1]

    def statuses(self) -> list[Status]:
        return [
            replace(status, state=State.LOST) if self.silent_s(name) > STALE_S else status
            for name, (status, _) in self._posted.items()
        ]
