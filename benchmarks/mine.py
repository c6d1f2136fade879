"""The whole loop on a simulated mine: photos, metrics, models and the next design.

    python benchmarks/mine.py FOLDER

FOLDER gets the photos, the blast table and the store, on which the blast commands can be tried.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from fragvision.blast.columns import LOGGED
from fragvision.blast.design import predicted_sizes
from fragvision.blast.feedback import open_log
from fragvision.blast.forecast import Forecaster
from fragvision.blast.log import import_blasts
from fragvision.blast.optimise import STEPS, Brief, optimise
from fragvision.blast.simulated import designs, outcome
from fragvision.cli.tables import write
from fragvision.pipeline import Analyzer, Method
from fragvision.report.run import Run
from fragvision.settings import Simulated, Stage
from fragvision.store.database import open_store
from fragvision.store.samples import keep_sample
from fragvision.survey.scaling import Scaling
from fragvision.survey.shots import Shot
from fragvision.tabular.sheets import read_sheet
from fragvision.tabular.tasks import THEORY, rows_of
from fragvision.training.simulator.scenes import simulate

BLASTS, PHOTOS, SCORED_FROM, P50_PX = 60, 2, 20, 36


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table, rock = designs(BLASTS, seed=7)
    p50_mm, table["backbreak_m"] = outcome(table, rock, seed=7)
    write(table, folder / "simulated-blasts.csv")
    shots = []
    for n, (blast, size_mm) in enumerate(zip(table["blast"], p50_mm, strict=True)):
        for k in range(PHOTOS):
            scale = Scaling(mm_per_px=float(size_mm) / P50_PX * (0.8 + 0.4 * k))
            options = {"mm_per_px": scale.mm_per_px, "p50_mm": size_mm, "clutter": False}
            scene = simulate(Simulated.PILE, seed=5000 + PHOTOS * n + k, **options)
            Image.fromarray(scene.photo.rgb).save(path := folder / f"{blast}-{k}.jpg", quality=92)
            shots.append(Shot(path=path, scaling=scale, blast=blast))
    with open_store(folder / "site.db", create=True) as store:
        import_blasts(store, read_sheet(folder / "simulated-blasts.csv", LOGGED))
        unmeasured = open_log(store)
        keep_sample(store, Run(Analyzer(), shots, Method()).measure(), Stage.MUCK_PILE)
        log = open_log(store)

    scored = range(SCORED_FROM, BLASTS)
    for name, own in (("without feedback", unmeasured), ("with feedback", log)):
        sizes = predicted_sizes(own, 25, 1000)["predicted_p50_mm"]
        errors = [np.median(np.abs(sizes / truth - 1)[scored]) for truth in (log["p50_mm"], p50_mm)]
        print("P50 {}: {:.0%} from the measured, {:.0%} from the true".format(name, *errors))
    truth = table["backbreak_m"][scored]

    def rmse(predicted: np.ndarray) -> str:
        return f"{np.sqrt(np.mean((predicted - truth) ** 2)):.2f} m"

    print(f"Backbreak RMSE, Holmberg-Persson: {rmse(log[THEORY][scored])}")
    ways = [
        ("surveys alone", unmeasured, False),
        ("with feedback", log, False),
        ("own photos", log, True),
    ]
    for name, own, fired in ways:
        found = [
            f.predicted(f.design) for row in scored for f in [Forecaster.of(own, row, fired=fired)]
        ]
        middle, low, high = (
            np.ravel([f[key] for f in found]) for key in ("prediction", "low", "high")
        )
        covered = np.mean((low <= truth) & (truth <= high))
        print(f"Backbreak RMSE, {name}: {rmse(middle)}, {covered:.0%} covered")

    last = BLASTS - 1
    brief = Brief(p80_mm=1.05 * float(predicted_sizes(log, 25, 1000)["kuz_ram_p80_mm"][last]))
    found = optimise(log, last, brief)
    for name, design in (
        ("Last design", found.current),
        ("Next design", rows_of(found.front, [0])),
    ):
        size_mm, backbreak_m = outcome(design, rock[[last]])
        parts = ", ".join(
            f"{key} {design[key][0]:.3g}" for key in (*STEPS, "cost_per_m3", "backbreak_m")
        )
        print(
            f"{name}: {parts}; true backbreak {backbreak_m[0]:.2f} m, true P50 {size_mm[0]:.0f} mm"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
