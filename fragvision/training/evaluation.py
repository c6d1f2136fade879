"""Run a model over a data set: its scores, and a sheet of the photos that it does worst on."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fragvision.pipeline import Pipeline
from fragvision.report.overlay import outlined
from fragvision.report.summary import without_nan
from fragvision.training.datasets.formats import DataSet
from fragvision.training.datasets.items import Item
from fragvision.training.scores import judge, scores

WORST, PANEL_PX = 6, 520
Progress = Callable[[Sequence[Item]], Iterable[Item]]


def evaluate(
    pipeline: Pipeline, data: DataSet, *, sheet: Path | None = None, progress: Progress = iter
) -> dict[str, Any]:
    pairs, photos, seconds = [], [], []
    worst: list[tuple[float, str, list[np.ndarray]]] = []
    for item in progress(data.items):
        sample, start = data.load(item), time.perf_counter()
        found = pipeline.analyze(sample.rgb, mm_per_px=1).labels
        seconds.append(time.perf_counter() - start)
        pairs.append(judge(sample.labels, found))
        own = scores(pairs[-1:])
        photos.append(
            {"path": str(item.photo)} | {k: own[k] for k in ("f1", "area_f1", "p80_error_pct")}
        )
        if sheet:
            title = f"{item.photo.name}: area F1 {own['area_f1']:.2f}"
            panels = [_panel(sample.rgb, labels) for labels in (sample.labels, found)]
            worst = sorted([*worst, (own["area_f1"], title, panels)], key=lambda w: w[0])[:WORST]
    if sheet:
        _draw_sheet(worst, sheet)
    report = {
        "format_version": 1,
        **scores(pairs),
        "seconds_per_photo": float(np.median(seconds)),
        "labels": data.credit,
        **asdict(pipeline.provenance),
        "photos": photos,
    }
    return without_nan(report)  # type: ignore[no-any-return]


def _panel(rgb: np.ndarray, labels: np.ndarray) -> np.ndarray:
    size = [max(round(side * PANEL_PX / max(labels.shape)), 1) for side in labels.shape[::-1]]
    small = cv2.resize(labels.astype(np.int32), size, interpolation=cv2.INTER_NEAREST)
    return outlined(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), small)


def _draw_sheet(worst: list[tuple[float, str, list[np.ndarray]]], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = -(-len(worst) // 2)
    figure = Figure(figsize=(16, 4.2 * rows), layout="constrained")
    for place, (_, title, panels) in enumerate(worst):
        for side, (panel, text) in enumerate(zip(panels, ("Reference", title), strict=True)):
            axes = figure.add_subplot(rows, 4, 1 + 2 * place + side)
            axes.imshow(panel)
            axes.set_title(text, parse_math=False)
            axes.set_axis_off()
    figure.savefig(path, dpi=130)
