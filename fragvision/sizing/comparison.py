"""Whether two samples differ by more than chance."""

import math
from dataclasses import dataclass

from fragvision.settings import PERCENTILES
from fragvision.sizing.uncertainty import Spread, student

FALSE_ALARMS = 0.05  # for all the percentiles together
POWER = 0.8
MATTERS = 0.05  # photos are not asked for to show a change smaller than this


@dataclass(frozen=True)
class Difference:
    first_mm: float
    second_mm: float
    change_pct: float
    change_interval_pct: tuple[float, float]
    different: bool
    more_photos: tuple[int, int]  # of each, to be likely to show a change of this size


def difference(first_mm: float, first: Spread, second_mm: float, second: Spread) -> Difference:
    """Welch's test on the logarithms of one percentile.

    The method's own error is left out: it is the same in two samples that were measured alike.
    """
    change = math.log(second_mm / first_mm)
    variance = first.error**2 + second.error**2
    doubt = sum(s.error**4 / s.degrees for s in (first, second))
    level = 1 - FALSE_ALARMS / len(PERCENTILES) / 2
    margin = student(level, variance**2 / doubt if doubt else math.inf) * math.sqrt(variance)
    different = abs(change) > margin

    wanted = max(abs(change), MATTERS) / (student(level, math.inf) + student(POWER, math.inf))
    each = sum(s.error**2 * s.photos for s in (first, second)) / wanted**2
    more = [0 if different else max(math.ceil(each - s.photos), 1) for s in (first, second)]
    low, middle, high = (100 * math.expm1(change + side * margin) for side in (-1, 0, 1))
    return Difference(first_mm, second_mm, middle, (low, high), different, (more[0], more[1]))
