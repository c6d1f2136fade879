"""A belt's travel and speed, from its frames."""

import math
from collections import deque

import cv2
import numpy as np

from fragvision.frames.video import Frame
from fragvision.tracking.motion import Flat, Plan, misfits, shift_px

STEP_PX, STEP_S = 6, 0.2  # frames are passed over until the belt should have gone this far or long
STOPPED_S = 1.0
CHANGED = 3  # grey levels
SPEED_S = 1.5  # the speed is the mean over about this long


class Odometer:
    def __init__(self, plan: Plan, frame: Frame) -> None:
        self.plan = plan
        self.position_mm = np.zeros(2)  # at `time_s`
        self._heading = np.zeros(2)  # the recent travel, for its direction
        self.moved_s = -math.inf
        # The anchor is kept until the belt has moved from it, so that creep adds up.
        self._anchor = self._previous = plan.flat(frame)
        self._steps: deque[tuple[np.ndarray, float]] = deque()
        self.starting = True  # its speed is still a guess
        self._pair: tuple[Flat, Flat, np.ndarray] | None = None

    @property
    def time_s(self) -> float:
        return self._anchor.time_s

    @property
    def _velocity(self) -> np.ndarray:
        """In mm/s, when the belt was last seen to move."""
        seconds = sum(seconds for _, seconds in self._steps)
        return sum((shift for shift, _ in self._steps), np.zeros(2)) / (seconds or 1)

    @property
    def direction(self) -> np.ndarray:
        """A unit vector, or zero until the belt has been seen to move."""
        return self._heading / (math.hypot(*self._heading) or 1)

    def speed_mm_s(self, time_s: float) -> float:
        return math.hypot(*self._velocity) * self.moving(time_s)

    @property
    def anchored(self) -> np.ndarray:
        """The thumbnail at `time_s`."""
        return self._anchor.thumbnail

    def moving(self, time_s: float) -> bool:
        return time_s - self.moved_s < STOPPED_S

    def advance(self, frame: Frame, *, now: bool) -> None:
        waited_s = frame.time_s - self._previous.time_s
        if waited_s <= 0:
            return
        expected_px = math.hypot(*self._velocity) * waited_s / self.plan.mm_per_px
        if not (now or self.starting) and waited_s < STEP_S and expected_px < STEP_PX:
            return
        flat = self.plan.flat(frame)
        changed = (cv2.absdiff(flat.detail, self._anchor.detail) > CHANGED).mean() > 0.001
        for before in dict.fromkeys([self._anchor, self._previous] if changed else []):
            if (shift := shift_px(before, flat)) is not None:
                self._step(before, flat, shift)
                break
        self._previous = flat

    def _step(self, before: Flat, after: Flat, shift: np.ndarray) -> None:
        shift_mm, seconds = shift * self.plan.mm_per_px, after.time_s - before.time_s
        if (stamped_s := (after.stamp_s or math.nan) - (before.stamp_s or math.nan)) > 0:
            seconds = stamped_s
        if self.starting or not self.moving(before.time_s):
            self._steps.clear()
        self.starting = not self.moving(before.time_s)  # such a step may span a standstill
        self._steps.append((shift_mm, seconds))
        while sum(s for _, s in self._steps) - self._steps[0][1] > SPEED_S:
            self._steps.popleft()
        # Over frames that could not be matched, it is taken to have run at the same speed.
        self.position_mm = (
            self.position_mm + shift_mm + self._velocity * (before.time_s - self.time_s)
        )
        self._heading = 0.95 * self._heading + shift_mm
        self._anchor, self._pair, self.moved_s = after, (before, after, shift), after.time_s

    def restart(self, travel_mm: np.ndarray) -> None:
        """Measure on from the last frame, which the belt reached by this travel or by none."""
        self._anchor, self.position_mm = self._previous, self.position_mm + travel_mm

    def misfits(self, x_px: np.ndarray, y_px: np.ndarray) -> np.ndarray:
        """(2, N): how badly these pixels of the last frame fit standing still, and the belt's move.

        Both are zero if the belt was not seen to move just now.
        """
        if self._pair is None or self._pair[1] is not self._previous:
            return np.zeros((2, len(x_px)))
        cells = self.plan.on_canvas(self.plan.places(x_px, y_px))
        return np.array([misfit[cells] for misfit in misfits(*self._pair)])
