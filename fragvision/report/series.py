"""A video's readings through time, as a table and a plot."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fragvision.report.tables import write_csv
from fragvision.settings import PERCENTILES, State
from fragvision.survey.sample import Series

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHADES = {State.EMPTY: "0.85", State.STOPPED: "gold"}  # and faults are red


def write_series(series: Series, path: Path) -> None:
    columns = {name: values.tolist() for name, values in series.columns.items()}
    columns["state"] = [list(State)[code] for code in columns["state"]]
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def series_figure(series: Series) -> "Figure":
    from matplotlib.figure import Figure

    columns, figure = series.columns, Figure(figsize=(9, 5), layout="constrained")
    unit, seconds = ("s", 1) if series.duration_s < 600 else ("min", 60)
    edges = np.r_[columns["start_s"], columns["end_s"][-1]] / seconds
    sizes, lower = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    middles = (edges[1:] + edges[:-1]) / 2
    for p in PERCENTILES[::-1]:
        sizes.plot(middles, columns[f"p{p}_mm"], ".-", linewidth=1, markersize=3, label=f"P{p}")
    runs: dict[State, list[tuple[float, float]]] = {}
    for code, run in groupby(range(len(middles)), columns["state"].__getitem__):
        first, *_, last = 2 * list(run)
        runs.setdefault(list(State)[code], []).append(
            (edges[first], edges[last + 1] - edges[first])
        )
    for state, spans in runs.items():
        if state is not State.GOOD:
            style = {"color": SHADES.get(state, "red"), "alpha": 0.4, "linewidth": 0}
            across = sizes.get_xaxis_transform()
            sizes.broken_barh(spans, (0, 1), transform=across, label=state.capitalize(), **style)
    belt = not np.isnan(columns["speed_m_s"]).all()
    lower.stairs(columns["speed_m_s" if belt else "fragments"], edges, baseline=None, color="0.3")
    lower.set(xlabel=f"Time ({unit})", ylabel="Belt (m/s)" if belt else "New fragments")
    sizes.set(ylabel="Sieve size (mm)", xlim=(edges[0], max(edges[-1], edges[0] + 1e-3)))
    for axes in (sizes, lower):
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=8, frameon=False)
    return figure
