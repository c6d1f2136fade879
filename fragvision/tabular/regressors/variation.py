"""How the chromosomes of gene expression programming, and trees, give rise to new ones."""

import numpy as np
from numba import njit

from fragvision.tabular.regressors.expressions import BINARY, FUNCTIONS, layout

INVERSION = TRANSPOSITION = GENE_RECOMBINATION = 0.1  # the chance for each chromosome
RECOMBINATION, SUBTREE_CROSSOVER = 0.3, 0.7


@njit(cache=True)
def chance(probability: float) -> bool:
    return bool(np.random.random() < probability)  # noqa: NPY002


@njit(cache=True)
def below(count: int) -> int:
    return int(np.random.randint(count))  # noqa: NPY002


@njit(cache=True)
def symbol(in_head: bool, inputs: int) -> int:
    """The tail holds only inputs, so that every function has its arguments."""
    if in_head and chance(0.55):
        return int(below(BINARY) if chance(0.55) else BINARY + below(FUNCTIONS - BINARY))
    return int(FUNCTIONS + below(inputs))


@njit(cache=True)
def _insert(gene: np.ndarray, at: int, piece: np.ndarray) -> None:
    head = len(gene) // 2
    gene[at:head] = np.concatenate((piece, gene[at:head]))[: head - at]


@njit(cache=True)
def vary_genes(own: np.ndarray, mate: np.ndarray, mutation: float, inputs: int) -> None:
    """Ferreira's operators, on a (genes, head + tail) chromosome."""
    (genes, length), flat, other = own.shape, own.reshape(-1), mate.reshape(-1)
    head = length // 2
    for i in range(len(flat)):
        if chance(mutation):
            flat[i] = symbol(i % length < head, inputs)
    if chance(INVERSION):
        gene, start = own[below(genes)], below(head - 1)
        stop = start + 2 + below(head - 1 - start)
        gene[start:stop] = gene[start:stop][::-1].copy()
    if chance(TRANSPOSITION):  # of an insertion sequence, to anywhere in a head but its root
        start = below(len(flat))
        _insert(own[below(genes)], 1 + below(head - 1), flat[start : start + 1 + below(3)].copy())
    if chance(TRANSPOSITION):  # of a sequence that starts with a function, to the root
        gene = own[below(genes)]
        for start in range(below(head), head):
            if gene[start] < FUNCTIONS:
                _insert(gene, 0, gene[start : start + 1 + below(3)].copy())
                break
    if chance(TRANSPOSITION):  # of a whole gene, to the front
        stop = (1 + below(genes)) * length
        flat[:stop] = np.roll(flat[:stop], length)
    if chance(RECOMBINATION):  # at one point
        start = below(len(flat))
        flat[start:] = other[start:]
    if chance(RECOMBINATION):  # at two
        start, stop = sorted((below(len(flat)), below(len(flat))))
        flat[start:stop] = other[start:stop]
    if chance(GENE_RECOMBINATION):
        at = below(genes)
        own[at] = mate[at]


@njit(cache=True)
def _node(tree: np.ndarray) -> int:
    expressed = np.flatnonzero(layout(tree, True) >= 0)
    return int(expressed[below(len(expressed))])


@njit(cache=True)
def vary_trees(own: np.ndarray, mate: np.ndarray, mutation: float, inputs: int) -> None:
    """Subtree crossover, and subtree and point mutation, on one of the trees in heap order."""
    tree, donor = own[below(len(own))], mate[below(len(mate))].copy()
    head = len(tree) // 2
    if not chance(SUBTREE_CROSSOVER):
        for i in range(len(donor)):
            donor[i] = symbol(i < head, inputs)
    to, source, width = _node(tree), _node(donor), 1
    while to < len(tree) and source < len(tree):
        tree[to : to + width] = donor[source : source + width]
        to, source, width = 2 * to + 1, 2 * source + 1, 2 * width
    for i in range(len(tree)):
        if chance(mutation) or (i >= head and tree[i] < FUNCTIONS):
            tree[i] = symbol(i < head, inputs)
