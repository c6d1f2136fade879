"""The words that kernels are written in, with their meaning on the CPU.

A kernel loops with `items`, or with `rows` and `columns`. Its steps may run in any order or all at
once, so a step changes what others change too only through the atomic operations here. For a GPU,
`cuda_kernels` compiles the same function with these names bound to their CUDA meanings.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from numba import njit

from fragvision.devices import Array

Function = TypeVar("Function", bound=Callable[..., Any])
Number: TypeAlias = Any  # kernels mix Python's numbers with NumPy's sized ones

items = rows = columns = range


def kernel(function: Function) -> Function:
    """Compile a kernel, or a function that kernels call. Neither may allocate."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
    return njit(forceinline=True, **options)(function)  # type: ignore[no-any-return]


@kernel
def add(array: Array, at: Number, value: Number) -> None:
    array[at] += value


@kernel
def at_most(array: Array, at: Number, value: Number) -> Any:
    """Gives what was there before."""
    before = array[at]
    array[at] = min(before, value)
    return before


@kernel
def at_least(array: Array, at: Number, value: Number) -> None:
    array[at] = max(array[at], value)


@kernel
def claim(array: Array, at: Number, value: Number) -> bool:
    """Store the value if the place holds 0, and tell whether it holds the value now."""
    if array[at] == 0:
        array[at] = value
    return bool(array[at] == value)
