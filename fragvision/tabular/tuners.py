"""Population searches for the least of a function on the unit cube, all run by NiaPy."""

from collections.abc import Callable

import numpy as np

TUNERS = {
    "pso": "particle swarm",
    "ga": "genetic algorithm",
    "abc": "artificial bee colony",
    "aco": "ant colony",
    "hho": "Harris hawks",
    "sca": "sine-cosine",
    "woa": "whale",
    "mfo": "moth-flame",
    "ica": "imperialist competition",
}


def minimise(
    tuner: str, cost: Callable[[np.ndarray], float], dimensions: int, budget: int, seed: int
) -> tuple[np.ndarray, float]:
    """The best point of `budget` tries, and its cost."""
    from niapy.problems import Problem
    from niapy.task import Task

    from fragvision.tabular.swarms import ALGORITHMS

    tried: list[tuple[float, np.ndarray]] = []

    class Cube(Problem):  # type: ignore[misc]
        def _evaluate(self, point: np.ndarray) -> float:
            tried.append((cost(point := np.clip(point + 0.5, 0, 1)), point))
            return min(tried[-1][0], 1e300)

    size = int(np.clip(np.sqrt(budget), 6, 30))
    # Several of the searches are drawn to the origin, so that is put in the middle.
    algorithm = ALGORITHMS[tuner](population_size=size, seed=seed)
    task = Task(Cube(dimensions, -0.5, 0.5), max_evals=budget, max_iters=-(-budget // size))
    with np.errstate(all="ignore"):
        algorithm.run(task)
    if algorithm.exception:  # which NiaPy keeps to itself outside the main thread
        raise algorithm.exception
    best, point = min(tried, key=lambda own: own[0])
    return point, best
