"""What follows from the parts of a design that a site writes down."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fragvision.blast import kuzram, vibration
from fragvision.errors import InputError
from fragvision.sizing.fits import rosin_rammler, swebrec
from fragvision.tabular.sheets import Values
from fragvision.tabular.tasks import THEORY

ANFO_STRENGTH, USUAL_DEVIATION_M = 100.0, 0.2
USUAL_N = 1.25  # where the hole's diameter is unknown


def getter(values: Values) -> Callable[..., np.ndarray]:
    """Gives a column of numbers, with this value or else NaN wherever it is empty or absent."""
    count = len(next(iter(values.values())))

    def get(name: str, usual: Any = np.nan) -> np.ndarray:
        own = values.get(name, np.full(count, np.nan))
        return np.where(np.isnan(own), usual, own)

    return get


def capacity_kg_m(diameter_mm: Any, explosive_t_m3: Any) -> Any:
    return np.pi / 4 * diameter_mm**2 * explosive_t_m3 / 1000


def complete(given: Values) -> Values:
    """Nothing that was given is changed. The theory is Holmberg and Persson's backbreak."""
    values = dict(given)
    get = getter(values)

    def fill(name: str, *ways: np.ndarray) -> np.ndarray:
        for way in ways:
            values[name] = get(name, np.where(way > 0, way, np.nan))
        return values[name]

    ratio = fill("spacing_ratio", get("spacing_m") / get("burden_m"), 1 / get("burden_ratio"))
    burden = fill("burden_m", get("spacing_m") / ratio)
    spacing = fill("spacing_m", burden * ratio)
    # Sites measure a hole's angle from the vertical or from the horizontal.
    upright = np.cos(
        np.radians(np.minimum(get("inclination_deg", 0), 90 - get("inclination_deg", 0)))
    )
    below = get("subdrill_m", 0)
    height = fill(
        "bench_height_m", get("stiffness_ratio") * burden, (get("hole_length_m") - below) * upright
    )
    length = fill("hole_length_m", height / upright + below)
    fill("stiffness_ratio", height / burden)
    charged = fill("charge_length_m", length - get("stemming_m") - get("decking_m", 0))
    volume = burden * spacing * height
    fill("powder_factor_kg_m3", get("powder_factor_kg_t") * get("density_t_m3"))
    full = capacity_kg_m(get("hole_diameter_mm"), get("explosive_density_t_m3")) * charged
    charge = fill(
        "charge_kg",
        get("total_charge_kg") / get("holes"),
        get("powder_factor_kg_m3") * volume,
        full,
    )
    fill("powder_factor_kg_m3", charge / volume)

    described = kuzram.jointing(
        get("joint_condition"), get("joint_spacing_m"), get("joint_orientation"), burden * spacing
    )
    kinds = [get("rock_mass") == kind for kind in (kuzram.FRIABLE, kuzram.MASSIVE)]
    rock = get("density_t_m3"), get("modulus_gpa"), get("ucs_mpa")
    fill("rock_factor", kuzram.rock_factor(np.select(kinds, [10, 50], described), *rock))

    modulus = get("modulus_gpa", vibration.MODULUS_GPA)
    p_wave = get("p_wave_m_s", 1e3 * np.sqrt(modulus / get("density_t_m3", vibration.DENSITY_T_M3)))
    limit = vibration.cracking_ppv_mm_s(get("tensile_mpa", vibration.TENSILE_MPA), p_wave, modulus)
    site = (
        get("vibration_k", vibration.K),
        get("vibration_alpha", vibration.ALPHA),
        get("vibration_beta", vibration.BETA),
    )
    values[THEORY] = vibration.cracked_m(charge / charged, charged, limit, *site)
    return values


def lacking(design: Values, names: Iterable[str]) -> InputError:
    """Of one completed design: what it has none of."""
    missing = [name for name in names if np.isnan(getter(design)(name)).all()]
    if "charge_kg" in missing and {"bench_height_m", "hole_length_m"} & set(missing):
        missing.remove("charge_kg")  # which may follow from those and a powder factor
    cause = f"has no {', '.join(missing)}" if missing else "has no room for a charge in its hole"
    remedy = "fragvision model list backbreak shows the headings that are read"
    return InputError(f"blast {design['blast'][0]} {cause}; {remedy}")


