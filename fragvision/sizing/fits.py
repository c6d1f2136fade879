"""The usual size distributions, fitted to a passing curve by least squares."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fragvision.errors import InputError


def rosin_rammler(size_mm: np.ndarray, x50_mm: Any, n: Any) -> np.ndarray:
    return np.asarray(-100 * np.expm1(-math.log(2) * (size_mm / x50_mm) ** n))


def swebrec(size_mm: np.ndarray, x50_mm: Any, xmax_mm: Any, b: Any) -> np.ndarray:
    """Ouchterlony 2005, doi:10.1179/037178405X44539."""
    distance = np.maximum(np.log(xmax_mm / size_mm), 0) / np.log(xmax_mm / x50_mm)
    return np.asarray(100 / (1 + distance**b))


def gates_gaudin_schuhmann(size_mm: np.ndarray, k_mm: float, m: float) -> np.ndarray:
    return np.asarray(100 * np.minimum(size_mm / k_mm, 1) ** m)


# The formula, its parameters from positive numbers, and where those start. The first is a size.
_Model = tuple[Callable[..., np.ndarray], Callable[..., dict[str, float]], list[list[float]]]
MODELS: dict[str, _Model] = {
    "rosin_rammler": (rosin_rammler, lambda x, n: {"x50_mm": x, "n": n}, [[1, 1.2]]),
    "swebrec": (
        swebrec,
        lambda x, span, b: {"x50_mm": x, "xmax_mm": x * np.exp(span), "b": b},
        [[1, 0.7, 1.5], [1, 1.5, 2.5], [1, 4, 5]],
    ),
    "gates_gaudin_schuhmann": (gates_gaudin_schuhmann, lambda k, m: {"k_mm": k, "m": m}, [[2, 1]]),
}
FIT_NAMES = {
    "rosin_rammler": "Rosin-Rammler",
    "swebrec": "Swebrec",
    "gates_gaudin_schuhmann": "Gates-Gaudin-Schuhmann",
}


@dataclass(frozen=True)
class Fit:
    name: str
    parameters: dict[str, float]
    rmse_pct: float  # in percentage points

    def passing(self, size_mm: ArrayLike) -> np.ndarray:
        return MODELS[self.name][0](np.asarray(size_mm, float), **self.parameters)


def fit_distribution(
    name: str, size_mm: ArrayLike, passing_pct: ArrayLike, *, largest_mm: float = math.inf
) -> Fit:
    """Swebrec's xmax is held to `largest_mm`. Left free, a long upper tail takes it to infinity."""
    from scipy.optimize import least_squares

    if name not in MODELS:
        raise InputError(f"no distribution {name!r}; choose from {', '.join(MODELS)}")
    sizes, passing = np.asarray(size_mm, float), np.asarray(passing_pct, float)
    if sizes.shape != passing.shape or sizes.size < 3 or not (sizes * (passing + 1) > 0).all():
        raise InputError("a fit needs three or more positive sizes, each with its passing")
    formula, named, starts = MODELS[name]
    median_mm = np.exp(np.interp(50, np.sort(passing), np.log(np.sort(sizes))))

    def parameters(logs: np.ndarray) -> dict[str, float]:
        size, *shape = np.exp(np.clip(logs, -12, [12, 3, 5][: len(logs)]))
        found = {key: float(value) for key, value in named(size * median_mm, *shape).items()}
        if "xmax_mm" in found:
            found["xmax_mm"] = min(found["xmax_mm"], max(largest_mm, 1.01 * found["x50_mm"]))
        return found

    def misfit(logs: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.asarray(formula(sizes, **parameters(logs)) - passing)

    best = min((least_squares(misfit, np.log(start)) for start in starts), key=lambda r: r.cost)
    return Fit(name, parameters(best.x), math.sqrt(2 * best.cost / sizes.size))
