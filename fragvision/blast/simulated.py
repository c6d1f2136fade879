"""An invented mine, on which the loop from photos to the next design can be tried.

Its laws resemble Kuz-Ram and Holmberg-Persson, but are not the ones that the models assume.
"""

from datetime import date, timedelta

import numpy as np

from fragvision.tabular.sheets import Values

DOMAINS = {"oxide": 4.5, "fresh": 9.0}  # with their rock factors, which drift
HEIGHT_M, SUBDRILL_M, DIAMETER_MM, FULL_KG_M = 12.0, 1.0, 140.0, 17.0


def designs(count: int, seed: int) -> tuple[Values, np.ndarray]:
    """A log's columns, and each blast's true rock factor, which no log holds."""
    rng = np.random.default_rng(seed)
    burden = rng.uniform(3.4, 4.8, count).round(1)
    stemming = (burden * rng.uniform(0.85, 1.1, count)).round(1)
    charged_m = HEIGHT_M + SUBDRILL_M - stemming
    which = rng.integers(len(DOMAINS), size=count)
    drift = rng.normal(0, 0.05, (len(DOMAINS), count)).cumsum(axis=1)[which, np.arange(count)]
    rock = np.array(list(DOMAINS.values()))[which] * np.exp(drift + rng.normal(0, 0.1, count))
    return {
        "blast": np.array([f"SIM-{n + 1:03}" for n in range(count)], object),
        "date": np.array([str(date(2026, 1, 5) + timedelta(3 * n)) for n in range(count)], object),
        "domain": np.array(list(DOMAINS), object)[which],
        "burden_m": burden,
        "spacing_m": (burden * rng.uniform(1.1, 1.4, count)).round(1),
        "stemming_m": stemming,
        "charge_kg": (charged_m * FULL_KG_M * rng.uniform(0.65, 1, count)).round(),
        "bench_height_m": np.full(count, HEIGHT_M),
        "subdrill_m": np.full(count, SUBDRILL_M),
        "hole_diameter_mm": np.full(count, DIAMETER_MM),
    }, rock


def outcome(
    design: Values, rock: np.ndarray, seed: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """P50 in mm, and backbreak in m. Without a seed, they are free of noise."""
    burden, stemming, charge = (design[name] for name in ("burden_m", "stemming_m", "charge_kg"))
    powder_factor = charge / (burden * design["spacing_m"] * HEIGHT_M)
    p50_mm = 13 * rock * powder_factor**-0.7 * charge**0.15
    per_metre = charge / (HEIGHT_M + SUBDRILL_M - stemming) / FULL_KG_M
    backbreak_m = (
        3 * per_metre**0.7 * (burden / 4) ** 1.3 * (stemming / 4) ** 0.5 * (6 / rock) ** 0.8
    )
    noise = np.random.default_rng(seed).normal(0, 0.05 * (seed is not None), (2, len(rock)))
    return p50_mm * np.exp(noise[0]), backbreak_m * np.exp(noise[1])
