"""Turn a site's labelled photos into a training run, with no recipe to write."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from fragvision.errors import InputError
from fragvision.pipeline import Pipeline
from fragvision.runtimes.bundle import Architecture, Bundle, Thresholds
from fragvision.segment.grid import BACKDROP, on_pixels
from fragvision.settings import Family, Simulated
from fragvision.training.datasets.formats import DataSet
from fragvision.training.datasets.splits import split
from fragvision.training.labelled import NOT_ROCK, Labelled, is_fragment, write_labelled
from fragvision.training.recipe import Recipe, Source
from fragvision.training.simulator.scenes import simulate

ENCODER = "resnet18.a1_in1k"
# Mixed in, so that a model which sees one site's rock does not forget belts, sky and fines.
REHEARSAL = {Simulated.BARE: 16, Simulated.BELT: 12, Simulated.PILE: 12}
SOURCES = [
    Source(folder="site", share=85, zoom=(0.35, 1.3), paste=0.05, boulder=0.08),
    Source(folder="rehearsal", share=15, zoom=(0.4, 1.4), backdrop=1),
]
NEW = {
    Family.UNET: (Architecture(design="unet", encoder=ENCODER), Thresholds()),
    Family.YOLO: (
        Architecture(family=Family.YOLO, design="yolo11n-seg"),
        Thresholds(confidence=0.25),
    ),
    Family.MASKRCNN: (
        Architecture(family=Family.MASKRCNN, encoder=ENCODER, decoder=[64]),
        Thresholds(confidence=0.5),
    ),
}


def site_recipe(family: Family, start: Bundle | None, design: str, encoder: str) -> Recipe:
    """Short and gentle from a trained model, and long from anything else."""
    if start:
        if start.architecture.family != family:
            raise InputError(f"the start is a {start.architecture.family}, not a {family}")
        if design or encoder:
            raise InputError("a model to --start from has its own design and encoder")
        architecture, thresholds = start.architecture, start.thresholds
    else:
        architecture, thresholds = NEW[family]
        if (design and family is Family.MASKRCNN) or (encoder and family is Family.YOLO):
            raise InputError(f"a {family} has no {'--design' if design else '--encoder'} to choose")
        try:
            architecture = replace(
                architecture,
                design=design or architecture.design,
                encoder=encoder or architecture.encoder,
            )
        except ValueError as error:
            raise InputError(str(error)) from error
    return Recipe(
        architecture=architecture,
        thresholds=thresholds,
        sources=SOURCES,
        steps=600 if start else 3000,
        batch=4 if family is Family.MASKRCNN else 8,
        crop_px=288,
        learning_rate=0.001 if start else 0.004,
    )


def stage(
    data: DataSet, out: Path, share: float, knows_backdrop: Pipeline | None
) -> tuple[Path, DataSet]:
    """Copy the training photos under `out`, unless a run that is being resumed has done so.

    Gives the folder of the recipe's sources, and the photos that were set aside.
    Most sets do not say what is not rock. There the starting model's own opinion is kept, or it
    would be taught that belt and sky are fines.
    """
    aside = split([item.photo for item in data.items], share)
    taught = [item for item, held in zip(data.items, aside, strict=True) if not held]
    validation = replace(data, items=[data.items[i] for i in np.flatnonzero(aside).tolist()])
    digest = hashlib.sha256()
    for item in taught:
        digest.update(data.load(item).labels.tobytes())
    folder = out / "staged"
    done = folder / f"{digest.hexdigest()[:16]}.done"
    if not done.exists():
        if (out / "checkpoint.ckpt").exists() or (out / "model.fvm").exists():
            raise InputError(f"{out} holds a run on other photos; use another --out")
        shutil.rmtree(folder, ignore_errors=True)
        fragments = False
        for number, item in enumerate(taught):
            sample = data.load(item)
            fragments |= bool(is_fragment(sample.labels).any())
            if knows_backdrop and NOT_ROCK not in sample.labels:
                _mark_backdrop(sample, knows_backdrop)
            write_labelled(sample, folder / "site" / f"{number}.jpg")
        if not fragments:
            raise InputError("the training photos have no outlined fragment")
        for kind, count in REHEARSAL.items():
            for seed in range(count):
                write_labelled(
                    simulate(kind, seed=seed).photo, folder / "rehearsal" / f"{kind}{seed}.jpg"
                )
        done.touch()
    return folder, validation


def _mark_backdrop(sample: Labelled, pipeline: Pipeline) -> None:
    backdrop = pipeline.analyze(sample.rgb, mm_per_px=1).cover.seen == BACKDROP
    sample.labels[on_pixels(backdrop, sample.labels.shape) & (sample.labels == 0)] = NOT_ROCK
