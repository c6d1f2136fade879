"""Disjoint sets that many threads may join at once. parent[i] == i marks a root."""

from fragvision.devices import Array
from fragvision.devices.kernels import at_most, kernel


@kernel
def root(parent: Array, i: int) -> int:
    while parent[i] != i:
        i = parent[i]
    return i


@kernel
def join(parent: Array, a: int, b: int) -> None:
    """The smaller root wins, so the outcome does not depend on the order of the joins."""
    a, b = root(parent, a), root(parent, b)
    while a != b:
        low, high = min(a, b), max(a, b)
        # If another thread gave `high` a parent meanwhile, that one must be joined as well.
        before = at_most(parent, high, low)
        a, b = low, (low if before == high else before)
