"""The searches that NiaPy lacks, or has wrong, as steps in its own framework.

In NiaPy 2.7 the genetic algorithm discards what it selected and crossed, the sine-cosine step is
always zero, and the moths keep no flames.
"""

from functools import partial
from typing import Any

import numpy as np
from niapy.algorithms import Algorithm
from niapy.algorithms.basic import (
    ArtificialBeeColonyAlgorithm,
    HarrisHawksOptimization,
    ParticleSwarmAlgorithm,
)


class Search(Algorithm):  # type: ignore[misc]
    """The best points so far go on, sorted from the best. `left` falls from 1 to 0 meanwhile."""

    def propose(self, points: np.ndarray, best: np.ndarray, left: float) -> np.ndarray:
        raise NotImplementedError

    def run_iteration(
        self, task: Any, points: np.ndarray, costs: np.ndarray, best: np.ndarray, least: float
    ) -> tuple[Any, ...]:
        order = np.argsort(costs, kind="stable")
        new = self.propose(points[order], best, 1 - task.iters / task.max_iters)
        new = 0.5 - np.abs(1 - (new + 0.5) % 2)  # reflected at the sides
        new_costs = np.array([task.eval(point) for point in new])
        points, costs = np.r_[points, new], np.r_[costs, new_costs]
        kept = np.argsort(costs, kind="stable")[: len(new)]
        return points[kept], costs[kept], *self.get_best(points, costs, best, least), {}

    def spiral(self, points: np.ndarray, centres: np.ndarray, turns: np.ndarray) -> np.ndarray:
        swing = np.exp(turns) * np.cos(2 * np.pi * turns)
        return np.asarray(centres + np.abs(centres - points) * swing)


class Genetic(Search):
    """Tournaments of two, blend crossover, and mutation that narrows."""

    def propose(self, points: np.ndarray, best: np.ndarray, left: float) -> np.ndarray:
        mother, father = points[self.rng.integers(len(points), size=(2, 2, len(points))).min(0)]
        children = mother + self.rng.uniform(-0.5, 1.5, points.shape) * (father - mother)
        mutated = self.rng.random(points.shape) < 1 / max(points.shape[1], 2)
        return np.asarray(children + mutated * self.rng.normal(0, 0.2 * left, points.shape))


class AntColony(Search):
    """For continuous values: each ant samples around a good solution in the archive."""

    def propose(self, points: np.ndarray, best: np.ndarray, left: float) -> np.ndarray:
        weights = np.exp(-0.5 * (np.arange(len(points)) / (0.2 * len(points))) ** 2)
        guides = points[self.rng.choice(len(points), len(points), p=weights / weights.sum())]
        spread = np.abs(guides[:, None] - points).sum(axis=1) / (len(points) - 1)
        return np.asarray(self.rng.normal(guides, 0.85 * spread))


class SineCosine(Search):
    def propose(self, points: np.ndarray, best: np.ndarray, left: float) -> np.ndarray:
        angle, pull, kind = self.rng.random((3, *points.shape))
        wave = np.where(kind < 0.5, np.sin(2 * np.pi * angle), np.cos(2 * np.pi * angle))
        reach = np.abs(2 * pull * best - points)
        return np.asarray(points + 2 * left * wave * reach)


class Whale(Search):
    def propose(self, points: np.ndarray, best: np.ndarray, left: float) -> np.ndarray:
        step, pull, turns = self.rng.uniform(-1, 1, (3, *points.shape))
        step *= 2 * left
        prey = np.where(np.abs(step) < 1, best, self.rng.permutation(points))
        circling = prey - step * np.abs((1 + pull) * prey - points)
        spiralling = self.rng.random((len(points), 1)) < 0.5
        return np.where(spiralling, self.spiral(points, best, turns), circling)


class MothFlame(Search):
    """The flames are the best points so far, and fewer of them burn as the search goes on."""

    moths: np.ndarray | None = None

    def propose(self, points: np.ndarray, best: np.ndarray, left: float) -> np.ndarray:
        flames = points[np.minimum(np.arange(len(points)), round((len(points) - 1) * left))]
        moths = self.rng.permutation(points) if self.moths is None else self.moths
        turns = self.rng.uniform(left - 2, 1, points.shape)
        self.moths = np.clip(self.spiral(moths, flames, turns), -0.5, 0.5)
        return np.asarray(self.moths)


class Imperialist(Search):
    """Colonies move towards their empire or revolt, and the weakest empire loses one each time."""

    empire: np.ndarray | None = None

    def run_iteration(
        self, task: Any, points: np.ndarray, costs: np.ndarray, best: np.ndarray, least: float
    ) -> tuple[Any, ...]:
        if self.empire is None:
            self.empire = costs.argsort().argsort() % max(len(points) // 5, 2)
        strength = {}
        for empire in np.unique(self.empire):
            ruler, *colonies = sorted(np.flatnonzero(self.empire == empire), key=costs.__getitem__)
            for colony in colonies:
                pull, chance, anywhere = self.rng.random((3, points.shape[1]))
                moved = points[colony] + 2 * pull * (points[ruler] - points[colony])
                points[colony] = np.where(chance < 0.1, anywhere - 0.5, np.clip(moved, -0.5, 0.5))
                costs[colony] = task.eval(points[colony])
            strength[empire] = costs[ruler] + 0.1 * costs[colonies or [ruler]].mean()
        *others, weakest = sorted(strength, key=strength.__getitem__)
        if others:
            own, odds = np.flatnonzero(self.empire == weakest), np.arange(len(others), 0, -1)
            self.empire[own[costs[own].argmax()]] = self.rng.choice(others, p=odds / odds.sum())
        return points, costs, *self.get_best(points, costs, best, least), {}


def _bees(population_size: int, seed: int) -> Any:
    return ArtificialBeeColonyAlgorithm(population_size + population_size % 2, limit=20, seed=seed)


ALGORITHMS: dict[str, Any] = {
    "pso": partial(
        ParticleSwarmAlgorithm, c1=1.5, c2=1.5, w=0.6, min_velocity=-0.3, max_velocity=0.3
    ),
    "ga": Genetic,
    "abc": _bees,
    "aco": AntColony,
    "hho": HarrisHawksOptimization,
    "sca": SineCosine,
    "woa": Whale,
    "mfo": MothFlame,
    "ica": Imperialist,
}
