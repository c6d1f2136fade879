"""Beds that the correction was not fitted to, against the sieve curve of all their rocks."""

from functools import cache

import numpy as np
import pytest

from fragvision import Balls
from fragvision.settings import Simulated
from fragvision.sizing.correction import looseness
from fragvision.training.simulator.camera import BALL, photograph
from fragvision.training.simulator.tipping import tip

BEDS = {
    "pile": {"depth": 1.1, "side": 13},
    "layer": {"depth": 0.15, "side": 18},
    "heap": {"depth": 1.3, "side": 15, "lane": 0.6},
}


@cache
def scenes(bed, tilt_deg=0):
    kind = Simulated.PILE if bed == "pile" else Simulated.BELT
    rngs = [np.random.default_rng([seed, 5]) for seed in range(3)]
    beds = [tip(rng, **BEDS[bed]) for rng in rngs]
    return [photograph(rngs[0], b, kind, side_px=720, tilt_deg=tilt_deg) for b in beds]


def mean_errors(results, truths):
    pairs = list(zip(results, truths, strict=True))
    return [
        np.mean([r.curve.percentile(p) / t.curve.percentile(p) - 1 for r, t in pairs])
        for p in (20, 50, 80)
    ]


@pytest.mark.parametrize("bed", BEDS)
def test_sizes_agree_with_the_sieve(analyzer, bed):
    scene = "pile" if bed == "pile" else "belt"
    results = [
        analyzer.analyze(s.photo.rgb, mm_per_px=s.mm_per_px, scene=scene) for s in scenes(bed)
    ]
    assert (np.abs(mean_errors(results, scenes(bed))) < [0.12, 0.1, 0.1]).all()
    assert [looseness(r.cover.belt_share) > 0.5 for r in results] == [bed == "layer"] * 3


def test_sizes_at_a_slant_agree_with_the_sieve(analyzer):
    tilted = scenes("pile", 25)
    results = [analyzer.analyze(s.photo.rgb, scale=Balls(BALL, focal_35mm=40)) for s in tilted]
    assert [len(result.scale.balls) for result in results] == [2] * 3
    assert (np.abs(mean_errors(results, tilted)) < [0.18, 0.13, 0.13]).all()


def test_frames_of_a_belt_count_by_their_volume(fast):
    rgb = scenes("layer")[0].photo.rgb
    small, large = (fast.analyze(rgb, mm_per_px=s, scene="belt").curve for s in (1, 2))
    assert large.weight == pytest.approx(8 * small.weight)
