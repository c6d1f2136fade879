"""Whether a recorded belt gives the same count and P80 at any speed, and with a stop.

python benchmarks/belts.py
"""

import tempfile
from pathlib import Path

import numpy as np

from fragvision.frames.video_writing import video_writer
from fragvision.pipeline import Analyzer, Method
from fragvision.report.run import Run
from fragvision.survey.scaling import Scaling
from fragvision.survey.shots import Shot
from fragvision.training.simulator.footage import film, loaded_belt

BELTS, WIDTH, VIEW, LENGTH, STEP = 10, 480, 840, 7560, 40
RUNS = {
    "usual": np.arange(0, LENGTH - VIEW + 1, STEP),
    "half the speed": np.arange(0, LENGTH - VIEW + 1, STEP // 2),
    "double the speed": np.arange(0, LENGTH - VIEW + 1, STEP * 2),
    "a stop of 4 s": np.r_[0, np.repeat([STEP, 0, STEP], [84, 100, 84]).cumsum()],
}


def main() -> None:
    analyzer, figures = Analyzer("fast"), []
    with tempfile.TemporaryDirectory() as folder:
        shot = Shot(path=Path(folder) / "belt.mp4", scaling=Scaling(mm_per_px=1))
        for seed in range(3100, 3100 + BELTS):
            belt = loaded_belt(seed, WIDTH, LENGTH, 36)
            figures.append([(np.unique(belt.photo.labels).size - 1, belt.curve.percentile(80))])
            for travel_px in RUNS.values():
                with video_writer(shot.path) as write:
                    for n, rgb in enumerate(film(belt.photo.rgb, VIEW, travel_px)):
                        write(rgb, n / 25)
                curve = Run(analyzer, [shot], Method(scene="belt")).measure().curve
                figures[-1].append((curve.count, curve.percentile(80)))
    truth, usual, *others = np.array(figures).transpose(1, 0, 2)
    print("Rocks counted:", usual[:, 0].astype(int))
    for name, own in zip([*list(RUNS)[1:], "the truth"], [*others, truth], strict=True):
        off = np.abs(own / usual - 1)
        summary = "count {0:.1%}, at worst {2:.1%}; P80 {1:.1%}, at worst {3:.1%}"
        print(f"Against {name}:", summary.format(*np.median(off, axis=0), *off.max(axis=0)))


if __name__ == "__main__":
    main()
