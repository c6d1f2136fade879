import csv

import numpy as np
import pytest

from fragvision import InputError, models
from fragvision.tabular import scoring
from fragvision.tabular.learner import Choice, Learner


def noise(count, seed):
    values = np.random.default_rng(seed).uniform([30, 2, 10, 0.5], [220, 18, 80, 3], (count, 4))
    return dict(zip(["UCS", "BTS", "E", "KIC"], values.T, strict=True))


def test_repeated_rows_earn_nothing():
    table = {name: np.tile(own, 3) for name, own in noise(30, 0).items()}
    assert models.fit(models.read("toughness", table), "knn").scores["r2"] < 0.05


def test_sites_are_kept_together():
    rng, site = np.random.default_rng(0), np.arange(80) // 8
    table = {name: own[site] * rng.normal(1, 0.01, 80) for name, own in noise(10, 1).items()}
    scores = [
        models.fit(models.read("toughness", table | {"Pit": site}, group=group), "knn").scores["r2"]
        for group in (None, "pit")
    ]
    assert scores[0] > 0.95 > 0.3 > scores[1]


def test_tuning_and_choosing_never_see_the_rows_that_score_them(monkeypatch):
    data, fitted = models.read("toughness", noise(30, 0)).data, []
    real_learn = scoring.learn

    def learn(part, plan):
        fitted.append([])
        return real_learn(part, plan)

    def learner(part, choice, seed):
        fitted[-1].extend(part.groups)
        return Learner(part, choice, seed)

    monkeypatch.setattr(scoring, "learn", learn)
    monkeypatch.setattr(scoring, "Learner", learner)
    trial = scoring.Trial.of(
        data, scoring.Plan(models=["svr", "knn"], tuner="pso", budget=8, repeats=1)
    )
    for fold, seen in enumerate(fitted):
        assert set(seen) == set(data.groups[trial.fold[0] != fold])


def test_the_scores_are_what_they_are_called():
    data = models.read("toughness", {"UCS": [1, 2, 3, 4], "KIC": [1, 2, 3, 6]}).data
    scores = scoring.Trial(data, np.array([[2.0, 3, 4, 9]]), np.array([[0, 0, 1, 1]])).scores()
    expected = {"r2": 1 - 3 / 3.5, "rmse": 3**0.5, "mae": 1.5, "vaf_pct": 100 * (1 - 0.75 / 3.5)}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("count", [8, 40])
def test_intervals_cover_new_rows(count):
    covered = []
    for seed in range(25):
        table = noise(count + 100, seed)
        table["KIC"] = (
            0.2 * table["BTS"] * np.random.default_rng(seed).lognormal(0, 0.2, count + 100)
        )
        own = models.read("toughness", {name: values[:count] for name, values in table.items()})
        found = models.fit(own, "power-law", repeats=1).predict(table)
        covered += list(((found["low"] <= table["KIC"]) & (table["KIC"] <= found["high"]))[count:])
    assert 0.86 < np.mean(covered) < 0.97


def test_what_is_beyond_the_fitted_rows_is_flagged():
    model = models.fit(models.read("toughness", noise(20, 0)), "linear")
    found = model.predict({"UCS": [100, 500, 100], "BTS": [9, 9, None], "E": [40] * 3})["warning"]
    assert [text.split(" is ")[0] for text in found] == ["", "ucs_mpa", "tensile_mpa"]
    with pytest.raises(InputError, match="has no modulus_gpa, which the model needs"):
        model.predict({"UCS": [100], "BTS": [9]})


def test_explanations_of_a_known_line():
    table = noise(40, 0)
    table["KIC"] = 0.1 * table["BTS"] + 0.01 * table["E"]
    found = models.explain(models.fit(models.read("toughness", table), "linear"))
    assert found.base + found.shap.sum(axis=1) == pytest.approx(table["KIC"], abs=1e-4)
    slopes = [
        np.polyfit(own, found.shap[:, n], 1)[0] for n, own in enumerate(found.values.values())
    ]
    assert slopes == pytest.approx([0, 0.1, 0.01], abs=1e-4)
    assert list(found.importance) == ["ucs_mpa", "tensile_mpa", "modulus_gpa"]
    assert np.argsort(list(found.importance.values())).tolist() == [0, 2, 1]
    grid, curves = found.ice["tensile_mpa"]
    assert np.diff(curves) / np.diff(grid) == pytest.approx(0.1, abs=1e-4)


