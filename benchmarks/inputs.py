"""A made-up site's files, at any size, for timing. Nothing was trained or tuned on them."""

import time
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from PIL import Image

from fragvision.blast import simulated
from fragvision.frames.video_writing import video_writer
from fragvision.geomech.toughness import synthetic
from fragvision.settings import Simulated
from fragvision.sizing.tally import Tally
from fragvision.store.database import insert, open_store
from fragvision.training.labelled import write_labelled
from fragvision.training.simulator.footage import film, loaded_belt
from fragvision.training.simulator.scenes import simulate


def write_table(path: Path, columns: dict) -> None:
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def pictures(folder: Path, times: int) -> None:
    scenes = [
        simulate(Simulated.PILE, seed=7000 + n, side_px=768, p50_mm=45, clutter=False).photo
        for n in range(2 * times)
    ]
    for n, scene in enumerate(scenes):
        write_labelled(scene, folder / "labelled" / f"{n}.jpg")
        (folder / "photos").mkdir(exist_ok=True)
        (folder / "photos" / f"{n}.jpg").hardlink_to(folder / "labelled" / f"{n}.jpg")

    def spread(width: float, height: float) -> np.ndarray:
        more = [(0, round(side * times**0.5) - 768) for side in (height, width)]
        return np.pad(scenes[0].rgb, [*more, (0, 0)], "symmetric")

    Image.fromarray(spread(1265, 949)).save(folder / "photo.jpg", quality=92)
    rgb, place = spread(3162, 3162), Affine(0.005, 0, 500_000, 0, -0.005, 6_500_000)
    shape = *rgb.shape[1::-1], 3, "EPSG:32750", place, "uint8"
    with rasterio.open(folder / "pit.tif", "w", "GTiff", *shape, tiled=True) as file:
        file.write(rgb.transpose(2, 0, 1))
    belt = loaded_belt(7000, 720, 5120, 45).photo.rgb
    with video_writer(folder / "belt.mp4") as write:
        for n, frame in enumerate(film(belt, 1280, 80 * np.arange(150 * times))):
            write(frame, n / 25)


def tables(folder: Path, times: int) -> None:
    rng, rows = np.random.default_rng(7), 100 * times
    log, rock = simulated.designs(rows, 7)
    p50_mm, backbreak_m = simulated.outcome(log, rock, 7)
    write_table(folder / "log.csv", log | {"p50_mm": p50_mm, "backbreak_m": backbreak_m})
    write_table(folder / "toughness.csv", synthetic(rows, 7))
    ratio, solids, days = rng.uniform([0.05, 65, 3], [0.25, 80, 90], (rows, 3)).T
    strength = 12 * ratio * (solids / 70) ** 4 * (days / 28) ** 0.4 * rng.lognormal(0, 0.1, rows)
    write_table(folder / "mixes.csv", {"c/t": ratio, "Cw": solids, "age": days, "UCS": strength})
    level = rng.integers(4, size=rows)
    events, energy, volume = (level + rng.normal(0, 0.6, (3, rows)) + 3) * [[5], [1], [1]]
    cases = {"events": events.round(), "log energy": energy, "log volume": volume, "level": level}
    write_table(folder / "bursts.csv", cases)


def readings(folder: Path, count: int, tally: Tally) -> None:
    """One a minute up to now, with an alarm in every hundred."""
    now, sizes = time.time(), np.random.default_rng(0).lognormal(5, 0.1, count).tolist()
    packed, row = tally.packed(), {"camera": "belt", "state": "good"}
    usual = {"stage": "crushed", "model": "fast", "fragments": 5000, "good_s": 60, "dropped": 0}
    with open_store(folder / "site.db", create=True) as store, store:
        insert(store, "cameras", {"name": "belt"})
        for n, size in enumerate(sizes, -count):
            own = {"start_s": now + 60 * n, "end_s": now + 60 * n + 60}
            own |= {"p50_mm": size / 2, "p80_mm": size}
            number = insert(store, "readings", row | usual | own)
            insert(store, "tallies", {"reading": number, "tally": packed})
            if not n % 100:
                alarm = {"time_s": own["start_s"], "alarm": "oversize", "active": 1, "detail": ""}
                insert(store, "alarms", row | alarm)
