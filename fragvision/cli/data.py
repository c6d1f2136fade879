"""The commands that make, convert and score against labelled photos."""

import json
from functools import partial as bound
from pathlib import Path
from typing import Annotated, Any

import typer

from fragvision.cli.options import (
    AsJson,
    Inputs,
    Labelled,
    Model,
    Partial,
    RunBackend,
    RunDevice,
    RunPrecision,
)
from fragvision.cli.photos import find
from fragvision.cli.terminal import print_table, printable, progress, warn
from fragvision.errors import InputError
from fragvision.settings import PHOTO_MODEL, Backend, Format, Precision, Processor

SCORES = {
    "f1": "F1",
    "area_f1": "Area F1",
    "mask_ap": "Mask AP",
    "mask_ap50": "AP50",
    "p50_error_pct": "P50 error %",
    "p80_error_pct": "P80 error %",
    "worst_p80_error_pct": "Worst P80 %",
}


def label(
    inputs: Inputs,
    out: Annotated[Path, typer.Option(help="The folder for the labelled photos.")],
    model: Model = "sam",
    longest_px: Annotated[
        int | None, typer.Option(min=64, help="Reduce larger photos to this side, to save time.")
    ] = None,
    device: RunDevice = Processor.AUTO,
    precision: RunPrecision = Precision.AUTO,
) -> None:
    """Have SAM 2.1 label photos for training. Run the same command again to resume it."""
    from fragvision.pipeline import Analyzer
    from fragvision.training.labelling import label_photos

    photos, analyzer = find(inputs), Analyzer(model, device=device, precision=precision)
    watch = bound(progress, description="Photos")
    faults = new = 0
    for _, outcome in label_photos(analyzer, photos, out, longest_px=longest_px, progress=watch):
        if isinstance(outcome, InputError):
            warn(str(outcome))
        faults, new = faults + isinstance(outcome, InputError), new + isinstance(outcome, int)
    print(printable(f"{len(photos) - faults} photos are model-labelled in {out}; {new} just now."))
    print("Look through the overlays, and delete the files of any photo that is badly outlined.")
    raise typer.Exit(1 if faults else 0)


def convert(
    data: Labelled,
    to: Annotated[Format, typer.Option(help="labels is a label image for each photo.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    validation: Annotated[
        float, typer.Option(help="Split into train and validation, with this share in the second.")
    ] = 0,
    partial: Partial = False,
) -> None:
    """Write labelled photos in another format."""
    from fragvision.training.datasets.formats import open_data_set, write_data_set
    from fragvision.training.datasets.splits import split

    source = open_data_set(data, partial=partial)
    names, aside = source.names(), split([item.photo for item in source.items], validation)
    if validation:
        names = [
            ("train", "validation")[+held] / n
            for n, held in zip(names, aside.tolist(), strict=True)
        ]
    samples = zip(names, map(source.load, progress(source.items, "Photos")), strict=True)
    write_data_set(samples, out, to, source.credit)
    print(printable(f"{len(names)} photos are in {out}, {aside.sum()} of them for validation."))


def evaluate(
    data: Labelled,
    model: Model = PHOTO_MODEL,
    partial: Partial = False,
    backend: RunBackend = Backend.AUTO,
    device: RunDevice = Processor.AUTO,
    precision: RunPrecision = Precision.AUTO,
    out: Annotated[Path | None, typer.Option(help="Write scores.json and worst.png here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model's outlines against labelled photos."""
    from fragvision.pipeline import Analyzer
    from fragvision.training import evaluation
    from fragvision.training.datasets.formats import open_data_set

    source = open_data_set(data, partial=partial)
    analyzer = Analyzer(model, backend=backend, device=device, precision=precision)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    watch, sheet = bound(progress, description="Photos"), out / "worst.png" if out else None
    report = evaluation.evaluate(analyzer, source, sheet=sheet, progress=watch)
    if out:
        (out / "scores.json").write_text(json.dumps(report, indent=2) + "\n")
    if as_json:
        print(json.dumps(report))
        return
    print_scores({f"{len(source.items)} photos": report})
    print()
    recalls = report["recall_by_width"].items()
    print_table(["Width", "Fragments", "Recall"], [(name, *own.values()) for name, own in recalls])
    print(f"\n{analyzer.provenance}")
    if source.credit:
        print(printable(f"The reference: {source.credit}"))


def print_scores(reports: dict[str, dict[str, Any]]) -> None:
    rows = [[name, *(report[key] for key in SCORES)] for name, report in reports.items()]
    print_table(["", *SCORES.values()], rows)
