"""Gene expression programming and genetic programming, which find an equation."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self

import numpy as np
from numba import config, njit

from fragvision.tabular.regressors.expressions import FUNCTIONS, express, misfit, spelt, term
from fragvision.tabular.regressors.linear import Linear, written
from fragvision.tabular.regressors.variation import below, symbol, vary_genes, vary_trees

GENES, LENGTH = 4, 15  # a head of 7 and its tail; or a tree of four levels
SAMPLED, PROBES = 150, 40  # rows that the search sees, and points on which it looks for poles
TOURNAMENT = 3


@njit(cache=True, nogil=True)
def _evolve(
    inputs: np.ndarray,
    y: np.ndarray,
    heap: bool,
    count: int,
    generations: int,
    mutation: float,
    price: float,
    seed: int,
) -> tuple[float, np.ndarray]:
    """The best chromosome's fitness, and those of its genes that it uses."""
    np.random.seed(seed)  # noqa: NPY002
    work, used = np.empty((LENGTH, inputs.shape[1])), np.zeros(GENES, np.bool_)
    # Two generations, of which each is bred from the other in turn.
    genomes, fitness = np.empty((2, count, GENES, LENGTH), np.int64), np.empty((2, count))
    terms, sizes = np.zeros((2, count, GENES, len(y))), np.zeros((2, count, GENES), np.int64)
    for generation in range(generations):
        new, old = generation % 2, 1 - generation % 2
        for n in range(count):
            own, parents = genomes[new, n], np.zeros(2, np.int64)
            if generation == 0:
                for g, i in np.ndindex(GENES, LENGTH):
                    own[g, i] = symbol(i < LENGTH // 2, len(inputs))
            else:
                for p in range(2):
                    parents[p] = below(count) if n else fitness[old].argmin()
                    for _ in range(TOURNAMENT - 1):
                        rival = below(count)
                        parents[p] = (
                            rival if fitness[old, rival] < fitness[old, parents[p]] else parents[p]
                        )
                own[:] = genomes[old, parents[0]]
                if n and heap:
                    vary_trees(own, genomes[old, parents[1]], mutation, len(inputs))
                elif n:
                    vary_genes(own, genomes[old, parents[1]], mutation, len(inputs))
            for g in range(GENES):
                if generation and (own[g] == genomes[old, parents[0], g]).all():
                    terms[new, n, g], sizes[new, n, g] = (
                        terms[old, parents[0], g],
                        sizes[old, parents[0], g],
                    )
                else:
                    sizes[new, n, g] = term(own[g], heap, inputs, work, terms[new, n, g])
            fitness[new, n] = misfit(terms[new, n], sizes[new, n], y, price, used)
    best = fitness[new].argmin()
    return misfit(terms[new, best], sizes[new, best], y, price, used), genomes[new, best][used]


class GeneExpression:
    heap, chromosomes, generations, runs = False, 30, 400, 4

    def __init__(
        self, mutation: float = 0.044, parsimony: float = 1.0, random_state: int = 0
    ) -> None:
        self.mutation, self.parsimony, self.seed = mutation, parsimony, random_state

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        rng = np.random.default_rng(self.seed)
        extremes = np.unique(np.r_[x.argmin(axis=0), x.argmax(axis=0)])
        some = np.union1d(rng.permutation(len(y))[:SAMPLED], extremes)
        low, high = x.min(axis=0), x.max(axis=0)
        low, high = np.where(low > 0, 0.9 * low, low), np.where(high > 0, 1.1 * high, high)
        between = np.linspace(low, high, PROBES)
        inputs = np.ascontiguousarray(np.r_[x[some], rng.permuted(between, axis=0)].T)
        # Each symbol must earn its place, much as by the Bayesian information criterion.
        price = self.parsimony * np.log(len(y)) / (2 * len(y))
        settings = self.heap, self.chromosomes, self.generations, self.mutation, price
        seeds, centred = rng.integers(2**31, size=self.runs), y[some] - y[some].mean()
        with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as threads:
            found = threads.map(partial(_evolve, inputs, centred, *settings), seeds)
        self._genes = min(found, key=lambda own: own[0])[1]
        terms = self._terms(x)
        sound = np.isfinite(terms).all(axis=0)
        self._genes, self._constant, self._factors = self._genes[sound], y.mean(), np.empty(0)
        if len(self._genes):
            line = Linear().fit(terms[:, sound], y)
            self._constant, self._factors = line.intercept_, line.coef_
        return self

    def _terms(self, x: np.ndarray) -> np.ndarray:
        inputs, work = np.ascontiguousarray(x.T), np.empty((LENGTH, len(x)))
        terms = np.empty((len(x), len(self._genes)))
        for g, gene in enumerate(self._genes):
            express(gene, self.heap, inputs, work)
            terms[:, g] = work[0]
        return terms

    def predict(self, x: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.asarray(self._constant + self._terms(x) @ self._factors)

    def equation(self, names: Sequence[str]) -> str:
        texts = (spelt(gene, self.heap, names) for gene in self._genes)
        return written(self._constant, zip(self._factors, texts, strict=True))

    def frozen(self) -> list[Any]:
        return [self._genes.tolist(), float(self._constant), self._factors.tolist()]

    def thaw(self, frozen: list[Any], inputs: int) -> None:
        """The compiled code trusts its genes, so those from a file are checked here."""
        genes = np.array(frozen[0], np.int64).reshape(-1, LENGTH)
        least = np.where(np.arange(LENGTH) < LENGTH // 2, 0, FUNCTIONS)
        if ((genes < least) | (genes >= FUNCTIONS + inputs)).any():
            raise ValueError("its equation is not a valid one")
        self._genes, self._constant, self._factors = (
            genes,
            float(frozen[1]),
            np.array(frozen[2], float),
        )


class TreeProgramming(GeneExpression):
    heap, chromosomes, generations, runs = True, 200, 100, 2
