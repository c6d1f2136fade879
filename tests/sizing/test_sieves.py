import numpy as np
import pytest

from fragvision import InputError, SizeCurve
from fragvision.sizing.calibration import fit_calibration
from fragvision.sizing.sieves import read_envelope, read_sieved, sieve_series


@pytest.mark.parametrize(
    ("text", "sizes_mm"),
    [("50,10, 31.5", [10, 31.5, 50]), ("1/2,1 1/2,2in", [12.7, 38.1, 50.8]), ('5mm,1"', [5, 25.4])],
)
def test_sieves_as_people_type_them(text, sizes_mm):
    assert [sieve.size_mm for sieve in sieve_series(text)] == sizes_mm


@pytest.mark.parametrize("text", ["", "0", "-3", "1/0in", "10,,20", "tyler"])
def test_a_wrong_sieve_is_named(text):
    with pytest.raises(InputError, match="not a sieve size"):
        sieve_series(text)


def test_an_envelope_with_open_sides(tmp_path):
    (path := tmp_path / "a.csv").write_text("Sieve (in),Min %,Max %\n4,90,\n3/4,,10\n2,55,70\n")
    curve = SizeCurve(np.linspace(0.5, 100, 200), np.ones(200))
    assert [limit.holds(curve) for limit in read_envelope(path)] == [False, False, True]


@pytest.mark.parametrize("rows", ["a,10,60\na,20,40", "a,10,0.2\na,20,0.9", "a,10,20\na,10,30"])
def test_retained_fractions_and_repeats_are_not_taken_for_passing(tmp_path, rows):
    (path := tmp_path / "a.csv").write_text(f"sample,size_mm,passing_pct\n{rows}")
    with pytest.raises(InputError, match="percentage that passes"):
        read_sieved(path)


def pairs(rng, count, noise):
    """The sieve finds everything 20% smaller, and the fine half more widely spread."""
    passing = np.arange(1, 100.0)
    shape = (-np.log2(1 - passing / 100)) ** (1 / 1.8)
    sieved = 0.8 * shape ** np.where(shape < 1, 1.6, 1)
    return {
        str(n): ((p50 * shape, passing), (p50 * rng.lognormal(0, noise) * sieved, passing))
        for n, p50 in enumerate(rng.uniform(50, 200, count))
    }


def test_a_calibration_finds_the_bias_and_reports_its_own_error():
    samples = pairs(np.random.default_rng(0), 60, 0.08)
    found, trials = fit_calibration(samples, scene="belt", model="fast", fines=True)
    assert (found.factor, found.fine_power, found.coarse_power) == pytest.approx(
        (0.8, 1.6, 1), 0.03
    )
    assert dict(found.errors)[80] == pytest.approx(0.08, rel=0.2)
    assert np.median([trial.before_pct[1] for trial in trials.values()]) == pytest.approx(25, abs=4)


def test_a_sample_plays_no_part_in_its_own_error():
    samples = pairs(np.random.default_rng(0), 3, 0)
    measured, (sizes, passing) = samples["0"]
    samples["0"] = measured, (2 * sizes, passing)
    _, trials = fit_calibration(samples, scene="belt", model="fast", fines=True)
    assert trials["0"].left_out_pct == pytest.approx([-50] * 3, abs=1)
