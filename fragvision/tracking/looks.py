"""What one segmented frame says, and the part of following a camera that all scenes share."""

import math
import zlib
from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from fragvision.errors import InputError
from fragvision.frames.quality import is_veiled
from fragvision.frames.video import Frame
from fragvision.pipeline import Method, Pipeline, Result
from fragvision.scale.perspective import Reference
from fragvision.scale.references import Balls
from fragvision.scale.region import Region
from fragvision.settings import Flag, State
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import Tally

REMEMBERED = 400  # pictures: a frozen one that is encoded anew repeats with each keyframe


@dataclass(frozen=True, kw_only=True)
class Watch:
    """How one camera or recording is followed."""

    reference: Reference
    size: tuple[int, int]  # the height and width for which the scale holds
    method: Method
    region: Region = field(default_factory=Region)
    period_s: float = 1.0  # between looks at a pile; a belt gets one at least every second
    frozen_s: float = math.inf


@dataclass(frozen=True, kw_only=True, eq=False)
class Look:
    """The state of the camera since the last look, and the rock that is new since then."""

    time_s: float
    state: State
    tally: Tally = field(default_factory=Tally)  # uncalibrated
    largest_mm: float = 0.0
    travel_mm: float = 0.0
    covered_mm: float = 0.0  # of that travel, what was seen and counted
    speed_m_s: float = math.nan
    unfollowed: bool = False  # the load moved, but not as one: its speed is unknown
    view: np.ndarray | None = None  # of a pile: its thumbnail, and where that shows rock
    frame: Frame | None = None
    result: Result | None = None  # with only the fragments that are load


class Follower:
    """Takes every frame, and segments only those that it must."""

    def __init__(self, pipeline: Pipeline, watch: Watch) -> None:
        self.pipeline, self.watch = pipeline, watch
        self.method, self.period_s = pipeline.checked(watch.method), watch.period_s
        self._slot: int | None = None
        self._pictures: deque[int] = deque(maxlen=REMEMBERED)
        self._fresh_s = -math.inf  # when a picture last differed from those before it

    def see(
        self, frame: Frame, *, speed_m_s: float | None = None, last: bool = False
    ) -> Look | None:
        """`speed_m_s` is the plant's. After the `last` frame, nothing more will come into view."""
        slot = slot_of(frame.time_s, self.period_s)
        due, self._slot = last or slot != self._slot, slot
        if frame.size != self.watch.size and not isinstance(self.watch.reference, Balls):
            return Look(time_s=frame.time_s, state=State.UNSCALED, frame=frame) if due else None
        if self.watch.frozen_s < math.inf:
            if (picture := zlib.crc32(frame.thumbnail.data)) not in self._pictures:
                self._fresh_s = frame.time_s
            self._pictures.append(picture)
        look = self._see(frame, due, speed_m_s, last)
        still = look and not look.travel_mm and not look.tally.count
        if look and still and frame.time_s - self._fresh_s > self.watch.frozen_s:
            return look if look.state is State.DARK else replace(look, state=State.FROZEN)
        return look

    def _see(self, frame: Frame, due: bool, speed_m_s: float | None, last: bool) -> Look | None:
        raise NotImplementedError

    def carried(self) -> np.ndarray:
        """The 3x3 map from the pixels of the last look to those of the last frame."""
        return np.eye(3)

    def _analyze(self, frame: Frame) -> Result | None:
        """None if the frame shows no ball to give it a scale."""
        scale = self.watch.reference
        try:
            scale = scale.locate(frame.rgb)
        except InputError:
            if isinstance(scale, Balls):
                return None
            raise
        # A line or rectangle was marked once, and whatever lay there has been taken away.
        scale = replace(scale, sticks=(), span=None)
        options = vars(self.method)
        return self.pipeline.analyze(frame.rgb, scale=scale, region=self.watch.region, **options)

    def _fault(self, frame: Frame, result: Result, *, loaded: bool) -> State | None:
        if self.method.keep_flagged:
            return None
        if result.flags and (loaded or result.flags[0] is not Flag.BLURRED):
            return State(result.flags[0])
        # A bare belt is streaked as if by blur, whereas dust or a bad lens hides every edge.
        return State.BLURRED if is_veiled(frame.rgb) else None


def slot_of(time_s: float, period_s: float) -> int:
    return math.floor(time_s / period_s + 1e-6)


def has_rock(result: Result) -> bool:
    return bool((result.curve.size_mm >= result.curve.views[0].limit_mm).any())


def tally_of(
    result: Result, new: np.ndarray | slice = slice(None), fines_share: float = 1.0
) -> tuple[Tally, float]:
    """Of these fragments and this share of the fines; and the calibrated size of the largest."""
    curve, (view,) = result.curve, result.curve.views
    view = replace(view, count=len(curve.size_mm[new]), fines=view.fines * fines_share)
    part = SizeCurve(curve.size_mm[new], curve.weight[new], (view,))
    return Tally.of(part), float(curve.calibrated(part.size_mm).max(initial=0))
