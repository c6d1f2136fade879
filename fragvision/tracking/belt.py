"""A camera over a belt: look each time that it has run half a view, and count what is new."""

import math
from dataclasses import replace

import numpy as np

from fragvision.errors import InputError
from fragvision.frames.video import Frame
from fragvision.measure.cover import Cover, belt_share
from fragvision.pipeline import Pipeline, Result
from fragvision.scale.references import Balls
from fragvision.scale.region import ignored_pixels
from fragvision.segment.grid import FRAGMENT, GAP, GRID_PX, IGNORED
from fragvision.settings import State
from fragvision.tracking.change import new_share
from fragvision.tracking.looks import Follower, Look, Watch, has_rock, tally_of
from fragvision.tracking.motion import Plan
from fragvision.tracking.odometer import STOPPED_S, Odometer

# Shares of the view's length. A rock up to twice the gate's distance long is whole when counted.
GATE, STRIDE = 0.25, 0.52
LEAST_LOAD, LEAST_GRAIN = 0.004, 0.04  # of the region
EMPTY_S = 0.9  # a shorter gap in the load is not an empty belt
FOLLOWED = 0.3  # of the load that has changed
RENEWED = 0.6  # of the rock in view: the belt has moved, even if no shift could be measured


class BeltFollower(Follower):
    """A rock is counted at the first look after its centre has passed a line, the gate."""

    def __init__(self, pipeline: Pipeline, watch: Watch, *, opening: bool = False) -> None:
        """With `opening`, what is already past the gate in the first frames counts too."""
        super().__init__(pipeline, watch)
        if isinstance(watch.reference, Balls):
            raise InputError("balls cannot scale a moving belt; give a line, plane or mm per pixel")
        self.period_s /= math.ceil(self.period_s)
        self._opening, self._halted = opening, False
        self._odometer: Odometer
        self._counted_mm = self._looked_mm = np.zeros(2)  # the belt's position at those times
        self._started_s = self._frame_s = self._loaded_s = -math.inf

    def carried(self) -> np.ndarray:
        return self._odometer.plan.carried(self._odometer.position_mm - self._looked_mm)

    def _see(self, frame: Frame, due: bool, speed_m_s: float | None, last: bool) -> Look | None:
        now = frame.time_s
        if self._started_s == -math.inf:
            scale = replace(self.watch.reference.locate(frame.rgb), sticks=())
            ignored = ignored_pixels(self.watch.region, scale, *frame.size)
            self._odometer = Odometer(Plan(frame, scale, ignored), frame)
            self._started_s = self._frame_s = now
        odometer, gap_s, self._frame_s = self._odometer, now - self._frame_s, now
        was_moving = odometer.moving(now)
        odometer.advance(frame, now=due)

        speed_mm_s = odometer.speed_mm_s(now) if speed_m_s is None else 1e3 * speed_m_s
        near, far = odometer.plan.reach(odometer.direction)
        by_next_mm = self._travel_mm() + speed_mm_s * (now + gap_s - odometer.time_s)
        due |= far > near and by_next_mm > STRIDE * (far - near)
        due |= odometer.moving(now) and not was_moving
        due |= speed_m_s == 0 and not self._halted
        too_soon = odometer.moved_s < self._started_s and now - self._started_s < 0.9 * STOPPED_S
        if not due or (too_soon and not last):
            return None
        odometer.advance(frame, now=True)
        return self._look(frame, speed_mm_s, speed_m_s, last)

    def _travel_mm(self) -> float:
        """Since the last count. A belt that rolls back must first make that up."""
        return float((self._odometer.position_mm - self._counted_mm) @ self._odometer.direction)

    def _look(self, frame: Frame, speed_mm_s: float, plant_m_s: float | None, last: bool) -> Look:
        odometer, now, whole = self._odometer, frame.time_s, self._analyze(frame)
        assert whole is not None
        result = self._load(whole)
        # The look at which the plant's speed falls to zero still counts what came before it.
        halted, self._halted = self._halted and plant_m_s == 0, plant_m_s == 0
        loaded = _is_loaded(result)
        self._loaded_s = now if loaded else self._loaded_s

        # If the frames could not be matched and yet show other rock, the speed gives the travel.
        renewed = loaded and not halted and odometer.time_s < now
        rock = np.isin(result.cover.seen, (FRAGMENT, GAP))
        renewed = renewed and new_share(odometer.anchored, frame.thumbnail, rock) > RENEWED
        guess_mm = renewed * odometer.direction * speed_mm_s * (now - odometer.time_s)
        if renewed or not odometer.moving(now):
            odometer.restart(guess_mm)
        travel_mm, self._looked_mm = max(self._travel_mm(), 0), odometer.position_mm
        self._counted_mm = odometer.position_mm if travel_mm else self._counted_mm

        state = State.GOOD if odometer.moving(now) or renewed or travel_mm else State.STOPPED
        state = State.EMPTY if now - self._loaded_s > EMPTY_S else state
        state = self._fault(frame, whole, loaded=loaded) or (State.STOPPED if halted else state)
        # A bare belt may show no motion at all, so its speed is then unknown and not zero.
        own_m_s = odometer.speed_mm_s(now) / 1e3 or (0.0 if state is State.STOPPED else math.nan)
        unfollowed = renewed or (loaded and not self._follows(rock))
        own_m_s = math.nan if unfollowed or (odometer.starting and own_m_s) else own_m_s
        look = Look(
            time_s=now,
            state=state,
            travel_mm=travel_mm,
            covered_mm=0.0 if state.is_fault or halted else travel_mm,
            speed_m_s=own_m_s if plant_m_s is None else plant_m_s,
            unfollowed=unfollowed,
            frame=frame,
            result=result,
        )
        if state.is_fault or halted or not loaded:
            return look
        if renewed and not guess_mm.any():  # frames that never overlap are each a sample
            tally, largest_mm = tally_of(result)
            return replace(look, tally=tally, largest_mm=largest_mm)
        ending = last and odometer.direction.any()
        return self._count(look, result, last) if travel_mm or ending else look

    def _follows(self, rock: np.ndarray) -> bool:
        """Whether the measured move was the load's, and not a sway of the camera or a part's."""
        y, x = np.nonzero(rock)
        stays, slides = self._odometer.misfits(GRID_PX * x, GRID_PX * y)
        return bool((slides < stays / 2).sum() >= FOLLOWED * (stays > 2).sum())

    def _count(self, look: Look, result: Result, last: bool) -> Look:
        plan, direction = self._odometer.plan, self._odometer.direction
        near, far = plan.reach(direction)
        gate = near + GATE * (far - near)
        start = -math.inf if last else gate
        stop, self._opening = math.inf if self._opening else gate + look.travel_mm, False

        def passed(x_px: np.ndarray, y_px: np.ndarray) -> np.ndarray:
            along = plan.places(x_px, y_px) @ direction
            return np.asarray((start <= along) & (along < stop))

        y_px, x_px = GRID_PX * np.array(np.nonzero(result.cover.fines))
        area = result.scale.nearness(x_px, y_px) ** -2.0
        new = passed(result.fragments.x_px, result.fragments.y_px)
        tally, largest_mm = tally_of(result, new, area @ passed(x_px, y_px) / (area.sum() or 1))
        covered_mm = min(look.travel_mm, far - gate)
        if covered_mm < look.travel_mm:  # what was seen stands for the load that was missed
            tally *= look.travel_mm / covered_mm
        return replace(look, tally=tally, largest_mm=largest_mm, covered_mm=covered_mm)

    def _load(self, result: Result) -> Result:
        """Without what stayed behind as the belt moved: spillage, rollers and the floor."""
        step = 2 * GRID_PX
        labels, fines = result.labels[::step, ::step], result.cover.fines.copy()
        (y, x), own = np.nonzero(labels), result.fragments
        # With their centres, since the smallest can lie between those points.
        misfits = self._odometer.misfits(np.r_[step * x, own.x_px], np.r_[step * y, own.y_px])
        stays, slides = (np.bincount(np.r_[labels[y, x], own.label], each) for each in misfits)
        found = own[(stays >= slides / 2)[own.label]]
        y, x = np.nonzero(fines)
        stays, slides = self._odometer.misfits(GRID_PX * x, GRID_PX * y)
        fines[y, x] = stays >= slides / 2
        seen, side_px = result.cover.seen, max(result.labels.shape)
        load = fines | np.isin(result.labels[::GRID_PX, ::GRID_PX], found.label, kind="table")
        cover = Cover(seen, fines, belt_share(seen, load, found))
        curve = self.pipeline.curve(found, cover, result.scale, side_px, self.method)
        return replace(result, fragments=found, cover=cover, curve=curve)


def _is_loaded(result: Result) -> bool:
    """With stones, or with gravel that is too fine to outline."""
    seen = result.cover.seen
    load = result.fragments.area_px.sum() / GRID_PX**2 + np.count_nonzero(result.cover.fines)
    shares = np.array([load * has_rock(result), np.count_nonzero(seen == GAP)])
    return bool((shares > np.array([LEAST_LOAD, LEAST_GRAIN]) * (seen != IGNORED).sum()).any())
