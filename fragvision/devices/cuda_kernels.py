"""Compile the CPU's kernels for CUDA, by giving the words of `kernels` their CUDA meanings."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from numba import cuda
from numba.extending import is_jitted

from fragvision.devices import Array, kernels


def items(count: int) -> range:
    first = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    return range(first, count, cuda.gridDim.x * cuda.blockDim.x)


def rows(count: int) -> range:
    first = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    return range(first, count, cuda.gridDim.y * cuda.blockDim.y)


def add(array: Array, at: int, value: int) -> None:
    cuda.atomic.add(array, at, value)


def at_most(array: Array, at: int, value: float) -> Any:
    return cuda.atomic.min(array, at, value)


def at_least(array: Array, at: int, value: float) -> None:
    cuda.atomic.max(array, at, value)


def claim(array: Array, at: int, value: int) -> Any:
    before = cuda.atomic.cas(array, at, 0, value)
    return (before == 0) | (before == value)


WORDS: dict[str, Callable[..., Any]] = {
    "items": items,
    "columns": items,
    "rows": rows,
    "add": add,
    "at_most": at_most,
    "at_least": at_least,
    "claim": claim,
}


def translate(kernel: Any) -> FunctionType:
    """The kernel's own code, calling CUDA's version of each word and function that it uses."""
    function = kernel.py_func
    scope = dict(function.__globals__)
    for name in set(function.__code__.co_names) & set(scope):
        if name in WORDS and scope[name] is getattr(kernels, name):
            scope[name] = _device_function(WORDS[name])
        elif is_jitted(scope[name]):
            scope[name] = _device_function(scope[name])
    translated = FunctionType(function.__code__, scope)
    translated.__qualname__ += "_cuda"  # Numba names its cache files after this
    return translated


@cache
def _device_function(function: Any) -> Any:
    return cuda.jit(device=True)(translate(function) if is_jitted(function) else function)


@cache
def compiled(kernel: Any) -> Any:
    return cuda.jit(cache=True)(translate(kernel))
