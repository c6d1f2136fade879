import numpy as np
import pytest

from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.pooling import View
from fragvision.sizing.site import Calibration
from fragvision.sizing.tally import Tally


def views(seed):
    rng = np.random.default_rng(seed)
    for _ in range(rng.integers(2, 9)):
        sizes = rng.lognormal(rng.uniform(3.5, 4.5), 0.6, 600)
        fines = rng.uniform(0, 0.2) * (sizes**2).sum()
        yield SizeCurve(sizes, sizes**2, (View(600, fines, rng.uniform(10, 25), blur=0.12),))


@pytest.mark.parametrize("seed", range(8))
def test_tallies_pool_as_their_curves_do(seed):
    exact = SizeCurve.pool(views(seed))
    kept = Tally.sum(Tally.unpack(Tally.of(view).packed()) for view in views(seed)).curve()
    assert kept.count == exact.count
    for passing in (30, 50, 80):
        assert kept.percentile(passing) == pytest.approx(exact.percentile(passing), rel=0.015)


def test_a_bin_of_many_fragments_is_as_sure_as_they_are():
    view = next(views(0))
    assert Tally.of(view).curve().spread(80).error == pytest.approx(view.spread(80).error, rel=0.1)


def test_load_sets_the_weights_and_leaves_the_count():
    small, large = (Tally.of(SizeCurve(np.full(9, size), np.ones(9))) for size in (20.0, 200.0))
    mixed = small * 3 + large
    assert (mixed.count, mixed.curve().passing(60)) == (18, pytest.approx(75, abs=0.1))


def test_a_tally_has_the_calibrated_sizes():
    site = Calibration(factor=0.5, samples=3, scene="belt", model="fast", fines=True)
    tally = Tally.of(next(views(1)))
    halved = Tally.of(tally.curve(site)).curve()
    assert halved.percentile(80) == pytest.approx(tally.curve().percentile(80) / 2, rel=0.015)


def test_nothing_has_no_sizes():
    assert np.isnan(Tally.sum([]).curve().percentile(80))
