"""A camera on a muck pile: a new sample only when other rock has come into view."""

from dataclasses import replace

import numpy as np

from fragvision.frames.video import Frame
from fragvision.segment.grid import FRAGMENT
from fragvision.settings import State
from fragvision.sizing.tally import Tally
from fragvision.tracking.change import changed_share, fitted, new_share
from fragvision.tracking.looks import Follower, Look, has_rock, tally_of

NEW_ROCK = 0.4  # of the rock in view
UNCHANGED, UNLIT = 0.02, 3  # a share of the detail, and grey levels: less needs no second look


class PitFollower(Follower):
    """Its looks each hold all the rock in view, until a `Sampler` has sifted them."""

    _last: Look | None = None

    def _see(self, frame: Frame, due: bool, speed_m_s: float | None, last: bool) -> Look | None:
        if not due:
            return None
        if self._last and self._last.frame and _alike(self._last.frame.thumbnail, frame.thumbnail):
            return _emptied(replace(self._last, time_s=frame.time_s))
        self._last = self._look(frame)
        return self._last

    def _look(self, frame: Frame) -> Look:
        result = self._analyze(frame)
        look = Look(time_s=frame.time_s, state=State.UNSCALED, frame=frame, result=result)
        if result is None:
            return look
        loaded = has_rock(result)
        state = self._fault(frame, result, loaded=loaded) or (State.GOOD if loaded else State.EMPTY)
        if state is not State.GOOD:
            return replace(look, state=state)
        tally, largest_mm = tally_of(result)
        view = np.stack([frame.thumbnail, fitted(result.cover.seen == FRAGMENT, frame.thumbnail)])
        return replace(look, state=state, tally=tally, largest_mm=largest_mm, view=view)


class Sampler:
    """Only rock is compared, so a machine that hides part of the pile makes no new sample."""

    def __init__(self, sampled: np.ndarray | None = None) -> None:
        self.sampled = sampled  # the thumbnail of the last sample

    def sift(self, look: Look) -> Look:
        if look.view is None:
            return look
        thumbnail, rock = look.view
        if (
            self.sampled is not None
            and self.sampled.shape == thumbnail.shape
            and new_share(self.sampled, thumbnail, rock) < NEW_ROCK
        ):
            return _emptied(look)
        self.sampled = thumbnail
        return look


def _emptied(look: Look) -> Look:
    return replace(look, tally=Tally(), largest_mm=0.0, view=None)


def _alike(before: np.ndarray, after: np.ndarray) -> bool:
    if before.shape != after.shape or np.abs(before - after.astype(np.int16)).mean() > UNLIT:
        return False
    return changed_share(before, after) < UNCHANGED
