"""Have a model label a folder of photos, one at a time, so that it can be stopped and resumed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from fragvision.errors import InputError
from fragvision.frames.photos import OVERLAY_SUFFIX, open_photo
from fragvision.pipeline import Pipeline
from fragvision.report.folder import output_paths, write_picture
from fragvision.report.overlay import outlined
from fragvision.scale.balls import find_balls
from fragvision.scale.perspective import Scale
from fragvision.scale.region import Region, ignored_pixels
from fragvision.training.datasets.formats import CARD
from fragvision.training.labelled import NOT_ROCK, UNJUDGED, Labelled, write_labelled


def label_photos(
    pipeline: Pipeline,
    photos: Sequence[Path],
    out: Path,
    *,
    longest_px: int | None,
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> Iterator[tuple[Path, int | InputError]]:
    """Each photo that was not yet done, with its number of fragments or its fault."""
    provenance = pipeline.provenance
    credit = (
        f"Model-labelled by {provenance.model} (weights {provenance.model_sha256[:12] or 'none'})"
        f"{f', on photos reduced to {longest_px} px' if longest_px else ''}. "
        "No person drew or checked these outlines.\n"
    )
    card = out / CARD
    if out.is_dir() and any(out.iterdir()) and not (card.exists() and card.read_text() == credit):
        raise InputError(f"{out}: holds other files or another model's labels; use another --out")
    # A photo's output must not depend on which others are given, or a later run would mix them up.
    several = len({photo.resolve().parent for photo in photos}) > 1
    paths: dict[Path, Path] = {}
    for folder in dict.fromkeys(photo.resolve().parent for photo in photos):
        own = [photo for photo in photos if photo.resolve().parent == folder]
        paths |= output_paths(own, out / folder.name if several else out, ".jpg")
    if len(set(paths.values())) < len(paths):
        raise InputError("two folders of one name hold photos of one name; rename one folder")
    card.write_text(credit)
    for photo in progress([p for p in photos if not paths[p].with_suffix(".png").exists()]):
        try:
            sample = _label(pipeline, photo, longest_px)
        except InputError as error:
            yield photo, error
            continue
        write_picture(outlined(sample.rgb, sample.labels), paths[photo].with_suffix(OVERLAY_SUFFIX))
        write_labelled(sample, paths[photo])
        yield photo, int(sample.labels.max(initial=0, where=sample.labels < NOT_ROCK))


def _label(pipeline: Pipeline, path: Path, longest_px: int | None) -> Labelled:
    photo = open_photo(path)
    picture = Image.fromarray(photo.rgb)
    if longest_px:
        picture.thumbnail((longest_px, longest_px))
    rgb = np.asarray(picture)
    labels = pipeline.analyze(rgb, mm_per_px=1).labels
    if labels.max() >= NOT_ROCK:
        raise InputError(f"{path}: more than {NOT_ROCK - 1:,} fragments; cut it into tiles")
    with suppress(InputError):  # too many to be scale balls
        balls = Scale(1, balls=tuple(find_balls(rgb)))
        if (on_balls := ignored_pixels(Region(), balls, *labels.shape)) is not None:
            labels[on_balls] = NOT_ROCK
    if photo.missing is not None:
        labels[np.asarray(Image.fromarray(photo.missing).resize(picture.size))] = UNJUDGED
    return Labelled(rgb, labels.astype(np.uint16))
