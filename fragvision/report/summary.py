"""All that is said of a sample, as the JSON that docs/outputs.md describes."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from fragvision import __version__
from fragvision.errors import InputError
from fragvision.settings import FINES_MM, OVERSIZE_MM, PERCENTILES, Scene, check_positive
from fragvision.sizing.correction import looseness
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.fits import MODELS, fit_distribution
from fragvision.sizing.sieves import Limit, Sieve, sieve_series
from fragvision.sizing.uncertainty import band
from fragvision.survey.sample import MeasuredPhoto, Sample, Series

FORMAT_VERSION = 1
BAND = 5, 10, 20, 35, 50, 65, 80, 90, 95
UNCALIBRATED = (
    "Uncalibrated: no image sees fines that have settled out of view, so a sieve may find more. "
    "fragvision calibrate fits a correction to sieved samples."
)
Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Questions:
    """What is asked of a curve, besides P20, P50 and P80."""

    percentiles: Sequence[float] = ()
    sieves: Sequence[Sieve] = field(default_factory=lambda: sieve_series("metric"))
    fines_mm: float = FINES_MM
    oversize_mm: float = OVERSIZE_MM
    envelope: Sequence[Limit] = ()

    def __post_init__(self) -> None:
        check_positive(self.fines_mm, "the size of fines", "mm")
        check_positive(self.oversize_mm, "the size of oversize", "mm")
        for passing in self.percentiles:
            if not 0 < passing < 100:
                raise InputError(f"a percentile must be between 0 and 100, not {passing:g}")

    @property
    def all_percentiles(self) -> list[float]:
        return sorted({*PERCENTILES, *self.percentiles})


def summary(sample: Sample, questions: Questions) -> Json:
    method, scales = sample.method, {photo.mm_per_px for photo in sample.photos}
    notes = [note for photo in sample.photos for note in _notes(photo)]
    whole = {
        "format_version": FORMAT_VERSION,
        **_pooled(sample, questions),
        "scene": method.scene,
        "mm_per_px": scales.pop() if len(scales) == 1 else None,
        "fines_counted": method.fines,
        "calibration": method.calibration and asdict(method.calibration),
        "notes": notes if method.calibration else [*notes, UNCALIBRATED],
        "fragvision": __version__,
        **asdict(sample.provenance),
        "blasts": {name: _pooled(part, questions) for name, part in sample.blasts.items()},
        "photos": [_photo(photo, method.scene, questions) for photo in sample.photos],
        "skipped": sample.skipped,
    }
    return without_nan(whole)  # type: ignore[no-any-return]


def _notes(photo: MeasuredPhoto) -> list[str]:
    notes = list(photo.notes)
    if photo.flags:
        fate = "pooled all the same" if photo.curve.trusted else "left out of the sample"
        notes.append(f"{' and '.join(photo.flags)}, and {fate}")
    elif math.isnan(photo.curve.percentile(80)):
        notes.append("no rock was counted" if photo.series else "no rock found")
    elif len(photo.balls) == 1:
        notes.append("one ball found, so perspective is not corrected")
    return [f"{photo.shot.path}: {note}" for note in notes]


def _sizes(curve: SizeCurve, questions: Questions) -> Json:
    asked = questions.all_percentiles
    return {
        **{f"p{p:g}_mm": curve.percentile(p) for p in asked},
        **{f"p{p:g}_interval_mm": curve.interval(p) for p in asked},
        "top_size_mm": curve.top_size_mm,
        "fines_pct": curve.passing(questions.fines_mm),
        "oversize_pct": 100 - curve.passing(questions.oversize_mm),
        "measured_from_mm": curve.limit_mm,
        "fragments": curve.count,
    }


def _photo(photo: MeasuredPhoto, scene: str, questions: Questions) -> Json:
    bed = ("heap", "layer")[looseness(photo.belt_share) > 0.5] if scene == Scene.BELT else None
    return {
        "path": str(photo.shot.path),
        "blast": photo.shot.blast,
        **_sizes(photo.curve, questions),
        "flags": photo.flags,
        "pooled": photo.curve.trusted,
        "mm_per_px": photo.mm_per_px,
        "balls": [{"x_px": b.x_px, "y_px": b.y_px, "radius_px": b.radius_px} for b in photo.balls],
        "bed": None if photo.series else bed,
        "video": photo.series and _video(photo.series),
    }


def _video(series: Series) -> Json:
    speeds = series.columns["speed_m_s"]
    running = speeds[speeds > 0]
    return {
        "duration_s": series.duration_s,
        "truncated": series.truncated,
        "state_s": series.seconds,
        "speed_m_s": float(np.median(running)) if len(running) else None,
        "travel_m": float(series.columns["travel_m"].sum()),
        "covered_m": float(series.columns["covered_m"].sum()),
    }


def _pooled(sample: Sample, questions: Questions) -> Json:
    photos = {**_shape(sample), "photos_pooled": len(sample.pooled)}
    return curve_summary(sample.curve, questions) | photos


def _figures(curve: SizeCurve, questions: Questions) -> Json:
    known = not math.isnan(curve.percentile(50))
    passing = list(range(101)) if known else []
    return {
        **_sizes(curve, questions),
        "fines_mm": questions.fines_mm,
        "oversize_mm": questions.oversize_mm,
        "specification": _verdict(curve, questions.envelope) if known else None,
        "curve": {"passing_pct": passing, "size_mm": [curve.percentile(p) for p in passing]},
    }


def curve_sketch(curve: SizeCurve, questions: Questions) -> Json | None:
    """Enough to draw it with its interval, quickly. None if it has no rock."""
    if math.isnan(curve.percentile(50)):
        return None
    edges = band(curve.interval, BAND).tolist()
    return without_nan(_figures(curve, questions) | {"band": edges})  # type: ignore[no-any-return]


def curve_summary(curve: SizeCurve, questions: Questions) -> Json:
    p10, p30, p60 = map(curve.percentile, (10, 30, 60))
    spreads = {f"p{p}": asdict(curve.spread(p)) for p in PERCENTILES}
    whole = _figures(curve, questions) | {
        "cu": p60 / p10,
        "cc": p30**2 / (p10 * p60),
        "sieves": [_sieve(curve, sieve) for sieve in questions.sieves],
        "fits": _fits(curve),
        "sampling": None if math.isnan(p10) else spreads,
    }
    return without_nan(whole)  # type: ignore[no-any-return]


def _shape(sample: Sample) -> Json:
    """Means by mass, of the fragments that are not cut."""
    photos, names = [p for p in sample.pooled if not p.series], ("elongation", "roundness")
    weights = [photo.curve.weight * ~photo.fragments.cut for photo in photos]
    if not (total := sum(weight.sum() for weight in weights)):
        return dict.fromkeys(names)
    pairs = list(zip(photos, weights, strict=True))
    return {name: sum(getattr(p.fragments, name) @ w for p, w in pairs) / total for name in names}


def _sieve(curve: SizeCurve, sieve: Sieve) -> Json:
    return {
        "sieve": sieve.name,
        "size_mm": sieve.size_mm,
        "passing_pct": curve.passing(sieve.size_mm),
        "extrapolated": sieve.size_mm < curve.limit_mm,
    }


def _verdict(curve: SizeCurve, envelope: Sequence[Limit]) -> Json | None:
    limits = [
        _sieve(curve, limit.sieve)
        | {"min_pct": limit.min_pct, "max_pct": limit.max_pct, "passed": limit.holds(curve)}
        for limit in envelope
    ]
    return (
        {"passed": all(limit["passed"] for limit in limits), "sieves": limits} if limits else None
    )


def _fits(curve: SizeCurve) -> Json:
    """To the measured part of the curve, at even steps of passing."""
    if not curve.percentile(95) > 1.05 * max(curve.limit_mm, curve.percentile(5)):
        return {}
    passing = np.linspace(max(curve.passing(curve.limit_mm), 2), 98, 25)
    sizes = [curve.percentile(p) for p in passing]
    fits = (
        fit_distribution(name, sizes, passing, largest_mm=3 * curve.top_size_mm) for name in MODELS
    )
    return {fit.name: fit.parameters | {"rmse_pct": fit.rmse_pct} for fit in fits}


def without_nan(value: Any) -> Any:
    """JSON has null for what is unknown, and for an interval of it."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [without_nan(item) for item in value]
        return None if None in items else items
    return None if isinstance(value, float) and not math.isfinite(value) else value
