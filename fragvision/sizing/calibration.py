"""Fit a site's correction to samples that were both photographed and sieved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fragvision.errors import InputError
from fragvision.settings import PERCENTILES
from fragvision.sizing.site import Calibration

LEAST_SAMPLES = 3
PASSING = np.arange(10, 91, 5)  # where the two curves of a sample are compared
RIDGE = 0.02  # keeps a power at 1 where the sieves say nothing of it
LEAST_POWER = 0.2

Curve = tuple[np.ndarray, np.ndarray]  # rising sizes in mm, and the percentage passing each


@dataclass(frozen=True)
class Trial:
    """The errors of one sample at PERCENTILES, in percent. NaN beyond its sieves."""

    before_pct: np.ndarray
    left_out_pct: np.ndarray  # with a calibration that was fitted to the others


def fit_calibration(
    samples: Mapping[str, tuple[Curve, Curve]], *, scene: str, model: str, fines: bool
) -> tuple[Calibration, dict[str, Trial]]:
    """From each sample's measured and sieved curve."""
    if len(samples) < LEAST_SAMPLES:
        raise InputError(f"a calibration needs {LEAST_SAMPLES} sieved samples, not {len(samples)}")
    measured = np.array([np.interp(PASSING, *pair[0][::-1]) for pair in samples.values()])
    sieved = np.array([_sieved_sizes(*pair[1]) for pair in samples.values()])
    for name, sizes in zip(samples, sieved, strict=True):
        if np.isnan(sizes).all():
            raise InputError(f"{name}: its sieves do not span any of the curve from 10% to 90%")
    p50_mm = measured[:, PASSING == 50]
    plain = Calibration(samples=len(samples), scene=scene, model=model, fines=fines)

    def fitted(chosen: np.ndarray) -> Calibration:
        known = ~np.isnan(sieved) & chosen[:, None]
        x, y = np.log(measured / p50_mm)[known], np.log(sieved / measured)[known]
        cues = np.column_stack([np.ones_like(x), np.minimum(x, 0), np.maximum(x, 0)])
        prior = np.diag([0, RIDGE, RIDGE])
        shift, *bends = np.linalg.solve(cues.T @ cues + prior, cues.T @ y).tolist()
        fine, coarse = (max(1 + bend, LEAST_POWER) for bend in bends)
        return replace(plain, factor=float(np.exp(shift)), fine_power=fine, coarse_power=coarse)

    numbers = np.arange(len(samples))
    left_out = np.array([fitted(numbers != n).apply(measured[n], p50_mm[n, 0]) for n in numbers])
    before, after = (np.log(sizes / sieved) for sizes in (measured, left_out))
    errors = tuple((int(p), e) for p, e in zip(PASSING, _rms(after), strict=True) if e)
    shown = np.isin(PASSING, PERCENTILES)
    trials = {
        name: Trial(100 * np.expm1(before[n, shown]), 100 * np.expm1(after[n, shown]))
        for n, name in enumerate(samples)
    }
    return replace(fitted(numbers >= 0), errors=errors or ((50, 0.0),)), trials


def _sieved_sizes(size_mm: np.ndarray, passing_pct: np.ndarray) -> np.ndarray:
    """Between two sieves, a curve is close to straight on Rosin-Rammler axes."""

    def axis(percent: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(-np.log1p(-np.clip(percent, 0.5, 99.5) / 100)))

    return np.asarray(
        np.exp(np.interp(axis(PASSING), axis(passing_pct), np.log(size_mm), np.nan, np.nan))
    )


def rms_pct(errors_pct: list[np.ndarray]) -> dict[str, float | None]:
    """For each of PERCENTILES, over the samples whose sieves reach it."""
    return dict(zip((f"p{p}" for p in PERCENTILES), _rms(np.array(errors_pct)), strict=True))


def _rms(errors: np.ndarray) -> list[float | None]:
    return np.ma.sqrt((np.ma.masked_invalid(errors) ** 2).mean(axis=0)).tolist()  # type: ignore[no-any-return]
