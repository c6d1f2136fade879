"""Time one combination of model, runtime, precision, resolution and batch."""

import io
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np
import psutil
from PIL import Image

from fragvision.frames.photos import read_photo
from fragvision.pipeline import Analyzer
from fragvision.shipped import demo_photo

WARM_UP = 3  # compiles, and lets a GPU capture its graphs
DISTINCT_FRAMES = 4


@dataclass(frozen=True)
class Trial:
    model: str
    backend: str
    device: str
    precision: str
    width_px: int
    height_px: int
    batch: int
    seconds: float  # for each of the three measurements


def dense_frames(width_px: int, height_px: int) -> list[np.ndarray]:
    """Different views of the demo's pile, mirrored at its sides."""
    pile = read_photo(demo_photo())
    pile = np.pad(pile, [(0, len(pile)), (0, len(pile)), (0, 0)], "symmetric")
    shifts = [i * len(pile) // DISTINCT_FRAMES for i in range(DISTINCT_FRAMES)]
    rows, columns = np.arange(height_px), np.arange(width_px)
    return [pile.take(rows + s, 0, mode="wrap").take(columns + s, 1, mode="wrap") for s in shifts]


def durations_ms(action: Callable[[], object], seconds: float, *, least: int = 5) -> list[float]:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or len(times) < least:
        action()
        times.append(1000 * (time.perf_counter() - start))
    return times


class Laps:
    """Times each stage, waiting for the device at its end. `start` before each batch."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._wait = analyzer.device.wait
        self._times: defaultdict[str, list[float]] = defaultdict(list)
        self.start()

    def start(self) -> None:
        self._last = time.perf_counter()

    def __call__(self, stage: str) -> None:
        self._wait()
        self._times[stage].append(1000 * (time.perf_counter() - self._last))
        self.start()

    def medians_ms(self, batch: int) -> dict[str, float]:
        """For one frame."""
        return {stage: float(np.median(times)) / batch for stage, times in self._times.items()}


@contextmanager
def _watching_memory() -> Iterator[list[int]]:
    """This process's resident bytes, about every millisecond."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.001):
            samples.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def run_trial(trial: Trial) -> dict[str, Any]:
    """From RGB arrays in host memory to each frame's P80, which also waits for the device."""
    analyzer = Analyzer(
        trial.model, backend=trial.backend, device=trial.device, precision=trial.precision
    )
    frames = dense_frames(trial.width_px, trial.height_px)
    supply, laps = cycle(frames), Laps(analyzer)

    def run(batches: int = 1, **options: Any) -> list[tuple[int, float]]:
        given = list(islice(supply, batches * trial.batch))
        results = analyzer.analyze_many(given, mm_per_px=1, batch=trial.batch, **options)
        return [(len(result.fragments), result.curve.percentile(80)) for result in results]

    def run_in_stages() -> None:
        laps.start()
        run(lap=laps)

    with _watching_memory() as resident:
        counts = [count for count, _ in run(WARM_UP)]
    latencies = durations_ms(run, trial.seconds)
    start = time.perf_counter()
    streamed = len(run(len(latencies)))
    frames_per_s = streamed / (time.perf_counter() - start)
    durations_ms(run_in_stages, trial.seconds)

    jpeg = io.BytesIO()
    Image.fromarray(frames[0]).save(jpeg, "JPEG", quality=90)
    decode_ms = float(np.median(durations_ms(lambda: np.asarray(Image.open(jpeg)), 0)))
    return {
        **asdict(trial),
        **asdict(analyzer.provenance),
        "fragments": int(np.median(counts)),
        "frames_per_s": frames_per_s,
        "repeats": len(latencies),
        "median_ms": float(np.median(latencies)),
        "p99_ms": float(np.percentile(latencies, 99)),
        "stages_ms": {"decode": decode_ms, **laps.medians_ms(trial.batch)},
        "peak_host_mb": max(resident) / 1e6,
        "peak_gpu_mb": _peak_gpu_mb() if analyzer.provenance.device != "cpu" else None,
    }


def _peak_gpu_mb() -> float:
    """All that is in use on the GPU. Neither torch nor TensorRT gives memory back meanwhile."""
    import torch

    free, total = torch.cuda.mem_get_info()
    return (total - free) / 1e6
