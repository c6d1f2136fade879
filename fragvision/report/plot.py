"""The passing curve as a picture."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from fragvision.settings import PERCENTILES
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.sieves import Limit
from fragvision.sizing.uncertainty import band
from fragvision.survey.sample import Sample

MOST_NAMED = 8  # with more blasts than this, they are drawn alike and not named


class Curve(Protocol):
    """A `SizeCurve`, or one that was saved."""

    @property
    def points(self) -> tuple[np.ndarray, np.ndarray]: ...
    @property
    def limit_mm(self) -> float: ...
    @property
    def count(self) -> int: ...
    def percentile(self, passing_pct: float) -> float: ...
    def passing(self, size_mm: float) -> float: ...
    def interval(self, passing_pct: float) -> tuple[float, float]: ...


def plot_curve(
    sample: Sample, envelope: Sequence[Limit], path: Path, *, truth: SizeCurve | None = None
) -> None:
    others = [(name, *blast.curve.points) for name, blast in sample.blasts.items()]
    others += [("True sieve curve", *truth.points)] if truth else []
    curve_figure(sample.curve, others, envelope).savefig(path, dpi=150)


def curve_figure(
    curve: Curve, others: Sequence[tuple[str, np.ndarray, np.ndarray]], envelope: Sequence[Limit]
) -> Figure:
    """`others` are named sizes and percentages, to draw beside it."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes, top_mm = figure.subplots(), curve.percentile(100)
    axes.set(xlabel="Sieve size (mm)", ylabel="Passing (%)", xscale="log", ylim=(0, 100))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(which="both", alpha=0.3)
    if math.isnan(top_mm):
        axes.set(title="No rock was measured", xlim=(1, 1000))
        return figure
    _draw_curve(axes, curve)
    for name, *points in others:
        label = " " + name.replace("$", r"\$")
        style = {"label": label} if len(others) <= MOST_NAMED else {"color": "0.6"}
        axes.plot(*points, linewidth=1, **style)  # type: ignore[arg-type]
    sizes = [limit.sieve.size_mm for limit in envelope]
    if envelope:
        least, most = zip(*((limit.min_pct, limit.max_pct) for limit in envelope), strict=True)
        verdict = "pass" if all(limit.holds(curve) for limit in envelope) else "fail"  # type: ignore[arg-type]
        axes.vlines(sizes, least, most, "0.4", alpha=0.6, linewidth=1)
        axes.fill_between(
            sizes, least, most, color="0.5", alpha=0.15, label=f"Specification: {verdict}"
        )
    left = max(curve.percentile(1), min(curve.limit_mm / 5, curve.percentile(15)))
    axes.set_xlim(min([left, *sizes]) / 1.1, max([top_mm, *sizes]) * 1.2)
    axes.legend(loc="upper left")
    return figure


def _draw_curve(axes: Axes, curve: Curve) -> None:
    sizes, passing = curve.points
    measured = sizes >= curve.limit_mm
    label = f"Measured, {curve.count:,} fragments"
    axes.plot(sizes[measured], passing[measured], linewidth=2, label=label)
    if curve.passing(curve.limit_mm) > 1:
        tail = (sizes <= curve.limit_mm) & (sizes > 0)
        axes.plot(sizes[tail], passing[tail], "--", color="C0", label="Extrapolated")
    levels, low, high = band(curve.interval, range(5, 100, 5)).T
    axes.fill_betweenx(levels, low, high, color="C0", alpha=0.15, linewidth=0, label="90% interval")
    for level in PERCENTILES:
        point = curve.percentile(level), level
        axes.plot(*point, "o", color="C0")
        text = f"P{level} = {float(f'{point[0]:.3g}'):g} mm"
        axes.annotate(text, point, (-8, 6), textcoords="offset points", ha="right")
