"""Equations as rows of symbols: to evaluate, to score and to write out.

A gene is a row in which each function's arguments lie later. In Karva order they follow level by
level; in heap order those of symbol i are 2i + 1 and 2i + 2. An equation is a constant and its
genes, each times a coefficient that least squares gives, so that no constant has to be evolved.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

FORMS = (
    *("({} + {})", "({} - {})", "({} * {})", "({} / {})"),
    *("exp({})", "({})^2", "cbrt({})", "ln({})", "sin({})", "cos({})", "atan({})"),
)
BINARY, FUNCTIONS = 4, len(FORMS)  # symbols from FUNCTIONS on are the inputs
WILD = 4.0  # a term that swings this many times wider between the rows than on them has a pole


@njit(cache=True)
def layout(gene: np.ndarray, heap: bool) -> np.ndarray:
    """Where each symbol's first argument is: 0 for an input, and -1 where it is not expressed."""
    first, free = np.full(len(gene), -1), 1
    first[0] = 0
    for i in range(len(gene)):
        if first[i] == 0 and gene[i] < FUNCTIONS:
            first[i], arity = 2 * i + 1 if heap else free, 2 if gene[i] < BINARY else 1
            first[first[i] : first[i] + arity] = 0
            free += arity
    return first


@njit(cache=True, error_model="numpy")
def express(gene: np.ndarray, heap: bool, inputs: np.ndarray, work: np.ndarray) -> int:
    """Leaves the gene's value for (inputs, rows) in work[0]. Gives how complex the gene is."""
    first, size = layout(gene, heap), 0
    for i in range(len(gene) - 1, -1, -1):
        symbol, out = gene[i], work[i]
        if first[i] == 0:
            out[:], size = inputs[symbol - FUNCTIONS], size + 1
        elif first[i] > 0:
            a, b, size = work[first[i]], work[min(first[i] + 1, len(gene) - 1)], size + 1
            for n in range(len(out)):
                out[n] = _applied(symbol, a[n], b[n])
    return size


@njit(cache=True, error_model="numpy", inline="always")
def _applied(symbol: int, a: float, b: float) -> float:
    if symbol < BINARY:
        return a + b if symbol == 0 else a - b if symbol == 1 else a * b if symbol == 2 else a / b
    if symbol < 8:
        return (
            np.exp(a)
            if symbol == 4
            else a * a
            if symbol == 5
            else np.cbrt(a)
            if symbol == 6
            else np.log(a)
        )  # type: ignore[no-any-return]
    return np.sin(a) if symbol == 8 else np.cos(a) if symbol == 9 else np.arctan(a)  # type: ignore[no-any-return]


@njit(cache=True, error_model="numpy")
def term(
    gene: np.ndarray, heap: bool, inputs: np.ndarray, work: np.ndarray, out: np.ndarray
) -> int:
    """The gene on the rows, centred and of unit length, in `out`; 0 if it is flat or wild.

    `inputs` goes on past the rows with points between and a little beyond them.
    """
    size, rows = express(gene, heap, inputs, work), len(out)
    mean = work[0, :rows].mean()
    out[:] = work[0, :rows] - mean
    reach, length = np.abs(out).max(), np.sqrt((out * out).sum())
    tame = 1e-6 * abs(mean) < reach < 1e100 and reach > 1e-100
    for value in work[0, rows:]:
        tame = tame and abs(value - mean) < WILD * reach
    if not tame or not np.isfinite(length):
        return 0
    out /= length
    return int(size)


@njit(cache=True, error_model="numpy", fastmath={"reassoc"})
def misfit(
    terms: np.ndarray, sizes: np.ndarray, y: np.ndarray, price: float, used: np.ndarray
) -> float:
    """The RMSE of the centred target, times e^price for each symbol. Marks the terms that pay."""
    basis, total, used[:] = terms.copy(), 0, False
    left = float(np.sum(y * y))
    floor = 1e-12 * left
    for _ in range(len(terms)):
        best, best_gain, best_left = -1, 0.0, left
        for g in range(len(terms)):
            if sizes[g] and not used[g]:
                power = along = 0.0
                for n in range(len(y)):
                    power, along = power + basis[g, n] ** 2, along + basis[g, n] * y[n]
                after = max(left - along**2 / power, floor) if power > 1e-4 else left
                gain = 0.5 * np.log(left / after) - price * (sizes[g] + 1)
                if gain > best_gain:
                    best, best_gain, best_left = g, gain, after
        if best < 0:
            break
        used[best], left, total = True, best_left, total + sizes[best] + 1
        for g in range(len(terms)):
            if sizes[g] and not used[g]:
                power = along = 0.0
                for n in range(len(y)):
                    power, along = power + basis[best, n] ** 2, along + basis[best, n] * basis[g, n]
                for n in range(len(y)):
                    basis[g, n] -= along / power * basis[best, n]
    return float(np.sqrt(left / len(y)) * np.exp(price * total))


def spelt(gene: np.ndarray, heap: bool, names: Sequence[str]) -> str:
    first = layout(gene, heap)

    def text(i: int) -> str:
        if not first[i]:
            return names[int(gene[i]) - FUNCTIONS]
        form = FORMS[gene[i]]
        parts = [text(first[i] + n) for n in range(form.count("{}"))]
        if gene[i] >= BINARY and first[first[i]] and gene[first[i]] < BINARY:
            parts = [parts[0][1:-1]]
        return str(form.format(*parts))

    return text(0)
