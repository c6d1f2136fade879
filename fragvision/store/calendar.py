"""A site's clock: its hours and its shifts."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from fragvision.errors import InputError
from fragvision.store.database import Store, setting

SHIFTS = ("06:00", "18:00")
TIMES = {"start_s": "start", "end_s": "end", "time_s": "time"}  # columns, and their names as text


@lru_cache(maxsize=8)
def _starts_around(today: date, shifts: tuple[str, ...], zone: tzinfo | None) -> tuple[float, ...]:
    return tuple(
        datetime.combine(day, time.fromisoformat(start), zone).timestamp()
        for day in (today - timedelta(1), today, today + timedelta(1))
        for start in shifts
    )


@dataclass(frozen=True)
class Calendar:
    shifts: tuple[str, ...] = SHIFTS  # when each starts
    timezone: str | None = None  # else the computer's

    @classmethod
    def of(cls, store: Store) -> "Calendar":
        shifts, timezone = setting(store, "calendar", [SHIFTS, None])
        return cls(tuple(shifts), timezone)

    @property
    def _zone(self) -> tzinfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    def hour(self, time_s: float) -> float:
        """When the hour that holds this time began."""
        moment = datetime.fromtimestamp(time_s, self._zone)
        return moment.replace(minute=0, second=0, microsecond=0).timestamp()

    def _starts(self, time_s: float) -> tuple[float, ...]:
        today = datetime.fromtimestamp(time_s, self._zone).date()
        return _starts_around(today, self.shifts, self._zone)

    def shift(self, time_s: float) -> float:
        return max(start for start in self._starts(time_s) if start <= time_s)

    def shift_end(self, time_s: float) -> float:
        return min(start for start in self._starts(time_s) if start > time_s)

    def text(self, time_s: float) -> str:
        moment = datetime.fromtimestamp(time_s).astimezone(self._zone)
        return moment.isoformat(timespec="milliseconds")

    def dated(self, row: Any) -> dict[str, Any]:
        """A stored row with its times as text, and without its picture."""
        return {
            TIMES.get(name, name): self.text(value) if name in TIMES else value
            for name, value in dict(row).items()
            if name != "snapshot"
        }

    def parse(self, text: str) -> float:
        try:
            moment = datetime.fromisoformat(text.strip())
        except ValueError:
            raise InputError(f"{text!r} is not a time such as 2027-01-31 14:30") from None
        return moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()
