"""The loss of a training run as a picture."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def plot_losses(logs: Path, path: Path) -> None:
    """A run that was resumed has a log for each part, and a later part replaces what it repeats."""
    losses: dict[int, float] = {}
    for log in sorted(logs.glob("*/metrics.csv"), key=lambda log: log.stat().st_mtime):
        with log.open(newline="") as rows:
            losses |= {int(row["step"]): float(row["loss"]) for row in csv.DictReader(rows)}
    steps, values = np.reshape(sorted(losses.items()), (-1, 2)).T
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="Step", ylabel="Loss")
    axes.plot(steps, values, color="C0", alpha=0.3, label="One batch")
    if (span := len(steps) // 12) > 1:
        means = (np.convolve(column, np.ones(span) / span, "valid") for column in (steps, values))
        axes.plot(*means, color="C0", label="Running mean")
    axes.legend()
    figure.savefig(path, dpi=120)
