"""Measure a video in parts that can run anywhere and in any order, and join their looks."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from fragvision.errors import InputError, naming
from fragvision.frames.video import Frame, Video
from fragvision.measure.fragments import Fragments
from fragvision.pipeline import Method, Pipeline
from fragvision.scale.perspective import Scale
from fragvision.scale.references import Balls
from fragvision.settings import Scene, State
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import BLOCKS, Tally
from fragvision.survey.sample import MeasuredPhoto, Series
from fragvision.survey.shots import Shot
from fragvision.tracking.belt import BeltFollower
from fragvision.tracking.looks import Follower, Look, Watch, slot_of
from fragvision.tracking.pit import PitFollower, Sampler
from fragvision.tracking.readings import Reading, curve_figures

PART_S, PART_PERIODS = 30, 10  # a part is at least as long as either
RUN_UP_S = 1.6  # is followed before a part starts, to learn the belt's speed and state
UNFOLLOWED = (
    "the load could not be followed from frame to frame, so rocks are sampled and not each counted "
    "once. If the camera looks along the belt, give --plane"
)

Listener = Callable[[Frame, Look | None, Follower], None]


@dataclass(frozen=True, kw_only=True)
class Part:
    """It takes over at the first frame from `start_s`, and ends with the first from `stop_s`."""

    video: Video
    watch: Watch
    keyframe_s: float
    start_s: float
    stop_s: float


@dataclass(frozen=True)
class Footage:
    looks: list[Look]  # without their frames
    damaged: int  # frames
    annotated: bytes = b""
    annotated_s: float = 0.0  # when that starts


def plan_parts(shot: Shot, method: Method, period_s: float) -> list[Part]:
    """They depend on the file alone, so that any number of workers gives the same result."""
    with naming(shot.path):
        video = Video.scan(shot.path)
        if (first := next(video.frames(), None)) is None:
            raise InputError("none of its frames can be decoded")
        reference, region = shot.scaling.reference(None), shot.region()
        ignored = region.ignored(first.size, (slice(0, first.size[0]), slice(0, first.size[1])))
        if ignored is not None and ignored.all():
            raise InputError("none of it is inside the region")
        if not isinstance(reference, Balls):  # which are found anew in each frame
            reference = reference.locate(first.rgb)
    watch = Watch(
        reference=reference, size=first.size, method=method, region=region, period_s=period_s
    )
    starts, least_s = [(0.0, 0.0)], max(PART_S, PART_PERIODS * period_s)
    for keyframe_s in video.keyframes_s:
        start_s = period_s * math.ceil((keyframe_s + RUN_UP_S) / period_s)
        if starts[-1][1] + least_s <= start_s <= video.duration_s - least_s / 4:
            starts.append((keyframe_s, start_s))
    video = replace(video, keyframes_s=())
    return [
        Part(video=video, watch=watch, keyframe_s=keyframe_s, start_s=start_s, stop_s=stop_s)
        for (keyframe_s, start_s), (_, stop_s) in pairwise([*starts, (0, math.inf)])
    ]


def measure_part(pipeline: Pipeline, part: Part, listener: Listener | None = None) -> Footage:
    follower: Follower = PitFollower(pipeline, part.watch)
    if part.watch.method.scene == Scene.BELT:
        follower = BeltFollower(pipeline, part.watch, opening=not part.start_s)
    looks, damaged, own = [], Counter[bool](), not part.start_s
    frames = part.video.frames(part.keyframe_s, lambda: damaged.update([own]))
    for frame, following in pairwise(chain(frames, [None])):
        assert frame
        look = follower.see(frame, last=following is None)
        if own and look:
            looks.append(replace(look, frame=None, result=None))
        if _reached(frame, part.stop_s):
            break
        own = _reached(frame, part.start_s)
        if own and listener:
            listener(frame, look, follower)
    return Footage(looks, damaged[True])


def _reached(frame: Frame, time_s: float) -> bool:
    return frame.time_s >= time_s - 1e-7


def _readings(looks: Iterable[Look], period_s: float) -> Iterator[Reading]:
    sampler, reading = Sampler(), Reading(start_s=0, end_s=0)
    for look in looks:
        reading.add(sampler.sift(look))
        if slot_of(reading.end_s, period_s) > slot_of(reading.start_s, period_s):
            yield reading
            reading = Reading(start_s=reading.end_s, end_s=reading.end_s)
    if reading.seconds:
        yield reading


def join_parts(
    shot: Shot, first: Part, footage: Iterable[Footage], limits_mm: tuple[float, float]
) -> MeasuredPhoto:
    """`limits_mm` are the sizes of fines and of oversize. Parts are let go as they are read."""
    video, watch, counts = first.video, first.watch, Counter[str]()
    calibration = watch.method.calibration

    def looks() -> Iterator[Look]:
        for part in footage:
            counts["damaged"] += part.damaged
            counts["unfollowed"] += sum(look.unfollowed for look in part.looks)
            counts["good"] += sum(look.state is State.GOOD for look in part.looks)
            yield from part.looks

    rows, blocks, seconds = [], dict[int, Tally](), Counter[State]()
    for reading in _readings(looks(), watch.period_s):
        times = {"start_s": reading.start_s, "end_s": reading.end_s, "state": reading.state.code}
        sizes = curve_figures(reading.tally.curve(calibration), *limits_mm)
        rows.append(times | sizes | reading.figures())
        block = int(BLOCKS * reading.start_s / (video.duration_s or 1))
        blocks[block] = blocks.get(block, Tally()) + reading.tally
        seconds.update(reading.seconds)
    notes = [video.missing] * bool(video.missing)
    notes += [f"{counts['damaged']} frames are damaged"] * bool(counts["damaged"])
    notes += [f"{s} for {t:.1f} s, and left out" for s, t in seconds.items() if s.is_fault and t]
    columns = {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
    if not columns:
        raise InputError("none of its frames can be decoded")
    if counts["unfollowed"] > counts["good"] / 4:
        notes.append(UNFOLLOWED)
        columns |= {name: columns[name] * np.nan for name in ("speed_m_s", "travel_m", "covered_m")}
    if (missed_m := columns["travel_m"].sum() - columns["covered_m"].sum()) > 0.05:
        notes.append(f"{missed_m:.1f} m of belt passed without being measured")
    height, width = watch.size
    scale = watch.reference if isinstance(watch.reference, Scale) else Scale(math.nan)
    return MeasuredPhoto(
        shot=shot,
        fragments=Fragments.none(),
        curve=SizeCurve.pool(block.curve(calibration) for block in blocks.values()),
        mm_per_px=shot.scaling.mm_per_px or scale.central_mm_per_px(height, width),
        notes=notes,
        series=Series(columns, dict(seconds), video.duration_s, bool(video.missing)),
    )