def test_the_commands(command, tmp_path):
    assert "synthetic" in command("model", "sample").stdout
    table = "synthetic-toughness.csv"
    done = command("model", "fit", "toughness", table, "--out", "m.json", "--model", "stepwise")
    assert "left out: specimen" in done.stderr
    assert all(word in done.stdout for word in ("toughness_mpa_m05 = ", "p_value", "vif"))
    rows = list(
        csv.DictReader(command("model", "predict", "m.json", table, "--csv").stdout.splitlines())
    )
    assert [row["specimen"] for row in rows] == [f"synthetic-{n}" for n in range(1, 61)]
    errors = [float(row["prediction"]) - float(row["toughness_mpa_m05"]) for row in rows]
    assert np.std(errors) < 0.12

    arguments = (
        "model",
        "evaluate",
        "toughness",
        table,
        "--repeats",
        1,
        "--folds",
        2,
        "--out",
        "out",
    )
    board = list(csv.DictReader(command(*arguments, "--csv").stdout.splitlines()))
    assert len({(row["model"], row["inputs"]) for row in board}) == 2 * 7 + 1
    assert board[-1]["model"] == "mean"
    assert command("model", "explain", "m.json", "--out", "out").returncode == 0
    for name in ("taylor", "shap", "ice"):
        assert (tmp_path / f"out/{name}.png").stat().st_size > 10_000
    assert "overwritten" in command("model", "fit", "toughness", table, "--out", table).stderr

    (tmp_path / "log.csv").write_text("blast,B,UCS,BTS,E\na,4,100,8,30\nb,4,,,\n")
    command("blast", "import", "log.csv", "--toughness", "m.json")
    log = list(csv.DictReader(command("blast", "log", "--csv").stdout.splitlines()))
    assert float(log[0]["toughness_mpa_m05"]) == pytest.approx(0.1 + 0.2 * 240 ** (1 / 3), rel=0.1)
    assert log[1]["toughness_mpa_m05"] == ""


def test_backbreak_on_real_blasts(real_data):
    table = models.read("backbreak", real_data / "tables/backbreak.csv", group="near_group")
    assert models.fit(table).scores["r2"] >= 0.94
    covered, data = [], table.data
    for train, test in scoring.splits(data, 5, 0):  # with intervals that never saw these rows
        found = models.Model.fit(data[train], scoring.Plan(models=["blend"], repeats=1))
        ends = found.predicted(data[test].values)
        covered += list((ends["low"] <= data.y[test]) & (data.y[test] <= ends["high"]))
    assert 0.85 <= np.mean(covered) <= 0.97


def test_three_measured_blasts_of_a_new_site_beat_their_own_mean(real_data):
    data = models.read("fragmentation", real_data / "tables/fragmentation.csv").data
    rng, rows = np.random.default_rng(0), []
    for site in np.repeat(np.unique(data.groups), 50):
        fed, rest = np.split(rng.permutation(np.flatnonzero(data.groups == site)), [3])
        known = data[np.r_[np.flatnonzero(data.groups != site), fed]]
        predicted = Learner(known, Choice("site-law"), 0).predict(data[rest].values)
        rows += [
            (y, own, data.y[fed].mean()) for y, own in zip(data.y[rest], predicted, strict=True)
        ]
    truth, *ways = np.transpose(rows)
    fed_back, their_mean = (1 - np.mean((own - truth) ** 2) / truth.var() for own in ways)
    print(f"R2 {fed_back:.3f}, against {their_mean:.3f}")
    assert fed_back > their_mean
