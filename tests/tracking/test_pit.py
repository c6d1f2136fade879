import cv2
import numpy as np
import pytest

from fragvision.frames.video import Frame
from fragvision.pipeline import Method
from fragvision.scale.perspective import Scale
from fragvision.settings import State
from fragvision.tracking.looks import Watch
from fragvision.tracking.pit import PitFollower, Sampler
from fragvision.training.simulator import backdrops, light
from fragvision.training.simulator.plant import steelwork


@pytest.fixture
def follow(fast):
    def follow(*frames):
        watch = Watch(reference=Scale.uniform(3), size=(480, 480), method=Method())
        follower, sampler = PitFollower(fast, watch), Sampler()
        return [sampler.sift(follower.see(Frame.of(f.copy(), t))) for t, f in enumerate(frames)]

    return follow


def sampled(looks):
    return [bool(look.tally.count) for look in looks]


def test_only_other_rock_is_a_new_sample(follow, pile):
    first, other = pile[:480, :480], pile[500:980, 500:980]
    dimmed, shaken = cv2.convertScaleAbs(first, alpha=0.6), pile[9:489, 14:494]
    shaded = (first * np.where(np.arange(480) < 200, 0.5, 1)[:, None]).astype(np.uint8)
    looks = follow(first, first, dimmed, shaken, shaded, other, other)
    assert sampled(looks) == [True, False, False, False, False, True, False]
    assert {look.state for look in looks} == {State.GOOD}


def test_slow_digging_adds_up(follow, pile):
    steps = [np.hstack([pile[500:980, :n], pile[:480, n:480]]) for n in range(0, 481, 24)]
    assert sum(sampled(follow(*steps))) in (2, 3)


def test_a_passing_machine_is_no_sample(follow, pile):
    rock, machine = pile[:480, :480], steelwork(np.random.default_rng(3000), 480).rgb
    hidden = np.hstack([machine[:, :280], rock[:, 280:]])
    looks = follow(rock, hidden, machine, rock)
    assert sampled(looks) == [True, False, False, False]
    assert looks[2].state is State.EMPTY


def test_sky_and_machines_are_left_out(follow, pile):
    rng, rock = np.random.default_rng(3001), pile[:480, :480].copy()
    rock[:140] = light.photograph(rng, backdrops.sky(rng, (140, 480)), 1)
    rock[140:, :150] = steelwork(rng, 480).rgb[140:, :150]
    labels = follow(rock)[0].result.labels
    assert (labels[:130] > 0).mean() + (labels[:, :140] > 0).mean() < 0.03
    assert (labels[150:, 160:] > 0).mean() > 0.6
