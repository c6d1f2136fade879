import numpy as np
import pytest

from fragvision import InputError, SizeCurve


def test_a_rosin_rammler_sample_gives_its_percentiles():
    sizes = np.linspace(1, 3000, 6000)
    curve = SizeCurve(sizes, np.gradient(-np.exp(-np.log(2) * (sizes / 333) ** 1.38)))
    for passing in (20, 50, 80):
        expected = 333 * (-np.log(1 - passing / 100) / np.log(2)) ** (1 / 1.38)
        assert curve.percentile(passing) == pytest.approx(expected, rel=2e-3)
        assert curve.passing(expected) == pytest.approx(passing, abs=0.1)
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
