"""The command that only outlines photos, and how commands find them."""

from pathlib import Path
from typing import Annotated

import typer

from fragvision.cli.options import Inputs, Model, RunBackend, RunDevice, RunPrecision
from fragvision.cli.terminal import print_table, progress, warn
from fragvision.errors import InputError
from fragvision.settings import PHOTO_MODEL, Backend, Precision, Processor


def segment(
    inputs: Inputs,
    out: Annotated[Path, typer.Option(help="The folder for the label images.")],
    model: Model = PHOTO_MODEL,
    backend: RunBackend = Backend.AUTO,
    device: RunDevice = Processor.AUTO,
    precision: RunPrecision = Precision.AUTO,
) -> None:
    """Write each photo's outlines as an int32 label image, OUT/STEM.tif."""
    from fragvision.frames.photos import open_photo
    from fragvision.pipeline import Analyzer
    from fragvision.report.folder import output_paths, write_labels
    from fragvision.scale.region import Region

    photos = find(inputs)
    analyzer = Analyzer(model, backend=backend, device=device, precision=precision)
    paths, rows = output_paths(photos, out, ".tif"), []
    for path in progress(photos, "Photos"):
        try:
            photo = open_photo(path)
        except InputError as error:
            warn(str(error))
            continue
        result = analyzer.analyze(photo.rgb, mm_per_px=1, region=Region().without(photo.missing))
        write_labels(result.labels, paths[path])
        rows.append((path, paths[path], len(result.fragments)))
    if rows:
        print_table(["Photo", "Labels", "Fragments"], rows, names=2)
        print(f"\n{analyzer.provenance}")
    raise typer.Exit(0 if len(rows) == len(photos) else 1)


def find(inputs: list[Path], *, videos: bool = False) -> list[Path]:
    from fragvision.frames.photos import find_photos

    photos, others = find_photos(inputs, videos=videos)
    if others:
        more = f" and {len(others) - 3} more" if len(others) > 3 else ""
        warn(f"Not taken as photos: {', '.join(path.name for path in others[:3])}{more}")
    return photos
