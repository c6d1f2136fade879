import csv
from collections import defaultdict

import numpy as np
import pytest

from fragvision import InputError, fit_distribution
from fragvision.sizing.fits import MODELS, gates_gaudin_schuhmann, rosin_rammler, swebrec


def test_published_values():
    assert swebrec(np.array([166.5, 792.3, 2000]), 459, 1497, 2.238) == pytest.approx(
        [20, 80, 100], abs=0.02
    )
    assert rosin_rammler(np.array(434.0), 333, 1.38) == pytest.approx(100 - 100 / np.e, abs=0.1)
    assert gates_gaudin_schuhmann(np.array(0.2), 1, 2.3) == pytest.approx(2.46814, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("rosin_rammler", {"x50_mm": 168, "n": 1.47}),
        ("swebrec", {"x50_mm": 459, "xmax_mm": 1497, "b": 2.238}),
        ("gates_gaudin_schuhmann", {"k_mm": 700, "m": 0.8}),
    ],
)
def test_each_finds_its_own_parameters_and_fits_them_best(name, parameters):
    sizes = np.geomspace(10, 1200, 12)
    fits = [fit_distribution(n, sizes, MODELS[name][0](sizes, **parameters)) for n in MODELS]
    best = min(fits, key=lambda fit: fit.rmse_pct)
    assert (best.name, best.parameters) == (name, pytest.approx(parameters, rel=1e-3))


def test_too_few_points_are_refused():
    with pytest.raises(InputError, match="three or more"):
        fit_distribution("swebrec", [1, 2], [30, 60])


@pytest.mark.parametrize(("below_pct", "rmse_pct"), [(100, 0.85), (np.inf, 0.88)])
def test_swebrec_fits_real_sieve_curves(real_data, below_pct, rmse_pct):
    """On the sieves that retain anything; and on all, where a global search finds 0.872."""
    curves = defaultdict(list)
    with (real_data / "tables/sieve_curves.csv").open() as table:
        for row in csv.DictReader(table):
            if float(row["passing_pct"]) < below_pct:
                curves[row["sample"]].append((float(row["sieve_mm"]), float(row["passing_pct"])))
    errors = []
    for sizes, passing in map(np.transpose, curves.values()):
        fit = fit_distribution("swebrec", sizes, passing)
        errors.append(np.sqrt(np.mean((fit.passing(sizes) - passing) ** 2)))
        assert fit.rmse_pct == pytest.approx(errors[-1])
    assert (len(errors), np.median(errors) <= rmse_pct) == (99, True)


def test_a_long_upper_tail_gives_no_absurd_top_size():
    sizes = np.geomspace(20, 300, 15)
    fit = fit_distribution("swebrec", sizes, 100 / (1 + (70 / sizes) ** 3), largest_mm=900)
    assert fit.parameters["xmax_mm"] == 900
    assert (fit.parameters["x50_mm"], fit.rmse_pct < 2.5) == (pytest.approx(70, rel=0.05), True)
