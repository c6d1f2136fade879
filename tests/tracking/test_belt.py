import cv2
import numpy as np
import pytest

from fragvision import Plane
from fragvision.frames.video import Frame
from fragvision.pipeline import Method
from fragvision.scale.perspective import Scale
from fragvision.settings import State
from fragvision.sizing.correction import looseness
from fragvision.sizing.tally import Tally
from fragvision.tracking.belt import BeltFollower
from fragvision.tracking.looks import Watch
from fragvision.training.simulator import backdrops, light
from fragvision.training.simulator.footage import film

VIEW, RUN = 640, 2560  # together they show the whole loop once


@pytest.fixture
def follow(fast):
    def follow(frames, scale=None, plant=lambda n: None, rate=25, **options):
        frames, method = list(frames), Method(scene="belt")
        size, scale = frames[0].shape[:2], scale or Scale.uniform(1)
        watch = Watch(reference=scale, size=size, method=method, **options)
        follower = BeltFollower(fast, watch, opening=True)
        looks = [
            follower.see(Frame.of(rgb, n / rate), speed_m_s=plant(n), last=rgb is frames[-1])
            for n, rgb in enumerate(frames)
        ]
        return [look for look in looks if look]

    return follow


@pytest.fixture
def running(loop):
    return lambda step, run=RUN: film(loop.photo.rgb, VIEW, np.arange(0, run + 1, step))


@pytest.fixture
def agrees(fast, loop, follow, running):
    """With the count in one photo of the whole belt, and with the P80 at a steady 1 m/s."""
    steady = Tally.sum(look.tally for look in follow(running(40))).curve()
    whole = fast.analyze(loop.photo.rgb, mm_per_px=1, scene="belt")

    def agrees(looks, count=0.05, size=0.05):
        tally = Tally.sum(look.tally for look in looks)
        assert tally.count == pytest.approx(len(whole.fragments), rel=count)
        assert tally.curve().percentile(80) == pytest.approx(steady.percentile(80), rel=size)

    return agrees


def speed(looks):
    return np.nanmedian([look.speed_m_s for look in looks if look.state is State.GOOD])


@pytest.mark.parametrize("step", [8, 20, 40, 80])
def test_each_rock_is_counted_once_at_any_speed(follow, running, agrees, step):
    looks = follow(running(step))
    agrees(looks)
    assert speed(looks) == pytest.approx(step * 25 / 1000, rel=0.02)
    assert sum(look.covered_mm for look in looks) == pytest.approx(RUN, rel=0.02)
    assert len(looks) <= RUN / (0.35 * VIEW) + RUN / step / 25 + 2


def test_a_stop_adds_nothing(follow, loop, agrees):
    looks = follow(film(loop.photo.rgb, VIEW, np.repeat([40, 0, 40], [32, 100, 32]).cumsum()))
    agrees(looks)
    stopped = [look for look in looks if 2.5 < look.time_s < 5.2]
    assert {(look.state, look.tally.count, look.speed_m_s) for look in stopped} == {
        (State.STOPPED, 0, 0)
    }
    assert looks[-1].speed_m_s == pytest.approx(1, rel=0.02)


def test_a_belt_that_rolls_back_is_not_counted_twice(follow, loop, agrees):
    steps = np.repeat([40, -5, 0, 40], [32, 24, 50, 35])
    agrees(follow(film(loop.photo.rgb, VIEW, steps.cumsum())))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_it_may_run_in_any_direction(follow, running, agrees, turns):
    agrees(follow(np.rot90(rgb, turns).copy() for rgb in running(40)))


def test_dropped_frames_lose_nothing(follow, loop, agrees):
    steps = np.random.default_rng(0).choice([20, 40, 160], 200).cumsum()
    agrees(follow(film(loop.photo.rgb, VIEW, [0, *steps[steps < RUN], RUN])), count=0.07)


def test_rock_that_lies_still_beside_the_belt_is_not_load(follow, running, agrees, pile):
    looks = follow(np.vstack([rgb, pile[:300, :VIEW]]) for rgb in running(40))
    agrees(looks, count=0.1)
    assert np.median([looseness(look.result.cover.belt_share) for look in looks]) > 0.7


