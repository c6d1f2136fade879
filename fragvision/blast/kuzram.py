"""Kuz-Ram (Cunningham 1987 and 2005) and KCO (Ouchterlony 2005, doi:10.1179/037178405X44539)."""

from typing import Any

import numpy as np

FRIABLE, JOINTED, MASSIVE = 1, 2, 3
N_RANGE = 0.7, 2.0  # beyond this the formula for n, which can go negative, is not believed


def x50_mm(rock_factor: Any, powder_factor_kg_m3: Any, charge_kg: Any, strength: Any) -> Any:
    """`strength` is by weight, with ANFO at 100. Only 19/30 gives Ouchterlony's worked example."""
    blast = powder_factor_kg_m3**-0.8 * charge_kg ** (1 / 6) * (115 / strength) ** (19 / 30)
    return 10 * rock_factor * blast


def _pattern(burden_m: Any, spacing_m: Any, deviation_m: Any) -> Any:
    return np.sqrt((1 + spacing_m / burden_m) / 2) * (1 - deviation_m / burden_m)


def uniformity_1987(
    *,
    burden_m: Any,
    spacing_m: Any,
    diameter_mm: Any,
    deviation_m: Any,
    charge_m: Any,
    height_m: Any,
    staggered: Any = 0,
) -> Any:
    """For one column of charge, which makes the term for its two parts 1.1^0.1."""
    hole = (2.2 - 14 * burden_m / diameter_mm) * 1.1**0.1 * charge_m / height_m
    return hole * _pattern(burden_m, spacing_m, deviation_m) * (1 + 0.1 * staggered)


def timing_factor(scatter_ratio: Any) -> Any:
    """Cunningham's ns, from six times the delays' standard deviation over the delay."""
    return 0.206 + np.maximum(1 - scatter_ratio / 4, 0) ** 0.8


def uniformity_2005(
    *,
    burden_m: Any,
    spacing_m: Any,
    diameter_mm: Any,
    deviation_m: Any,
    charge_m: Any,
    height_m: Any,
    rock_factor: Any,
    scatter_ratio: Any,
) -> Any:
    hole = np.sqrt(np.maximum(2 - 30 * burden_m / diameter_mm, 0)) * (charge_m / height_m) ** 0.3
    rock = (rock_factor / 6) ** 0.3
    return timing_factor(scatter_ratio) * hole * _pattern(burden_m, spacing_m, deviation_m) * rock


def jointing(condition: Any, spacing_m: Any, orientation: Any, pattern_m2: Any) -> Any:
    """The rock mass description of jointed rock: JCF x JPS + JPA."""
    steps = [
        spacing_m < 0.1,
        spacing_m <= 0.3,
        spacing_m <= 0.95 * np.sqrt(pattern_m2),
        spacing_m > 0,
    ]
    return condition * np.select(steps, [10, 20, 50, 80], np.nan) + orientation


def rock_factor(description: Any, density_t_m3: Any, modulus_gpa: Any, ucs_mpa: Any) -> Any:
    hardness = np.where(modulus_gpa < 50, modulus_gpa / 3, ucs_mpa / 5 + 0 * modulus_gpa)
    return 0.06 * (description + 25 * density_t_m3 - 50 + hardness)


def kco_b(x50: Any, xmax: Any, n: Any) -> Any:
    return 2 * np.log(2) * np.log(xmax / x50) * n


def rosin_rammler_size(passing_pct: Any, x50: Any, n: Any) -> Any:
    return x50 * (np.log1p(-passing_pct / 100) / -np.log(2)) ** (1 / n)


def swebrec_size(passing_pct: Any, x50: Any, xmax: Any, b: Any) -> Any:
    return xmax * (x50 / xmax) ** ((100 / passing_pct - 1) ** (1 / b))
