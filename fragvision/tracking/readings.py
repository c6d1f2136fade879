"""The looks of one stretch of time, added up."""

import math
from collections import Counter
from dataclasses import dataclass, field

from fragvision.settings import PERCENTILES, State
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import Tally
from fragvision.tracking.looks import Look


@dataclass(kw_only=True, eq=False)
class Reading:
    start_s: float
    end_s: float
    seconds: Counter[State] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Tally)  # uncalibrated
    largest_mm: float = 0.0
    travel_mm: float = 0.0
    covered_mm: float = 0.0
    speed_mm: float = 0.0  # the speed times how long it held, over the time that it was known
    timed_s: float = 0.0

    def add(self, look: Look) -> None:
        seconds, self.end_s = max(look.time_s - self.end_s, 0), max(look.time_s, self.end_s)
        self.seconds[look.state] += seconds  # type: ignore[assignment]
        self.tally += look.tally
        self.largest_mm = max(self.largest_mm, look.largest_mm)
        self.travel_mm += look.travel_mm
        self.covered_mm += look.covered_mm
        if not math.isnan(look.speed_m_s):
            self.speed_mm += 1e3 * look.speed_m_s * seconds
            self.timed_s += seconds

    @property
    def state(self) -> State:
        """Good if any rock was counted, and else the state that lasted longest."""
        return State.GOOD if self.tally.count else self.seconds.most_common(1)[0][0]

    def figures(self) -> dict[str, float]:
        return {
            "good_s": self.seconds[State.GOOD],
            "largest_mm": self.largest_mm or math.nan,
            "speed_m_s": self.speed_mm / self.timed_s / 1e3 if self.timed_s else math.nan,
            "travel_m": self.travel_mm / 1e3,
            "covered_m": self.covered_mm / 1e3,
        }


def curve_figures(curve: SizeCurve, fines_mm: float, oversize_mm: float) -> dict[str, float]:
    return {
        **{f"p{p}_mm": curve.percentile(p) for p in PERCENTILES},
        "fines_pct": curve.passing(fines_mm),
        "oversize_pct": 100 - curve.passing(oversize_mm),
        "fragments": curve.count,
    }
