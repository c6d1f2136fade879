import numpy as np
import pytest

from fragvision import SizeCurve
from fragvision.sizing.comparison import difference


def sample(rng, photos, p50_mm):
    """A pile whose parts differ by 15%, as segregated piles do."""
    middles = p50_mm * rng.lognormal(0, 0.15, photos)
    return SizeCurve.pool(SizeCurve(m * rng.lognormal(0, 0.6, 200), np.ones(200)) for m in middles)


def compared(rng, photos, second_mm):
    a, b = sample(rng, photos, 100), sample(rng, photos, second_mm)
    return difference(a.percentile(50), a.spread(50), b.percentile(50), b.spread(50))


@pytest.mark.parametrize("photos", [4, 12])
def test_one_pile_seldom_differs_from_itself(photos):
    rng = np.random.default_rng(0)
    assert np.mean([compared(rng, photos, 100).different for _ in range(200)]) < 0.05


def test_the_photos_that_it_asks_for_show_the_difference():
    rng = np.random.default_rng(0)
    early = [compared(rng, 4, 120) for _ in range(100)]
    assert np.mean([change.different for change in early]) < 0.4
    more = int(np.median([change.more_photos[0] for change in early]))
    assert 0.55 < np.mean([compared(rng, 4 + more, 120).different for _ in range(100)]) < 0.98
