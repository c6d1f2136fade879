"""Pictures of table models and of designs."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from fragvision.tabular.explaining import Explanation
    from fragvision.tabular.sheets import Values

MARKERS = "os^Dv"


def plot_taylor(measured: np.ndarray, predictions: Mapping[str, np.ndarray], path: Path) -> None:
    """Radius is the spread and angle the correlation, so distance from the star is the error."""
    points = {}
    for name, runs in predictions.items():
        spread = runs.std() / measured.std()
        correlation = np.mean((runs - runs.mean()) * (measured - measured.mean())) / (
            spread * measured.var() or 1
        )
        points[name] = math.acos(np.clip(correlation, -1, 1)), spread
    wide = any(angle > math.pi / 2 for angle, _ in points.values())
    top, sweep = min(max(1.25, *(1.05 * r for _, r in points.values())), 3), math.pi / (2 - wide)
    figure = Figure(figsize=(9, 6), layout="constrained")
    axes: Any = figure.add_subplot(projection="polar")
    ticks = np.array([*[-0.9, -0.5] * wide, 0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99])
    axes.set_thetagrids(np.degrees(np.arccos(ticks)), [f"{tick:g}" for tick in ticks])
    axes.set(
        thetalim=(0, sweep),
        rlim=(0, top),
        title="Held-out predictions: correlation, around the arc",
    )
    axes.set_xlabel("Standard deviation, over that of the measurements", labelpad=22)
    angle, radius = np.meshgrid(np.linspace(0, sweep, 120), np.linspace(0, top, 120))
    error = np.sqrt(np.abs(1 + radius**2 - 2 * radius * np.cos(angle)))
    axes.clabel(
        axes.contour(angle, radius, error, [0.25, 0.5, 0.75, 1], colors="0.6", linestyles=":")
    )
    axes.plot(0, 1, "k*", markersize=14, clip_on=False, label="Measured")
    for n, (name, point) in enumerate(points.items()):
        axes.plot(*point, MARKERS[n // 10 % len(MARKERS)], markersize=6, alpha=0.85, label=name)
    figure.legend(loc="outside right center", fontsize="small", frameon=False)
    figure.savefig(path, dpi=150)


def plot_shap(explanation: "Explanation", target: str, path: Path) -> None:
    names, order = list(explanation.values), np.abs(explanation.shap).mean(axis=0).argsort()
    figure = Figure(figsize=(8, 1.5 + 0.45 * len(names)), layout="constrained")
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for height, n in enumerate(order):
        own = explanation.values[names[n]]
        rank = np.unique(own, return_inverse=True)[1]
        shade = np.full(len(own), 0.5) if own.dtype == object else rank / max(rank.max(), 1)
        heights = height + rng.uniform(-0.2, 0.2, len(own))
        dots = axes.scatter(
            explanation.shap[:, n], heights, 14, shade, cmap="coolwarm", vmin=0, vmax=1
        )
    axes.axvline(0, color="0.6", linewidth=1, zorder=0)
    axes.set_yticks(range(len(names)), [names[n] for n in order])
    axes.set_xlabel(f"SHAP value: the change in {target}")
    figure.colorbar(dots, label="The input's value").set_ticks([0, 1], labels=["low", "high"])
    figure.savefig(path, dpi=150)


def plot_ice(explanation: "Explanation", target: str, path: Path) -> None:
    across = min(max(len(explanation.ice), 1), 3)
    down = max(-(-len(explanation.ice) // across), 1)
    figure = Figure(figsize=(3.2 * across + 0.5, 2.6 * down + 0.4), layout="constrained")
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for name, (grid, curves) in explanation.ice.items():
        axes = panels.pop(0)
        axes.plot(grid, curves.T, color="C0", alpha=0.2, linewidth=0.7)
        axes.plot(grid, curves.mean(axis=0), color="C1", linewidth=2)
        axes.set_xlabel(name)
    for axes in panels:
        axes.remove()
    figure.supylabel(target)
    figure.suptitle("Each row's prediction as one input changes, and their mean", fontsize="medium")
    figure.savefig(path, dpi=150)


def plot_front(front: "Values", current: "Values", basis: str, path: Path) -> None:
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes, cost, backbreak = figure.subplots(), front["cost_per_m3"], front["backbreak_m"]
    axes.vlines(
        cost, front["backbreak_low_m"], front["backbreak_high_m"], "0.85", label="90% interval"
    )
    dots = axes.scatter(cost, backbreak, 22, front["kuz_ram_p80_mm"], zorder=2)
    axes.plot(
        cost[0],
        backbreak[0],
        "o",
        color="C3",
        markersize=13,
        fillstyle="none",
        label="First by TOPSIS",
    )
    axes.plot(
        current["cost_per_m3"], current["backbreak_m"], "kX", markersize=9, label="Present design"
    )
    axes.set(xlabel="Cost of a cubic metre", ylabel=f"Backbreak (m), {basis}")
    axes.set_ylim(0)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.colorbar(dots, label="Predicted P80 (mm)")
    figure.savefig(path, dpi=150)