def test_a_slanting_camera_gives_the_true_speed(follow, running):
    focal, distance, tilt = 700, 800, np.radians(35)  # the belt runs down the frame, towards it
    flat = np.array([[0, 0], [360, 0], [360, VIEW], [0, VIEW]])
    x, along = (flat - [180, VIEW / 2]).T
    seen = np.c_[x, along * np.cos(tilt)] * (focal / (distance - along * np.sin(tilt)))[:, None]
    seen += [240, 320]
    view = cv2.getPerspectiveTransform(flat.astype("f4"), seen.astype("f4"))
    frames = (cv2.warpPerspective(np.rot90(rgb, -1), view, (480, 640)) for rgb in running(20))
    looks = follow(frames, Plane(list(map(tuple, seen)), 360, VIEW))
    assert speed(looks) == pytest.approx(0.5, rel=0.03)
    assert sum(look.covered_mm for look in looks) == pytest.approx(RUN, rel=0.04)


def test_frames_that_never_overlap_are_each_a_sample(follow, running, fast):
    looks = follow(running(VIEW), rate=0.5)
    expected = sum(len(fast.analyze(f, mm_per_px=1).fragments) for f in list(running(VIEW))[1:])
    assert sum(look.tally.count for look in looks) == pytest.approx(expected, rel=0.02)


def test_the_plants_speed_is_taken(follow, running):
    looks = follow(running(20), plant=lambda n: 0.55 if n < 70 else 0.0)
    assert {look.speed_m_s for look in looks} == {0.55, 0}
    assert {(look.state, look.tally.count) for look in looks if look.time_s > 3} == {
        (State.STOPPED, 0)
    }


@pytest.mark.parametrize("seed", range(4))
def test_a_bare_belt_is_empty(follow, seed):
    rng = np.random.default_rng([3000, seed])
    rubber = backdrops.belt(rng, (1600, 360))
    bare = light.photograph(rng, rubber, 0.15 / rubber.mean())
    looks = follow(film(bare, VIEW, range(0, 1000, 20)))
    assert {(look.state, look.tally.count) for look in looks} == {(State.EMPTY, 0)}


@pytest.mark.parametrize(
    ("spoil", "state"),
    [
        (lambda rgb: rgb // 12, State.DARK),
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 6), State.BLURRED),
        (lambda rgb: rgb // 20 + 150, State.BLURRED),
        (lambda rgb: cv2.convertScaleAbs(rgb, alpha=8), State.BLOWN_OUT),
        (lambda rgb: rgb[:300].copy(), State.UNSCALED),
    ],
)
def test_a_spoilt_picture_is_named_and_adds_nothing(follow, running, spoil, state):
    looks = follow(spoil(rgb) if n > 20 else rgb for n, rgb in enumerate(running(30)))
    assert looks[0].state is State.GOOD
    assert {(look.state, look.tally.count) for look in looks if look.time_s > 0.9} == {(state, 0)}


def test_a_frozen_picture_is_not_a_stopped_belt(follow, loop, running):
    frames = list(running(20, 400))
    frozen = follow(frames + [frames[-1].copy() for _ in range(120)], frozen_s=3)
    stopped = follow([*frames, *film(loop.photo.rgb, VIEW, [400] * 120)], frozen_s=3)
    assert (frozen[-2].state, stopped[-2].state) == (State.FROZEN, State.STOPPED)


def test_a_shaking_camera_over_a_stopped_belt_adds_nothing(follow, loop):
    frames = film(loop.photo.rgb, VIEW, np.random.default_rng(0).integers(5, size=100))
    assert sum(look.tally.count for look in follow(frames)) == 0


def test_dust_over_a_stopped_belt_is_not_motion(follow, loop):
    rng = np.random.default_rng(0)
    frames = (
        cv2.addWeighted(rgb, rng.uniform(0.6, 1), cv2.resize(cloud, (VIEW, 360)), 1, 0)
        for rgb in film(loop.photo.rgb, VIEW, [0] * 100)
        for cloud in [rng.integers(60, size=(4, 6, 3), dtype=np.uint8)]
    )
    assert {(look.state, look.tally.count) for look in follow(frames)} == {(State.STOPPED, 0)}
