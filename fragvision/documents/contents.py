"""What a report says, whatever its format."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from matplotlib.figure import Figure

from fragvision import __version__
from fragvision.report.plot import Curve, curve_figure
from fragvision.report.summary import Json
from fragvision.report.wording import figure, fit_terms
from fragvision.settings import PERCENTILES
from fragvision.sizing.fits import FIT_NAMES
from fragvision.sizing.sieves import Limit, Sieve

METHOD = (
    "A neural network outlines the fragments in each image. Their widths are corrected to sieve "
    "sizes and weighted to mass, and images are pooled by their weights. Sizes under the limit of "
    "resolution are extrapolated. An interval holds the true value nine times in ten, allowing for "
    "sampling and for the method."
)
UNSEEN = "No image sees fines that have settled out of view, so a sieve may find more."


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    names: int = 1  # the columns of text, which come first


@dataclass(frozen=True)
class Picture:
    caption: str
    data: bytes
    kind: str = "jpeg"


@dataclass(kw_only=True)
class Report:
    title: str
    subtitle: str
    headline: list[tuple[str, str, str]] = field(default_factory=list)  # a name, a value, a remark
    plots: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    photos: list[Picture] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    curve: Table | None = None  # too long to print, so only in a spreadsheet

    @property
    def footer(self) -> str:
        return f"fragvision {__version__}, {datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"


def shown(value: object) -> str:
    if value is None or value != value:
        return "\N{EN DASH}"
    if isinstance(value, float):
        return figure(value, ",")
    return f"{value:,}" if isinstance(value, int) else str(value)


def plotted(plot: Figure, caption: str) -> Picture:
    plot.savefig(file := io.BytesIO(), format="png", dpi=170)
    return Picture(caption, file.getvalue(), "png")


def add_sizes(
    report: Report, sizes: Json, curve: Curve, others: Iterable[tuple[str, Any, Any]] = ()
) -> None:
    """From `curve_summary`, or a saved result. `others` are named curves to draw beside it."""
    if sizes["p80_mm"] is None:
        report.notes.append("No rock was measured.")
        return
    intervals = {p: sizes[f"p{p}_interval_mm"] for p in PERCENTILES}
    report.headline += [
        (f"P{p}", f"{shown(sizes[f'p{p}_mm'])} mm", " to ".join(map(shown, intervals[p])))
        for p in PERCENTILES
    ]
    report.headline += [
        (name.capitalize(), f"{sizes[f'{name}_pct']:.1f}%", f"{side} {sizes[f'{name}_mm']:g} mm")
        for name, side in (("fines", "under"), ("oversize", "over"))
    ]
    limits = (sizes["specification"] or {}).get("sieves", [])
    envelope = [Limit(Sieve(s["sieve"], s["size_mm"]), s["min_pct"], s["max_pct"]) for s in limits]
    report.plots.append(plotted(curve_figure(curve, list(others), envelope), "The size curve"))

    rows = [[f"P{p} (mm)", sizes[f"p{p}_mm"], *intervals[p]] for p in PERCENTILES]
    others_named = {
        "top_size_mm": "Top size (mm)",
        "fines_pct": f"Under {sizes['fines_mm']:g} mm (%)",
        "oversize_pct": f"Over {sizes['oversize_mm']:g} mm (%)",
        "measured_from_mm": "Limit of resolution (mm)",
        "cu": "Cu",
        "cc": "Cc",
        "fragments": "Fragments",
    }
    rows += [[name, sizes[key], "", ""] for key, name in others_named.items()]
    report.tables.append(Table("Sizes", ["", "Value", "90% from", "to"], rows))
    sieves = [
        [s["sieve"], "extrapolated" * s["extrapolated"], s["passing_pct"]] for s in sizes["sieves"]
    ]
    report.tables.append(Table("Sieves", ["Sieve", "", "Passing %"], sieves, 2))
    if limits:
        verdict = "pass" if sizes["specification"]["passed"] else "FAIL"
        report.headline.append(
            (
                "Specification",
                verdict,
                f"{sum(s['passed'] for s in limits)} of {len(limits)} sieves",
            )
        )
        rows = [
            [
                s["sieve"],
                "pass" if s["passed"] else "FAIL",
                s["passing_pct"],
                s["min_pct"],
                s["max_pct"],
            ]
            for s in limits
        ]
        report.tables.append(
            Table("Specification", ["Sieve", "", "Passing %", "Least", "Most"], rows, 2)
        )
    if fits := [
        [FIT_NAMES[k], fit_terms(fit), fit["rmse_pct"]] for k, fit in sizes["fits"].items()
    ]:
        report.tables.append(Table("Fitted distributions", ["", "Parameters", "RMSE"], fits, 2))
    points = zip(sizes["curve"]["passing_pct"], sizes["curve"]["size_mm"], strict=True)
    report.curve = Table("Curve", ["Passing %", "Size (mm)"], list(points), 0)
    report.notes += [METHOD, UNSEEN]
