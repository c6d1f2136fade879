import numpy as np
import pytest

from fragvision import InputError, SizeCurve
from fragvision.sizing.pooling import View
from fragvision.sizing.uncertainty import band


def test_a_rosin_rammler_sample_gives_its_percentiles():
    sizes = np.linspace(1, 3000, 6000)
    curve = SizeCurve(sizes, np.gradient(-np.exp(-np.log(2) * (sizes / 333) ** 1.38)))
    for passing in (20, 50, 80):
        expected = 333 * (-np.log(1 - passing / 100) / np.log(2)) ** (1 / 1.38)
        assert curve.percentile(passing) == pytest.approx(expected, rel=4e-3)
        assert curve.passing(expected) == pytest.approx(passing, abs=0.2)
    assert (curve.passing(0.5), curve.passing(4000)) == (0, 100)


@pytest.mark.parametrize("seed", range(5))
def test_order_and_grouping_do_not_matter_even_with_tied_sizes(seed):
    rng = np.random.default_rng(seed)
    sizes, weights = rng.integers(1, 20, 100).astype(float), rng.random(100)
    parts = np.array_split(rng.permutation(100), 3)
    pooled = SizeCurve.pool(SizeCurve(sizes[part], weights[part]) for part in parts)
    assert np.allclose(pooled.points, SizeCurve(sizes, weights).points)


def test_pooling_goes_by_weight():
    gravel = SizeCurve(np.linspace(10, 20, 99), np.ones(99))
    boulder = SizeCurve(np.array([1000.0]), np.ones(1))
    assert SizeCurve.pool([gravel, boulder]).percentile(80) == pytest.approx(18.1, abs=0.1)


def test_no_fragments_have_no_size():
    assert np.isnan([SizeCurve.pool([]).percentile(80), SizeCurve.pool([]).passing(10)]).all()


def test_a_percentile_beyond_100_is_refused():
    with pytest.raises(InputError, match="0 to 100"):
        SizeCurve(np.ones(1), np.ones(1)).percentile(800)


def rosin_rammler(size_mm):
    return -100 * np.expm1(-np.log(2) * (size_mm / 100) ** 1.2)


def photographed(rng, count, limit_mm=0.0, weight=1.0):
    """Equal shares of a known curve, of which those under the limit are seen only as fines."""
    sizes = 100 * (rng.exponential(size=count) / np.log(2)) ** (1 / 1.2)
    seen = sizes[sizes >= limit_mm]
    view = View(len(seen), weight * (count - len(seen)), limit_mm, blur=0.1)
    return SizeCurve(seen, np.full(len(seen), weight), (view,))


def test_the_tail_continues_the_curve_below_the_limit():
    curve = photographed(np.random.default_rng(0), 50_000, limit_mm=60)
    assert curve.limit_mm == pytest.approx(60, rel=0.01)
    for size_mm in (5, 20, 59, 61, 150):
        assert curve.passing(size_mm) == pytest.approx(rosin_rammler(size_mm), abs=0.7)


def test_a_close_up_grades_the_fines_of_an_overview():
    rng = np.random.default_rng(0)
    overview = photographed(rng, 20_000, limit_mm=80, weight=100)
    sand = SizeCurve(rng.uniform(10, 20, 999), np.ones(999), (View(999, 0, 2, reach_mm=60),))
    close_up = photographed(rng, 20_000, limit_mm=4)
    pooled = SizeCurve.pool([overview, close_up])
    assert pooled.limit_mm == pytest.approx(4, rel=0.01)
    for size_mm in (8, 30, 79, 200):
        assert pooled.passing(size_mm) == pytest.approx(rosin_rammler(size_mm), abs=1)
    # A close-up of a patch of sand says what the fines are like, and not how much there is.
    with_sand = SizeCurve.pool([overview, sand])
    assert with_sand.passing(25) == pytest.approx(overview.passing(80), abs=0.5)
    assert with_sand.percentile(80) == pytest.approx(overview.percentile(80), rel=0.01)


def test_a_boulder_is_all_oversize_and_one_size_stays_one_size():
    sizes, weights = np.r_[np.linspace(20, 40, 400), 900], np.r_[np.ones(400), 600]
    curve = SizeCurve(sizes, weights, (View(401, blur=0.12),))
    assert (curve.passing(500), curve.top_size_mm) == pytest.approx((40, 900))
    alike = SizeCurve(np.full(9, 40.0), np.ones(9), (View(9, blur=0.12),))
    assert [alike.percentile(p) for p in (20, 80)] == pytest.approx([40, 40], rel=0.005)


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_views_gives_a_rising_curve_and_intervals_around_it(seed):
    rng = np.random.default_rng(seed)
    views = [
        photographed(rng, rng.integers(1, 40), rng.choice([0, 5, 60]), rng.lognormal(0, 3))
        for _ in range(rng.integers(1, 4))
    ]
    curve = SizeCurve.pool([*views, photographed(rng, 3), SizeCurve.pool([])])
    assert (np.diff(curve.points) > -1e-9).all()
    assert curve.points[1][[0, -1]].tolist() == [0, 100]
    for passing in (1, 20, 80, 99):
        low, high = curve.interval(passing)
        assert 0 < low < curve.percentile(passing) < high < np.inf


@pytest.mark.parametrize(("photos", "limits"), [(1, [0]), (6, [0]), (4, [90, 10])])
def test_the_sampling_error_is_the_scatter_of_repeated_samples(photos, limits):
    rng = np.random.default_rng(photos)
    curves = [
        SizeCurve.pool(photographed(rng, 40, limit) for limit in np.resize(limits, photos))
        for _ in range(200)
    ]
    for passing in (30, 80):
        scatter = np.std(np.log([curve.percentile(passing) for curve in curves]))
        said = np.median([curve.spread(passing).error for curve in curves])
        assert said == pytest.approx(scatter, rel=0.25)


def test_photos_that_disagree_widen_the_interval():
    rng = np.random.default_rng(0)
    alike = [photographed(rng, 500) for _ in range(4)]
    unlike = [SizeCurve(c.size_mm * 1.6**i, c.weight) for i, c in enumerate(alike)]
    assert SizeCurve.pool(unlike).spread(50).error > 4 * SizeCurve.pool(alike).spread(50).error


def test_a_drawn_band_never_turns_back_and_holds_each_interval():
    intervals = {50: (40, 60), 80: (70, 200), 95: (65, 150)}
    assert band(intervals.get, list(intervals)).tolist() == [
        [50, 40, 60],
        [80, 65, 200],
        [95, 65, 200],
    ]
