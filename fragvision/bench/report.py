"""Run many trials, and name the hardware that they ran on."""

import platform
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cpuinfo
import psutil
from numba import config

from fragvision import __version__
from fragvision.bench.trial import Trial, run_trial
from fragvision.errors import InputError

FORMAT_VERSION = 1


def hardware() -> dict[str, Any]:
    return {
        "cpu": cpuinfo.get_cpu_info().get("brand_raw", platform.machine()),
        "cores": config.NUMBA_NUM_THREADS,
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "fragvision": __version__,
    }


def benchmark(trials: Iterable[Trial]) -> dict[str, Any]:
    """Each trial gets a fresh process, so that its peak memory is its own."""
    results, failed = [], []
    for trial in trials:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            try:
                results.append(process.submit(run_trial, trial).result())
            except BrokenProcessPool:
                failed.append(asdict(trial) | {"error": "the trial was killed, perhaps for memory"})
            except (InputError, MemoryError, RuntimeError) as error:
                failed.append(asdict(trial) | {"error": str(error)})
    return {
        "format_version": FORMAT_VERSION,
        "hardware": hardware(),
        "results": results,
        "failed": failed,
    }


def describe(trial: dict[str, Any]) -> str:
    return "{model} {backend} {precision} {width_px}x{height_px} x{batch}".format(**trial)


def machine(report: dict[str, Any]) -> str:
    gpus = sorted({result["device"] for result in report["results"]} - {"cpu"})
    return ", ".join(["{cpu}, {cores} cores, {memory_gb} GB".format(**report["hardware"]), *gpus])


def plot_benchmark(report: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    results = report["results"]
    figure = Figure(figsize=(11, 1.8 + 0.35 * len(results)), layout="constrained")
    figure.suptitle(machine(report))
    speed, stages = figure.subplots(1, 2, sharey=True)
    places = range(len(results))
    speed.bar_label(
        speed.barh(places, [r["frames_per_s"] for r in results], color="C7"), fmt=" %.1f"
    )
    speed.set_yticks(places, [describe(r) for r in results], parse_math=False)
    speed.set(xlabel="Frames per second, from RGB arrays to curves", xmargin=0.15)
    speed.invert_yaxis()
    left = [0.0] * len(results)
    for stage in results[0]["stages_ms"]:
        shares = [100 * r["stages_ms"][stage] / sum(r["stages_ms"].values()) for r in results]
        stages.barh(places, shares, left=left, label=stage)
        left = [a + b for a, b in zip(left, shares, strict=True)]
    stages.set(xlabel="Share of the time from JPEG to curve (%)", xlim=(0, 100))
    figure.legend(loc="outside lower right", ncols=5, frameon=False)
    figure.savefig(path, dpi=150)
