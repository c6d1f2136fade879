import csv

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from fragvision import InputError, models
from fragvision.geomech.clusters import fuzzy_c_means

TARGETS = np.linspace(0.4, 0.9, 6)


def strength(ratio, days):
    return 12 * ratio**1.3 * (days / 28) ** 0.4


@pytest.fixture(scope="module")
def backfill():
    rng = np.random.default_rng(0)
    parts, days = rng.integers(4, 21, 300), rng.choice([3, 7, 28, 56], 300)
    table = {"C/T": [f"1:{n}" for n in parts], "Age (d)": days, "Cw (%)": rng.uniform(70, 78, 300)}
    table["UCS (kPa)"] = 1000 * strength(1 / parts, days) * rng.lognormal(0, 0.1, 300)
    return models.fit(models.read("backfill", table))


def test_the_least_cement_reaches_the_target_as_often_as_it_says(backfill):
    days = np.repeat([7, 28, 56], 9)
    mixes, chances = {"age": days, "solids": np.tile(np.arange(70, 79), 3)}, {}
    for confidence in (0.9, 0.99):
        found = (models.least_cement(backfill, mixes, mpa, confidence) for mpa in TARGETS)
        reached = np.array([strength(own["least_cement_tailings_ratio"], days) for own in found])
        chances[confidence] = np.nanmean(ndtr(np.log(reached.T / TARGETS) / 0.1))
    assert 0.85 < chances[0.9] < 0.96 < chances[0.99]
    found = models.least_cement(backfill, {"age": [3], "solids": [74]}, 5.0)
    assert np.isnan(found["least_cement_tailings_ratio"][0])
    assert "falls short" in found["warning"][0]


def test_either_yield_stress_or_strength():
    table = {"solids": range(70, 78), "yield stress (Pa)": np.geomspace(50, 600, 8)}
    assert models.read("backfill", table).data.target == "yield_stress_pa"
    with pytest.raises(InputError, match="choose one with --target"):
        models.read("backfill", table | {"UCS": [1] * 8})


def test_fuzzy_c_means_finds_four_blobs():
    blob = np.arange(80) % 4
    points = 9 * np.eye(4)[blob, :3] + np.random.default_rng(0).normal(size=(80, 3))
    members = fuzzy_c_means(points, 0)
    assert members.sum(axis=1) == pytest.approx(1)
    assert (
        len(set(zip(blob, members.argmax(axis=1), strict=True)))
        == len(set(members.argmax(axis=1)))
        == 4
    )


def test_a_rockburst_forecast_is_no_clearance(command, tmp_path):
    words = ["None", "weak", "Moderate", "INTENSE"]
    lines = [f"{2 + n},{3 + n / 10},{words[n // 6]}" for n in range(24)]
    (tmp_path / "a.csv").write_text("\n".join(["Events,lg E (J),Rockburst level", *lines]))
    command(
        "model", "fit", "rockburst", "a.csv", "--out", "m.json", "--model", "blend", "--repeats", 1
    )
    done = command("model", "predict", "m.json", "a.csv", "--csv")
    first, *_, last = csv.DictReader(done.stdout.splitlines())
    assert (first["prediction"], last["prediction"], last["level"]) == ("0", "3", "severe")
    assert float(last["p_severe"]) > 0.5
    assert "no clearance" in last["caution"]
    assert "no clearance" in done.stderr


def test_rockburst_against_observed_levels(real_data):
    """Three of the ten repeats that the docs report."""
    table = models.read("rockburst", real_data / "tables/rockburst.csv")
    x, y = np.transpose([table.data.values[name] for name in table.data.inputs]), table.data.y
    folds = [StratifiedKFold(5, shuffle=True, random_state=seed) for seed in range(3)]
    forest = [
        cross_val_predict(RandomForestClassifier(random_state=0), x, y, cv=own) == y
        for own in folds
    ]
    assert models.fit(table, repeats=3).scores["accuracy"] >= np.mean(forest)


@pytest.mark.parametrize(
    ("group", "repeats", "least"), [("none", 2, 0.92), ("tailings_id", 10, 0.65)]
)
def test_backfill_strength(real_data, group, repeats, least):
    table = models.read("backfill", real_data / "tables/backfill.csv", group=group)
    assert models.fit(table, repeats=repeats).scores["r2"] >= least
