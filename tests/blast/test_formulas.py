"""The published worked examples, as they are quoted second-hand."""

import numpy as np
import pytest
from scipy.integrate import quad

from fragvision import InputError
from fragvision.blast import kuzram, vibration
from fragvision.blast.design import complete, predicted_sizes
from fragvision.blast.ranking import ahp_weights, front, given_weights, topsis
from fragvision.tabular.tasks import THEORY

CRITERIA = ["backbreak", "cost", "p80", "oversize"]


def row(**values):
    return {name: np.array([float(value)]) for name, value in values.items()}


def test_bararp_round_4():
    pattern = {"burden_m": 1.8, "spacing_m": 2.2, "deviation_m": 0.25}
    x50 = kuzram.x50_mm(13, 0.55, 9.24, 62.2)
    n = kuzram.uniformity_1987(**pattern, diameter_mm=51, charge_m=3.9, height_m=5.2)
    assert (x50, n) == (pytest.approx(448, abs=0.5), pytest.approx(1.17, abs=0.005))
    assert kuzram.kco_b(x50, 2000, n) == pytest.approx(2.431, abs=0.005)

    design = row(**pattern, hole_diameter_mm=51, bench_height_m=5.2, stemming_m=1.3)
    design |= row(charge_kg=9.24, powder_factor_kg_m3=0.55, weight_strength=62.2)
    design |= row(tracked_rock_factor=13, tracked_uniformity_factor=1)
    sizes = predicted_sizes(complete(design), 25, x50)
    assert (sizes["predicted_p50_mm"], sizes["predicted_uniformity"]) == pytest.approx((x50, n))
    assert (sizes["kco_oversize_pct"], sizes["kuz_ram_oversize_pct"]) == pytest.approx((50, 50))


def test_percentiles():
    sizes = [kuzram.swebrec_size(passing, 459, 1497, 2.238) for passing in (20, 80)]
    assert sizes == pytest.approx([166.5, 792.3], abs=0.1)
    for xc, x50, n in [(434, 333, 1.38), (216, 168, 1.47)]:
        assert kuzram.rosin_rammler_size(100 - 100 / np.e, x50, n) == pytest.approx(xc, abs=1.5)


def test_timing():
    assert kuzram.timing_factor(np.array([0, 1.6])) == pytest.approx([1.21, 0.87], abs=0.005)
    square = {"burden_m": 3, "spacing_m": 3, "deviation_m": 0, "charge_m": 9, "height_m": 9}
    n = kuzram.uniformity_2005(**square, diameter_mm=90, rock_factor=6, scatter_ratio=0)
    assert n == pytest.approx(1.206)  # every other term is 1


def test_rock_factors():
    friable = row(rock_mass=kuzram.FRIABLE, density_t_m3=2.7, modulus_gpa=30)
    jointed = row(joint_condition=1.5, joint_spacing_m=0.2, joint_orientation=30)
    jointed |= row(density_t_m3=2.6, modulus_gpa=60, ucs_mpa=150)
    assert [complete(own)["rock_factor"][0] for own in (friable, jointed)] == pytest.approx(
        [2.25, 6.3]
    )


def test_holmberg_persson():
    assert vibration.ppv_mm_s(1, 3, 1) == pytest.approx(1103.6, abs=0.05)
    assert vibration.cracking_ppv_mm_s(10, 4714, 50) == pytest.approx(942.8)
    assert vibration.cracked_m(1, 3, 1103.6) == pytest.approx(1, abs=1e-4)
    reach_m = complete(row(hole_length_m=5, stemming_m=2, charge_kg=3))[THEORY]
    assert vibration.ppv_mm_s(1, 3, reach_m) == pytest.approx(942.8, abs=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_the_closed_form_is_the_integral(seed):
    length, distance, alpha, beta = np.random.default_rng(seed).uniform(
        [1, 0.1, 0.5, 1], [30, 9, 1, 2]
    )
    integral = quad(lambda x: (distance**2 + x**2) ** (-beta / 2 / alpha), 0, length / 2)[0] * 2
    expected = 500 * (4 * integral) ** alpha
    assert vibration.ppv_mm_s(4, length, distance, 500, alpha, beta) == pytest.approx(expected)


@pytest.mark.parametrize(
    "parts",
    [
        {"bench_height_m": 10, "charge_kg": 100},
        {"stiffness_ratio": 2.5, "powder_factor_kg_m3": 0.5},
        {"hole_length_m": 11, "subdrill_m": 1, "total_charge_kg": 3000, "holes": 30},
        {
            "hole_length_m": 20,
            "inclination_deg": 60,
            "powder_factor_kg_t": 0.2 / 3**0.5,
            "density_t_m3": 2.5,
        },
    ],
)
def test_a_design_is_the_same_however_it_is_given(parts):
    design = complete(row(burden_m=4, spacing_ratio=1.25, **parts))
    assert design["charge_kg"] == pytest.approx(100)


@pytest.mark.parametrize("seed", range(5))
def test_the_front_is_what_nothing_beats(seed):
    costs = np.unique(np.random.default_rng(seed).integers(9, size=(80, 3)), axis=0)
    unbeaten = [n for n, own in enumerate(costs) if (costs <= own).all(axis=1).sum() == 1]
    assert sorted(front(costs)) == unbeaten


def test_topsis_follows_its_weights():
    costs = np.array([[1.0, 9], [4, 4], [9, 1]])
    firsts = [topsis(costs, np.array(own)).argmax() for own in ([9, 1], [1, 1], [1, 9])]
    assert firsts == [0, 1, 2]
    assert topsis(np.array([[3.0, 3], [4, 4]]), np.ones(2)).tolist() == [1, 0]


def test_ahp():
    weights = ahp_weights("backbreak/cost=2, cost/p80=3, p80/backbreak=1/6", CRITERIA)
    assert weights == pytest.approx(given_weights("backbreak=6,cost=3,p80=1", CRITERIA))
    with pytest.raises(InputError, match="contradict"):
        ahp_weights("backbreak/cost=3,cost/p80=3,p80/backbreak=3", CRITERIA)
    with pytest.raises(InputError, match="backbreak/p80 as well"):
        ahp_weights("backbreak/cost=3,cost/p80=3", CRITERIA)
