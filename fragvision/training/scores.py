"""Score outlines against reference labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fragvision.devices.cpu import CPU
from fragvision.measure.fragments import measure
from fragvision.scale.perspective import Scale
from fragvision.training.labelled import UNJUDGED, is_fragment

SMALLEST_PX = 150  # references are seldom complete below this area
WIDTHS_PX = 0, 16, 32, 64, 128, np.inf
IOUS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True, eq=False)
class Side:
    """The fragments of one label image, each with its best overlap in the other."""

    area_px: np.ndarray
    width_px: np.ndarray
    iou: np.ndarray
    twin_px: np.ndarray  # the area of that one, if they overlap by more than half

    def __getitem__(self, chosen: np.ndarray) -> "Side":
        return Side(*(column[chosen] for column in vars(self).values()))

    def percentiles_px(self) -> np.ndarray:
        """P50 and P80 of the widths by area, with no correction."""
        if not len(self.area_px):
            return np.zeros(2)
        order = np.argsort(self.width_px)
        area = self.area_px[order]
        return np.asarray(
            np.interp([0.5, 0.8], (area.cumsum() - area / 2) / area.sum(), self.width_px[order])
        )


def match(first: np.ndarray, second: np.ndarray) -> tuple[Side, Side]:
    images = np.stack([first, second]).astype(np.int32)
    counts = images.max(axis=(1, 2)).astype(np.int64)
    tables = measure(CPU, images, counts, [Scale(1)] * 2)
    both = (first > 0) & (second > 0)
    codes, shared = np.unique(first[both] * (counts[1] + 1) + second[both], return_counts=True)
    pairs = zip(tables, np.divmod(codes, counts[1] + 1), strict=True)
    rows = [np.searchsorted(table.label, numbers) for table, numbers in pairs]
    areas = [table.area_px[own] for table, own in zip(tables, rows, strict=True)]
    overlap, sides = shared / (areas[0] + areas[1] - shared), []
    for table, own, other_px in zip(tables, rows, areas[::-1], strict=True):
        iou, twin_px = np.zeros((2, len(table)))
        np.maximum.at(iou, own, overlap)
        twin_px[own[overlap > 0.5]] = other_px[overlap > 0.5]
        sides.append(Side(table.area_px, table.feret_min_mm, iou, twin_px))
    return sides[0], sides[1]


def judge(reference: np.ndarray, found: np.ndarray) -> tuple[Side, Side]:
    """What lies where the reference is not judged is left out, and so is what is too small."""
    unjudged, left = reference == UNJUDGED, np.bincount(found.ravel())
    outside = np.bincount(found[unjudged], minlength=len(left)) > left / 2
    sides = match(reference * is_fragment(reference), np.where(unjudged | outside[found], 0, found))
    truth, guess = (side[side.area_px >= SMALLEST_PX] for side in sides)
    return truth, guess


def scores(pairs: Sequence[tuple[Side, Side]]) -> dict[str, Any]:
    """Of one photo or many. A size error is the median over the photos."""
    truth, guess = (
        Side(*map(np.concatenate, zip(*(vars(side).values() for side in sides), strict=True)))
        for sides in zip(*pairs, strict=True)
    )
    errors = np.array(
        [b.percentiles_px() / a.percentiles_px() - 1 for a, b in pairs if len(a.area_px)]
    )
    errors_pct = 100 * np.abs(errors if len(errors) else np.full((1, 2), np.nan))
    recalls = {}
    for least, most in pairwise(WIDTHS_PX):
        own = truth[(least <= truth.width_px) & (truth.width_px < most)]
        name = f"{least} to {most} px" if most < np.inf else f"{least} px and over"
        recalls[name] = {"fragments": len(own.iou), "recall": _matched(own, by_area=False)}
    return {
        "f1": _f1(truth, guess, by_area=False),
        "area_f1": _f1(truth, guess, by_area=True),
        "mask_ap": float(np.mean([_average_precision(truth, guess, iou) for iou in IOUS])),
        "mask_ap50": _average_precision(truth, guess, 0.5),
        "p50_error_pct": float(np.median(errors_pct[:, 0])),
        "p80_error_pct": float(np.median(errors_pct[:, 1])),
        "worst_p80_error_pct": float(errors_pct[:, 1].max()),
        "recall_by_width": recalls,
    }


def _matched(side: Side, *, by_area: bool) -> float:
    weights = side.area_px if by_area else None
    return float(np.average(side.iou > 0.5, weights=weights)) if len(side.iou) else np.nan


def _f1(truth: Side, guess: Side, *, by_area: bool) -> float:
    if not len(truth.iou) and not len(guess.iou):
        return 1.0
    recall, precision = np.nan_to_num([_matched(side, by_area=by_area) for side in (truth, guess)])
    return float(2 * recall * precision / max(recall + precision, 1e-9))


def _average_precision(truth: Side, guess: Side, least_iou: float) -> float:
    """COCO's, at 101 recalls. A label image holds no confidences, so the largest come first."""
    if not len(truth.iou):
        return np.nan
    guess = guess[(guess.twin_px == 0) | (guess.twin_px >= SMALLEST_PX)]
    hits = (guess.iou > least_iou)[np.argsort(-guess.area_px, kind="stable")].cumsum()
    precision = np.r_[hits / np.arange(1, len(hits) + 1), 0]
    best_to_come = np.maximum.accumulate(precision[::-1])[::-1]
    return float(
        best_to_come[np.searchsorted(hits / len(truth.iou), np.linspace(0, 1, 101))].mean()
    )
