"""Fit the numbers in fragvision/sizing/correction.py to the beds of tip_beds.py, and score them.

python datasets/fit_correction.py runs/beds

Each score is of beds that its fit did not see. The fit is to the default model, and never to
views with fines or at a slant.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from fragvision import Analyzer, Balls, Result, SizeCurve, read_photo
from fragvision.devices.cpu import CPU
from fragvision.measure import fragments
from fragvision.scale.perspective import Scale
from fragvision.settings import PERCENTILES, PHOTO_MODEL
from fragvision.shipped import MODELS
from fragvision.sizing.correction import Correction, corrected, looseness, view_of
from fragvision.sizing.pooling import View
from fragvision.training.labelled import read_labelled
from fragvision.training.simulator.camera import BALL
from fragvision.training.simulator.truth import read_truth

PASSING = np.array([10, 20, 35, 50, 65, 80, 90])
FINES = 0.2  # of the P50 that the beds were drawn with
RIDGE = 0.5


@dataclass(frozen=True)
class Case:
    bed: int
    kind: str
    result: Result
    view: View
    loose: float | None
    true_mm: np.ndarray  # at PASSING, and NaN where that is among the fines
    true_fines_pct: float

    def curve(self, corrections: tuple[Correction, Correction]) -> SizeCurve:
        heap, layer = corrections
        return corrected(self.result.fragments, self.view, loose=self.loose, heap=heap, layer=layer)


def middle(image: np.ndarray) -> np.ndarray:
    return image[len(image) // 4 : -len(image) // 4, len(image) // 4 : -len(image) // 4]


def lost_by_cutting(photos: list[Path]) -> np.ndarray:
    """Mean log width, log elongation and 1 - solidity of whole outlines, less those of their cuts.

    Which rocks a frame cuts is chance, so this is measured directly and not left to the fit.
    """
    changes, areas = [], []
    for photo in photos:
        labels = read_labelled(photo).labels.astype(np.int32)
        whole, part = (
            fragments.measure(CPU, image[None].copy(), np.array([labels.max()]), [Scale(1)])[0]
            for image in (labels, middle(labels))
        )
        part = part[part.cut]
        pair = whole[np.searchsorted(whole.label, part.label)], part
        cues = [np.c_[np.log(t.feret_min_mm), np.log(t.elongation), -t.solidity] for t in pair]
        changes.append(cues[0] - cues[1])
        areas.append(part.area_px)
    return np.average(np.concatenate(changes), axis=0, weights=np.concatenate(areas))


def measure(analyzer: Analyzer, photo: Path) -> Case:
    bed, kind = photo.stem.removesuffix("-again").split("-", 1)
    (truth, mm_per_px), rgb = read_truth(photo), read_photo(photo)
    if photo.stem.endswith("pile-again"):
        rgb, kind = middle(rgb), "pile-close"
    fines = json.loads(photo.with_suffix(".json").read_text())["fines_pct"]
    scale = Balls(BALL) if kind == "pile-tilted" else Scale.uniform(mm_per_px)
    result = analyzer.analyze(rgb, scale=scale, scene=kind[:4])
    view = view_of(result.fragments, result.cover, result.scale, side_px=len(rgb), count_fines=True)
    loose = looseness(result.cover.belt_share) if kind == "belt" else None
    if loose is not None:
        kind += "-layer" if loose > 0.5 else "-heap"
    of_rocks = (PASSING - fines) / (1 - fines / 100)
    true_mm = np.array([truth.percentile(p) if p > 8 else np.nan for p in of_rocks])
    under = fines + (1 - fines / 100) * truth.passing(FINES)
    return Case(int(bed), kind, result, view, loose, true_mm, under)


def fit(cases: list[Case], lost: np.ndarray) -> tuple[Correction, Correction]:
    def corrections(shifted: np.ndarray) -> tuple[Correction, Correction]:
        def one(base, long, hidden, relative, graded, mass):
            cut = lost @ [1 + relative, long, hidden]
            return Correction(
                *np.round([base, long, hidden, cut, relative, graded, mass], 4).tolist()
            )

        numbers = shifted - 2
        return one(*numbers[:5], 0), one(*numbers[5:9], 0, numbers[9])

    def misfit(shifted: np.ndarray) -> np.ndarray:
        trial = corrections(shifted)
        curves = [(case.curve(trial), case.true_mm) for case in cases]
        errors = [np.log([c.percentile(p) for p in PASSING] / true) for c, true in curves]
        return np.r_[np.nan_to_num(errors).ravel(), RIDGE * (shifted - start)]

    # The curve moves in small steps, so slopes are taken over a wide one, relative to about 2.
    start = np.r_[np.zeros(9), 1] + 2
    options = {"diff_step": 0.015, "loss": "soft_l1", "f_scale": 0.15, "max_nfev": 10}
    return corrections(least_squares(misfit, start, **options).x)


def score(cases: list[Case], fits: list[tuple[Correction, Correction]]) -> str:
    errors, held, widths, fines = [], [], [], []
    for case in cases:
        curve, true = (
            case.curve(fits[1 - case.bed % 2]),
            case.true_mm[np.isin(PASSING, PERCENTILES)],
        )
        errors.append([curve.percentile(p) for p in PERCENTILES] / true - 1)
        low, high = np.transpose([curve.interval(p) for p in PERCENTILES])
        held += ((low <= true) & (true <= high))[~np.isnan(true)].tolist()
        widths.append((high - low) / true / 2)
        fines.append(abs(curve.passing(FINES) - case.true_fines_pct))
    bias, error = (np.nanmedian(e, axis=0).round(3) for e in (errors, np.abs(errors)))
    return (
        f"{len(cases):3} views, bias {bias}, error {error}, "
        f"worst P80 {np.nanmax(np.abs(errors)[:, 2]):.0%}, held {np.mean(held):.0%}, "
        f"half-width {np.nanmedian(widths):.0%}, "
        f"fines {np.median(fines):.1f} points, worst {max(fines):.1f}"
    )


def main(folder: Path) -> None:
    photos = sorted(folder.glob("*.jpg"))
    lost = lost_by_cutting(sorted(folder.glob("*-pile.jpg")))
    cases = {m: [measure(a, photo) for photo in photos] for m in MODELS for a in [Analyzer(m)]}
    plain = [c for c in cases[PHOTO_MODEL] if c.kind[4:] not in ("-fines", "-tilted")]
    print("HEAP = {}\nLAYER = {}".format(*fit(plain, lost)))
    fits = [fit([case for case in plain if case.bed % 2 == half], lost) for half in (0, 1)]
    for model, own in cases.items():
        for kind in sorted({case.kind for case in own}):
            print(f"{model:8} {kind:11}", score([case for case in own if case.kind == kind], fits))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
