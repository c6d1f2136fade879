"""The designs that nothing beats, and their order by TOPSIS with given or AHP weights."""

import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from fragvision.errors import InputError

RANDOM_INDEX = {3: 0.58, 4: 0.90}  # Saaty's, by the number of criteria
CONSISTENT = 0.1


def front(costs: np.ndarray) -> np.ndarray:
    """The rows of (N, criteria) that no other equals or beats in every one."""
    left, kept = np.lexsort(costs.T[::-1]), []
    while len(left):
        kept.append(left[0])
        left = left[(costs[left] < costs[left[0]]).any(axis=1)]
    return np.array(kept, int)


def topsis(costs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's closeness to the ideal, from 0 to 1."""
    weighted = weights * costs / np.maximum(np.linalg.norm(costs, axis=0), 1e-300)
    best, worst = (
        np.linalg.norm(weighted - end(axis=0), axis=1) for end in (weighted.min, weighted.max)
    )
    return np.asarray(
        np.divide(worst, best + worst, out=np.ones(len(costs)), where=best + worst > 0)
    )


def _pairs(text: str, criteria: Sequence[str], example: str) -> list[tuple[list[str], float]]:
    pairs = []
    for part in re.split("[,;]", text.lower().replace(" ", "")):
        names, _, value = part.partition("=")
        try:
            pairs.append((own := re.split("[/:]", names), number := float(Fraction(value))))
            if set(own) - set(criteria) or number < 0 or len(own) != example.count("/", 0, 12) + 1:
                raise ValueError
        except (ValueError, ZeroDivisionError):
            raise InputError(
                f"{part!r} is not like {example}, with {', '.join(criteria)}"
            ) from None
    return pairs


def given_weights(text: str, criteria: Sequence[str]) -> dict[str, float]:
    weights = {names[0]: value for names, value in _pairs(text, criteria, "cost=2") if value}
    if not weights:
        raise InputError("give at least one weight above 0")
    return {name: value / sum(weights.values()) for name, value in weights.items()}


def ahp_weights(text: str, criteria: Sequence[str]) -> dict[str, float]:
    """The principal eigenvector of how many times more each criterion matters than each other."""
    pairs = _pairs(text, criteria, "cost/p80=3")
    names = [name for name in criteria if any(name in own for own, _ in pairs)]
    matrix = np.where(np.eye(len(names)), 1, np.nan)
    for (one, other), value in pairs:
        if one == other or not 1 / 9.01 <= value <= 9:
            raise InputError(f"{one}/{other}: compare two criteria, from 1/9 to 9")
        row, column = names.index(one), names.index(other)
        matrix[row, column], matrix[column, row] = value, 1 / value
    for row, column in np.argwhere(np.isnan(matrix))[:1]:
        raise InputError(f"compare {names[row]}/{names[column]} as well")
    values, vectors = np.linalg.eig(matrix)
    ratio = (values.real.max() - len(names)) / (len(names) - 1) / RANDOM_INDEX.get(len(names), 1)
    if ratio > CONSISTENT:
        raise InputError(f"the comparisons contradict each other: consistency ratio {ratio:.2f}")
    weights = vectors[:, values.real.argmax()].real
    return dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
