import numpy as np
import pytest

from fragvision import models
from fragvision.tabular.tuners import TUNERS, minimise

LEAST = np.array([0.31, 0.77, 0.18, 0.6, 0.88])  # off the middle, to which some searches are drawn
BUDGET, SEEDS = 600, range(7)


def sphere(x):
    return ((x - LEAST) ** 2).sum()


def rastrigin(x):
    z = 10.24 * (x - LEAST)
    return (z**2 - 10 * np.cos(2 * np.pi * z) + 10).sum()


def rosenbrock(x):
    z = 4 * (x - LEAST) + 1
    return (100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2).sum()


@pytest.mark.parametrize("function", [sphere, rastrigin, rosenbrock])
@pytest.mark.parametrize("tuner", TUNERS)
def test_it_beats_random_search_with_the_same_budget(tuner, function):
    tried = []

    def cost(point):
        tried.append(point)
        return function(point)

    found = [minimise(tuner, cost, 5, BUDGET, seed)[1] for seed in SEEDS]
    random = [min(map(function, np.random.default_rng(seed).random((BUDGET, 5)))) for seed in SEEDS]
    assert np.median(found) < np.median(random)
    assert len(tried) <= BUDGET * len(SEEDS)
    assert 0 <= np.min(tried) <= np.max(tried) <= 1


@pytest.mark.parametrize("tuner", TUNERS)
def test_it_tunes_a_model(tuner):
    tensile = np.random.default_rng(0).uniform(2, 18, 60)
    table = models.read("toughness", {"BTS": tensile, "KIC": 2 + np.sin(tensile / 2)})
    usual, tuned = (
        models.fit(table, "svr", repeats=1, folds=2, **o)
        for o in ({}, {"tuner": tuner, "budget": 50})
    )
    assert tuned.scores["rmse"] < usual.scores["rmse"]
