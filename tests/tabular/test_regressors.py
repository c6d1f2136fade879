"""One contract for every model, and what is particular to those that we wrote."""

import json

import numpy as np
import pytest
from scipy import stats

from fragvision import InputError, models
from fragvision.tabular.learner import Choice, Learner
from fragvision.tabular.regressors.evolution import GeneExpression, TreeProgramming
from fragvision.tabular.regressors.linear import Linear, Stepwise
from fragvision.tabular.regressors.mars import Mars
from fragvision.tabular.regressors.table import REGRESSORS

NAMES = sorted(set(REGRESSORS) - {"mean"})
MATHS = {
    "exp": np.exp,
    "cbrt": np.cbrt,
    "ln": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "atan": np.arctan,
}


def rock(count, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform([30, 2, 10], [220, 18, 80], (count, 3))
    table = dict(zip(["ucs_mpa", "tensile_mpa", "modulus_gpa"], x.T, strict=True))
    return table | {
        "toughness_mpa_m05": 0.05 * x[:, 1] ** 0.8 * x[:, 2] ** 0.4 * rng.lognormal(0, 0.03, count)
    }


def bursts(count, seed):
    rng = np.random.default_rng(seed)
    level = np.arange(count) % 4
    events, energy, volume = level + rng.normal(0, 0.25, (3, count))
    return {"N": 3 * 2**events, "log E": 3 + energy, "log V": 3 + volume / 3, "level": level}


def r2(truth, predicted):
    return 1 - np.mean((truth - predicted) ** 2) / truth.var()


@pytest.mark.parametrize("name", NAMES)
def test_it_learns_repeats_itself_and_survives_its_file(name, tmp_path):
    table, fresh = models.read("toughness", rock(90, 0)), rock(200, 1)
    model = models.fit(table, name, folds=2, repeats=1)
    predicted = model.predict(fresh)["prediction"]
    assert r2(fresh["toughness_mpa_m05"], predicted) > 0.75
    models.save(model, tmp_path / "model.json")
    loaded = models.load(tmp_path / "model.json", pytest.fail)
    assert loaded.predict(fresh)["prediction"] == pytest.approx(predicted, rel=1e-6)
    one = {heading: own[7:8] for heading, own in fresh.items()}
    assert model.predict(one)["prediction"] == pytest.approx(predicted[7], rel=1e-5)
    if model.equation:
        written = eval(model.equation.split("=")[1].replace("^", "**"), MATHS | fresh)
        assert np.maximum(written, 0) == pytest.approx(predicted, abs=1e-3)


@pytest.mark.parametrize("name", [*NAMES, "logistic", "isomap-fcm-knn"])
def test_it_gives_each_level_a_chance(name):
    data, fresh = (models.read("rockburst", bursts(60, seed)).data for seed in (0, 1))
    chances = Learner(data, Choice(name), 0).predict(fresh.values)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.min() >= 0
    assert (chances.argmax(axis=1) == fresh.y).mean() > 0.75


@pytest.mark.parametrize("name", NAMES)
def test_it_takes_both_ends_of_its_settings_and_awkward_tables(name):
    table = {"B": [3, 3, 4, 4, 5, 5, 3, 4, 5], "S": [6] * 9, "T": [2, 2, 3, None, 4, 4, 2, 3, 3]}
    table |= {"domain": list("aabbAAbbc"), "backbreak": [0, 1, 2, 2.5, 4, 4, 1, 2, 3]}
    data, space = models.read("backbreak", table).data, REGRESSORS[name].space
    for share in (0, 1):
        params = {key: own.at(share) for key, own in space.items()}
        assert all(space[key].holds(value) for key, value in params.items())
        predicted = Learner(data, Choice(name, params), 0).predict(data.values)
        assert ((predicted >= 0) & (predicted < 9)).all()


@pytest.mark.parametrize("kind", [GeneExpression, TreeProgramming])
@pytest.mark.parametrize(
    "law",
    ["0.1 + 0.2 * cbrt(t * e)", "3 * t**2 / u", "u / e + 0.05 * t**2", "9 + ln(e) * cos(t)"],
)
def test_a_known_equation_is_recovered_from_noise(kind, law):
    rng = np.random.default_rng(5)
    x = rng.uniform([30, 2, 10], [220, 18, 80], (560, 3))
    y = eval(law, MATHS | dict(zip("ute", x.T, strict=True)))
    noisy = y[:60] + rng.normal(0, 0.05 * y.std(), 60)
    found, line = (r2(y[60:], own.fit(x[:60], noisy).predict(x[60:])) for own in (kind(), Linear()))
    assert found > 0.995
    assert 1 - found < (1 - line) / 5


def test_stepwise_keeps_what_matters_and_tests_it():
    rng = np.random.default_rng(0)
    a, b, idle = rng.normal(size=(3, 80))
    x = np.c_[a, 0.8 * a + 0.6 * b, idle]
    found = Stepwise(0.01).fit(x, x @ [2, -1, 0] + rng.normal(0, 0.3, 80))
    assert found.kept == [0, 1]
    assert found.inflation == pytest.approx(1 / (1 - np.corrcoef(x.T)[0, 1] ** 2))
    weak = 0.3 * a + rng.normal(size=80)
    assert Stepwise(0.5).fit(x[:, :1], weak).p_values == pytest.approx(
        stats.linregress(a, weak).pvalue
    )


@pytest.mark.parametrize("seed", range(20))
def test_mars_stays_bounded_on_nearly_collinear_inputs(seed):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(300, 1)) + rng.normal(0, 0.05, (300, 5))).round(1)
    y = np.tanh(x[:, 0]) + rng.normal(0, 0.2, 300)
    assert np.abs(Mars().fit(x[:30].repeat(2, 0), y[:30].repeat(2)).predict(x)).max() < 8


def test_mars_finds_a_hinge_and_an_interaction():
    x = np.random.default_rng(0).uniform(-1, 1, (600, 4))
    y = np.maximum(x[:, 0] - 0.2, 0) * 3 + x[:, 1] * x[:, 2]
    found = Mars().fit(x[:300], y[:300])
    assert r2(y[300:], found.predict(x[300:])) > 0.98
    assert {n for term in found.terms for n, _, _ in term} == {0, 1, 2}


@pytest.mark.parametrize(
    "change",
    [
        {"model": "os.system"},
        {"model": "catboost", "params": {"train_dir": "/tmp/x"}},
        {"model": "catboost", "params": {"n_estimators": 10**9}},
        {"frozen": [[[99] * 15], 0, [1]]},
        {"frozen": [[[0] * 15], 0, [1]]},
        {"format_version": 2},
        {"values": {}},
    ],
)
def test_a_file_can_name_only_our_models_and_their_settings(tmp_path, change):
    path = tmp_path / "model.json"
    models.save(models.fit(models.read("toughness", rock(20, 0)), "gep", folds=2, repeats=1), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match="not a model from fragvision"):
        models.load(path)