def scaled(design: Values, *, burden: Any, spacing: Any, stemming: Any, charge: Any) -> Values:
    """One completed design with these four multiplied by arrays, and all that follows from them."""
    factors = {
        "burden_m": burden,
        "spacing_m": spacing,
        "stemming_m": stemming,
        "charge_kg": charge,
        "spacing_ratio": spacing / burden,
        "stiffness_ratio": 1 / burden,
        "powder_factor_kg_m3": charge / (burden * spacing),
        "delay_charge_kg": charge,
        "last_row_charge_kg": charge / spacing,
    }
    values = {
        name: own.repeat(len(charge)) for name, own in design.items() if name != "charge_length_m"
    }
    return complete(
        values | {name: values[name] * x for name, x in factors.items() if name in values}
    )


def x50_per_rock_factor(values: Values) -> np.ndarray:
    get = getter(values)
    strength = get("weight_strength", ANFO_STRENGTH)
    return np.asarray(kuzram.x50_mm(1, get("powder_factor_kg_m3"), get("charge_kg"), strength))


def design_uniformity(values: Values, rock_factor: np.ndarray) -> np.ndarray:
    """By the formula of 2005 where the delays' scatter is known, and else by that of 1987."""
    get = getter(values)
    hole = {name: get(name) for name in ("burden_m", "spacing_m")} | {
        "diameter_mm": get("hole_diameter_mm"),
        "deviation_m": get("deviation_m", USUAL_DEVIATION_M),
        "charge_m": np.minimum(get("charge_length_m"), get("bench_height_m")),
        "height_m": get("bench_height_m"),
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        scatter = 6 * get("delay_scatter_ms") / get("hole_delay_ms")
    timed = kuzram.uniformity_2005(**hole, rock_factor=rock_factor, scatter_ratio=scatter)
    n = np.where(
        np.isnan(timed), kuzram.uniformity_1987(**hole, staggered=get("staggered", 0)), timed
    )
    return np.asarray(np.clip(np.nan_to_num(n, nan=USUAL_N), *kuzram.N_RANGE))


def _distribution(values: Values) -> tuple[np.ndarray, ...]:
    """x50 and n, and KCO's xmax and b, with the tracked rock factor and uniformity."""
    get, factor = getter(values), values["tracked_rock_factor"]
    x50 = factor * x50_per_rock_factor(values)
    n = design_uniformity(values, factor) * values["tracked_uniformity_factor"] + 0 * x50
    xmax = 1e3 * np.fmin(get("block_size_m"), np.minimum(get("burden_m"), get("spacing_m")))
    xmax = np.where(xmax > x50, xmax, np.nan)  # KCO has no curve for rock that is not broken
    return x50, n, xmax, kuzram.kco_b(x50, xmax, n)


def predicted_sizes(values: Values, fines_mm: float, oversize_mm: float) -> Values:
    x50, n, xmax, b = _distribution(values)
    return {
        "predicted_p50_mm": x50,
        "predicted_uniformity": n,
        "kuz_ram_p80_mm": kuzram.rosin_rammler_size(80, x50, n),
        "kuz_ram_fines_pct": rosin_rammler(np.array(fines_mm), x50, n),
        "kuz_ram_oversize_pct": (100 - rosin_rammler(np.array(oversize_mm), x50, n)).round(3),
        "kco_p80_mm": kuzram.swebrec_size(80, x50, xmax, b),
        "kco_fines_pct": swebrec(np.array(fines_mm), x50, xmax, b),
        "kco_oversize_pct": (100 - swebrec(np.array(oversize_mm), x50, xmax, b)).round(3),
    }


def predicted_curves(design: Values) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Of one blast: each model that has one, with its sizes in mm and the percentage passing."""
    x50, n, xmax, b = _distribution(design)
    passing = np.linspace(1, 99, 50)
    sizes = kuzram.rosin_rammler_size(passing, x50, n), kuzram.swebrec_size(passing, x50, xmax, b)
    named = zip(("Kuz-Ram", "KCO"), sizes, strict=True)
    return [(name, own, passing) for name, own in named if np.isfinite(own).all()]
