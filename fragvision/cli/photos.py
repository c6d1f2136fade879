"""The commands that measure photos."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fragvision.cli.options import AsJson, Inputs, Model, RunBackend, RunDevice, RunPrecision
from fragvision.cli.terminal import print_table, progress, warn
from fragvision.errors import InputError
from fragvision.settings import (
    PERCENTILES,
    PHOTO_MODEL,
    Backend,
    Precision,
    Processor,
    Scene,
    check_scale,
)

if TYPE_CHECKING:
    import numpy as np

    from fragvision.pipeline import Analyzer
    from fragvision.report.sample import Sample
    from fragvision.sizing.curve import SizeCurve

Out = Annotated[
    Path | None,
    typer.Option(help="Write the overlays, the plot, the fragments and the result to this folder."),
]
SIZES = [f"P{passing} mm" for passing in PERCENTILES]


def analyze(
    inputs: Inputs,
    mm_per_px: Annotated[
        float | None, typer.Option(help="The scale: millimetres of rock across one pixel.")
    ] = None,
    scene: Annotated[
        Scene, typer.Option(help="A deep pile, or one loose layer on a belt.")
    ] = Scene.PILE,
    model: Model = PHOTO_MODEL,
    backend: RunBackend = Backend.AUTO,
    device: RunDevice = Processor.AUTO,
    precision: RunPrecision = Precision.AUTO,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Measure photos and pool them into one size curve."""
    if mm_per_px is None:
        raise InputError(
            "no scale: give --mm-per-px X, the length in mm of something in the photo "
            "divided by its length in pixels"
        )
    from fragvision.pipeline import Analyzer
    from fragvision.report.folder import write_sample
    from fragvision.report.sample import summary

    check_scale(mm_per_px)
    photos = find(inputs)
    analyzer = Analyzer(model, backend=backend, device=device, precision=precision)
    sample = _measure(analyzer, photos, mm_per_px, scene, out)
    if not sample.photos:
        raise typer.Exit(1)
    if as_json:
        print(json.dumps(summary(sample)))
    else:
        rows = [_row(str(photo.path), photo.curve) for photo in sample.photos]
        pooled = [_row(f"All {len(rows)} photos", sample.curve)] if len(rows) > 1 else []
        print_table(["Photo", "Fragments", *SIZES], rows + pooled)
        print(f"\n{sample.provenance}")
    if out:
        write_sample(sample, out)
    raise typer.Exit(1 if sample.skipped else 0)


def segment(
    inputs: Inputs,
    out: Annotated[Path, typer.Option(help="The folder for the label images.")],
    model: Model = PHOTO_MODEL,
    backend: RunBackend = Backend.AUTO,
    device: RunDevice = Processor.AUTO,
    precision: RunPrecision = Precision.AUTO,
) -> None:
    """Write each photo's outlines as an int32 label image, OUT/STEM.tif."""
    from fragvision.pipeline import Analyzer
    from fragvision.report.folder import output_paths, write_labels

    photos = find(inputs)
    analyzer = Analyzer(model, backend=backend, device=device, precision=precision)
    paths, rows = output_paths(photos, out, ".tif"), []
    skipped: list[str] = []
    for photo, rgb in _read(photos, skipped):
        result = analyzer.analyze(rgb, mm_per_px=1.0)
        write_labels(result.labels, paths[photo])
        rows.append((photo, paths[photo], len(result.fragments)))
    if rows:
        print_table(["Photo", "Labels", "Fragments"], rows, names=2)
        print(f"\n{analyzer.provenance}")
    raise typer.Exit(1 if skipped else 0)


def demo(model: Model = PHOTO_MODEL, out: Out = None) -> None:
    """Measure a simulated pile, and print its sizes beside the true ones."""
    from fragvision.pipeline import Analyzer
    from fragvision.report.folder import write_sample
    from fragvision.shipped import demo_photo
    from fragvision.training.simulator.truth import read_truth

    photo = demo_photo()
    truth, mm_per_px = read_truth(photo)
    sample = _measure(Analyzer(model), [photo], mm_per_px, Scene.PILE, out)
    if not sample.photos:
        raise typer.Exit(1)
    sizes = [(p, sample.curve.percentile(p), truth.percentile(p)) for p in PERCENTILES]
    print(f"A simulated muck pile: {len(sample.curve.size_mm):,} fragments outlined.\n")
    print_table(
        ["Size", "Measured mm", "True sieve mm", "Error"],
        [(f"P{p}", measured, true, f"{measured / true - 1:+.0%}") for p, measured, true in sizes],
    )
    print("\nOutlines read small, because fragments hide each other. Nothing corrects for that.")
    if out:
        write_sample(sample, out, truth=truth)
        print(f"The overlay and the curve are in {out}.")


def _row(name: str, curve: "SizeCurve") -> list[object]:
    return [name, len(curve.size_mm), *map(curve.percentile, PERCENTILES)]


def find(inputs: list[Path]) -> list[Path]:
    from fragvision.frames.photos import find_photos

    photos, others = find_photos(inputs)
    if others:
        more = f" and {len(others) - 3} more" if len(others) > 3 else ""
        warn(f"Not taken as photos: {', '.join(path.name for path in others[:3])}{more}")
    return photos


def _read(photos: list[Path], skipped: list[str]) -> Iterator[tuple[Path, "np.ndarray"]]:
    """A file that cannot be read is named, added to `skipped` and passed over."""
    from fragvision.frames.photos import read_photo

    for photo in progress(photos, "Photos"):
        try:
            yield photo, read_photo(photo)
        except InputError as error:
            warn(str(error))
            skipped.append(str(error))


def _measure(
    analyzer: "Analyzer", photos: list[Path], mm_per_px: float, scene: Scene, out: Path | None
) -> "Sample":
    from fragvision.frames.photos import OVERLAY_SUFFIX
    from fragvision.report.folder import output_paths, write_overlay
    from fragvision.report.sample import MeasuredPhoto, Sample

    overlays = output_paths(photos, out, OVERLAY_SUFFIX) if out else {}
    measured = []
    skipped: list[str] = []
    for photo, rgb in _read(photos, skipped):
        result = analyzer.analyze(rgb, mm_per_px=mm_per_px, scene=scene)
        measured.append(MeasuredPhoto(photo, result.fragments, result.curve))
        if out:
            write_overlay(rgb, result, overlays[photo])
    return Sample(
        photos=measured,
        skipped=skipped,
        mm_per_px=mm_per_px,
        scene=scene,
        provenance=analyzer.provenance,
    )
