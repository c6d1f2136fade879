"""Holmberg-Persson near-field vibration, and how far out it cracks the rock."""

from typing import Any

import numpy as np
from scipy.special import hyp2f1

K, ALPHA, BETA = 700.0, 0.7, 1.5  # as quoted for Swedish hard rock
TENSILE_MPA, MODULUS_GPA, DENSITY_T_M3 = 10.0, 50.0, 2.25  # which give a P-wave of 4,714 m/s
REACH_M, HALVINGS = (1e-3, 1e3), 32


def ppv_mm_s(
    charge_kg_m: Any,
    length_m: Any,
    distance_m: Any,
    k: Any = K,
    alpha: Any = ALPHA,
    beta: Any = BETA,
) -> Any:
    """Level with the middle of the charge, where it is greatest. The integral is in closed form."""
    power = beta / (2 * alpha)
    shape = hyp2f1(0.5, power, 1.5, -((length_m / (2 * distance_m)) ** 2))
    return k * (charge_kg_m * length_m * distance_m ** (-2 * power) * shape) ** alpha


def cracking_ppv_mm_s(tensile_mpa: Any, p_wave_m_s: Any, modulus_gpa: Any) -> Any:
    return tensile_mpa * p_wave_m_s / modulus_gpa


def cracked_m(charge_kg_m: Any, length_m: Any, limit_mm_s: Any, *site: Any) -> Any:
    """The distance at which the vibration has fallen to the limit. It knows no joints or gas."""
    near, far = np.log(REACH_M)
    for _ in range(HALVINGS):
        middle = (near + far) / 2
        excess = ppv_mm_s(charge_kg_m, length_m, np.exp(middle), *site) - limit_mm_s
        near, far = np.where(excess > 0, middle, near), np.where(excess > 0, far, middle)
    return np.where(np.isnan(excess), np.nan, np.exp(near))
