"""The passing curve as a picture."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from fragvision.settings import PERCENTILES
from fragvision.sizing.curve import SizeCurve


def plot_curve(curve: SizeCurve, path: Path, *, truth: SizeCurve | None = None) -> None:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="Size (mm)", ylabel="Passing (%)", xscale="log", ylim=(0, 100))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(which="both", alpha=0.3)
    if len(curve.size_mm):
        axes.plot(*curve.points, linewidth=2, label=f"Measured, {len(curve.size_mm):,} fragments")
        for passing in PERCENTILES:
            point = curve.percentile(passing), passing
            axes.plot(*point, "o", color="C0")
            text = f"P{passing} = {point[0]:.4g} mm"
            axes.annotate(text, point, (-8, 6), textcoords="offset points", ha="right")
        if truth:
            axes.plot(*truth.points, "--", color="C1", label="True sieve curve")
        axes.legend(loc="upper left")
    else:
        axes.set(title="No fragments found", xlim=(1, 1000))
    figure.savefig(path, dpi=150)
