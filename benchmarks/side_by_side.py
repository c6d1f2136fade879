"""Time fragvision and its peers in turns, in one process, on the same frames.

python benchmarks/side_by_side.py
"""

import json
from collections import defaultdict
from functools import partial

import numpy as np
from peers import PEERS, YOLO11

from fragvision import Analyzer
from fragvision.bench.report import hardware
from fragvision.bench.trial import Laps, durations_ms
from fragvision.settings import Simulated
from fragvision.shipped import MODELS
from fragvision.training.simulator.scenes import simulate

ROUNDS = 5
FAST = "fragvision fast, end to end"


def pile(side_px: int, p50_px: float) -> tuple[np.ndarray, np.ndarray]:
    """Four copies of one simulated pile, and their labels."""
    scene = simulate(Simulated.PILE, seed=4000, side_px=side_px // 2, p50_mm=p50_px, clutter=False)
    return np.tile(scene.photo.rgb, (2, 2, 1)), np.tile(scene.photo.labels, (2, 2))


def compare(
    side_px: int, p50_px: float, *, gpu: bool, batch: int = 1, seconds: float = 0.6
) -> dict:
    """Median ms per frame. Ours go from an RGB array in host memory to P80."""
    rgb, labels = pile(side_px, p50_px)
    frames = [rgb] * batch
    analyzers = {model: Analyzer(model, device="cuda" if gpu else "cpu") for model in MODELS}

    def ours(model: str, **options: object) -> list[float]:
        results = analyzers[model].analyze_many(frames, mm_per_px=1, batch=batch, **options)
        return [result.curve.percentile(80) for result in results]

    runs = {f"fragvision {model}, end to end": partial(ours, model) for model in MODELS}
    missing = {}
    for name, build in PEERS.items():
        try:
            runs[name] = build(np.stack(frames), labels, gpu)
        except (ImportError, RuntimeError) as error:
            missing[name] = repr(error)

    laps, times = Laps(analyzers["fast"]), defaultdict(list)
    for run in [*runs.values()] * 3:
        run()
    for _ in range(ROUNDS):
        for name, run in runs.items():
            times[name] += durations_ms(run, seconds, least=1)
        durations_ms(lambda: (laps.start(), ours("fast", lap=laps), laps("percentile")), seconds)

    ms = {name: float(np.median(values)) / batch for name, values in times.items()}
    stages = laps.medians_ms(batch)
    outside_ms = sum(stages.values()) - stages["network"]
    peers = [ms[name] for name in PEERS if name in ms]
    return {
        "side_px": side_px,
        "batch": batch,
        "fragments": len(analyzers["fast"].analyze(rgb, mm_per_px=1).fragments),
        "ms_per_frame": ms,
        "fast_stages_ms": stages,
        "times_yolo11": ms[YOLO11] / ms[FAST] if YOLO11 in ms else None,
        "times_fastest_peer": min(peers) / ms[FAST] if peers else None,
        "outside_network_pct_of_yolo11": 100 * outside_ms / ms[YOLO11] if YOLO11 in ms else None,
        "not_run": missing,
    }


if __name__ == "__main__":
    sparse_and_dense = [compare(768, p50_px, gpu=False) for p50_px in (86, 16)]
    print(json.dumps({"hardware": hardware(), "comparisons": sparse_and_dense}, indent=2))
