"""The commands that measure speed and export for it."""

import json
import re
from dataclasses import astuple
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from fragvision.cli.options import AsJson, Inputs, Model, RunDevice
from fragvision.cli.photos import find
from fragvision.cli.terminal import print_table, progress, warn
from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.settings import Backend, Precision, Processor
from fragvision.shipped import MODELS

SIZES = ["800x600", "1600x1200"]


def bench(
    model: Annotated[list[str] | None, typer.Option(show_default=" and ".join(MODELS))] = None,
    backend: Annotated[list[Backend] | None, typer.Option(show_default="auto")] = None,
    precision: Annotated[list[Precision] | None, typer.Option(show_default="auto")] = None,
    size: Annotated[list[str] | None, typer.Option(show_default=" and ".join(SIZES))] = None,
    batch: Annotated[list[int] | None, typer.Option(min=1, show_default="1")] = None,
    device: RunDevice = Processor.AUTO,
    seconds: Annotated[float, typer.Option(min=0, help="For each measurement.")] = 2,
    out: Annotated[Path | None, typer.Option(help="Write bench.json and bench.png here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Time the pipeline on dense rock. Repeat an option to try every combination."""
    from fragvision.bench.report import benchmark, describe, machine, plot_benchmark
    from fragvision.bench.trial import Trial

    combinations = product(
        model or MODELS,
        backend or [Backend.AUTO],
        [device],
        precision or [Precision.AUTO],
        map(_sides, size or SIZES),
        batch or [1],
    )
    trials = [Trial(m, b, d, p, *sides, n, seconds) for m, b, d, p, sides, n in combinations]
    if out:
        out.mkdir(parents=True, exist_ok=True)
    report = benchmark(progress(trials, "Trials"))
    results = report["results"]
    for failure in report["failed"]:
        warn(f"{describe(failure)}: {failure['error']}")
    if as_json:
        print(json.dumps(report))
    elif results:
        print(machine(report), end="\n\n")
        keys = ["fragments", "frames_per_s", "median_ms", "p99_ms", "peak_host_mb", "peak_gpu_mb"]
        titles = ["Fragments", "Frames/s", "Median ms", "p99 ms", "Host MB", "GPU MB"]
        print_table(["Trial", *titles], [[describe(r), *(r[k] for k in keys)] for r in results])
        print()
        stages = [[describe(r), *r["stages_ms"].values()] for r in results]
        print_table(["ms per frame", *results[0]["stages_ms"]], stages)
    if out:
        (out / "bench.json").write_text(json.dumps(report, indent=2) + "\n")
        if results:
            plot_benchmark(report, out / "bench.png")
    raise typer.Exit(1 if report["failed"] else 0)


def _sides(size: str) -> tuple[int, int]:
    from fragvision.frames.photos import LIMIT_PX

    sides = re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", size)
    if not sides or int(sides[1]) * int(sides[2]) > LIMIT_PX:
        raise InputError(f"--size {size}: give WIDTHxHEIGHT, of up to {LIMIT_PX:,} pixels")
    return int(sides[1]), int(sides[2])


def export(
    inputs: Inputs,
    out: Annotated[Path, typer.Option(help="The folder for the exports.")],
    model: Model = "fast",
    precision: Annotated[
        list[Precision] | None, typer.Option(show_default="fp32, fp16 and int8")
    ] = None,
    engine: Annotated[bool, typer.Option("--engine", help="Also build TensorRT engines.")] = False,
) -> None:
    """Export a model to ONNX, and report how far results on your photos move from FP32."""
    with needs_extra("export"):
        from fragvision.training import export as exporter

        exports = list(exporter.export(model, find(inputs), out, precision, engine=engine))
    print_table(
        ["Export", "Photos", "Matched %", "By area %", "Count +%", "P80 +%", "Worst P80 +%"],
        [[e.path.name, e.photos, *astuple(e.drift)] for e in exports],
    )
