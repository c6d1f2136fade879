"""The commands that make models."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fragvision.cli.data import print_scores
from fragvision.cli.options import Partial
from fragvision.cli.terminal import print_table, progress, warn
from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.settings import PERCENTILES, PHOTO_MODEL, Family, Simulated


def simulate(
    kind: Annotated[Simulated, typer.Argument(help="bare is a view with no fragments.")],
    out: Annotated[Path, typer.Option(help="The folder for the scenes.")],
    count: Annotated[int, typer.Option(min=1, help="How many scenes.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the first.")] = 0,
    side_px: Annotated[int, typer.Option(min=128, max=4096, help="Width and height.")] = 512,
    mm_per_px: Annotated[float, typer.Option(help="The scale of the true sizes.")] = 1.0,
    p50_mm: Annotated[float | None, typer.Option(help="Aim at this P50, not a random one.")] = None,
    clutter: Annotated[bool, typer.Option(help="Add fines, balls and harsh exposures.")] = True,
) -> None:
    """Write simulated scenes with exact labels and true sieve curves."""
    from fragvision.training.simulator import scenes, truth

    out.mkdir(parents=True, exist_ok=True)
    rows = []
    for number in progress(range(seed, seed + count), "Scenes"):
        scene = scenes.simulate(
            kind, seed=number, side_px=side_px, mm_per_px=mm_per_px, p50_mm=p50_mm, clutter=clutter
        )
        photo = out / f"{kind}{number}.jpg"
        truth.write_scene(scene, photo)
        rows.append([photo, len(scene.sieve_mm), *map(scene.curve.percentile, PERCENTILES)])
    print_table(["Scene", "Rocks", *(f"P{passing} mm" for passing in PERCENTILES)], rows)


def train(
    source: Annotated[Path, typer.Argument(help="Labelled photos, or a TOML recipe.")],
    out: Annotated[Path, typer.Option(help="The folder for the checkpoint, log and model.")],
    family: Annotated[Family | None, typer.Option(show_default="the start's, or unet")] = None,
    start: Annotated[
        str | None, typer.Option(help="Begin from this model.", show_default="accurate, for unet")
    ] = None,
    design: Annotated[
        str, typer.Option(help="A new model: unet, fpn, deeplabv3plus, yolo11n-seg and so on.")
    ] = "",
    encoder: Annotated[str, typer.Option(help="A new model, on this timm encoder.")] = "",
    teacher: Annotated[str | None, typer.Option(help="Learn from this model's maps too.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, show_default="600, or 3000 if new")] = None,
    seed: Annotated[int | None, typer.Option(min=0, show_default="0")] = None,
    validation: Annotated[float, typer.Option(help="The share of the photos to set aside.")] = 0.2,
    partial: Partial = False,
    devices: Annotated[int, typer.Option(min=1, help="GPUs, or without any, processes.")] = 1,
    workers: Annotated[int, typer.Option(min=0, help="Processes that prepare crops.")] = 0,
    data: Annotated[Path | None, typer.Option(help="The folder of a recipe's sources.")] = None,
) -> None:
    """Train a model, or fine-tune one on a site's photos. Run it again to resume it."""
    from fragvision.pipeline import Analyzer
    from fragvision.segment.families import read_model
    from fragvision.training.datasets.formats import open_data_set
    from fragvision.training.evaluation import evaluate
    from fragvision.training.recipe import read_recipe
    from fragvision.training.site import site_recipe, stage

    with needs_extra("train"):
        from fragvision.training import trainer

    written = source.suffix.lower() == ".toml"
    if written != bool(data) or (written and (family or design or encoder or partial)):
        raise InputError("give labelled photos and options, or else a recipe with its --data")
    if not (written or start or design or encoder) and family in (None, Family.UNET):
        start = PHOTO_MODEL
    bundle = read_model(start) if start else None
    usual = Family(bundle.architecture.family) if bundle else Family.UNET
    recipe = (
        read_recipe(source) if written else site_recipe(family or usual, bundle, design, encoder)
    )
    recipe = recipe.changed(steps=steps, seed=seed, teacher=teacher)
    trainer.check(recipe, bundle, devices)

    before, aside = Analyzer(start) if start and not written else None, None
    if data is None:
        photos = open_data_set(source, partial=partial)
        knowing = before if before and before.segmenter.sees_fines else None
        data, aside = stage(photos, out, validation, knowing)
        warn(f"{len(photos.items)} photos, of which {len(aside.items)} are set aside for scoring.")
    model = trainer.train(recipe, data, out, start=bundle, workers=workers, devices=devices)
    if aside and aside.items:
        reports = {"Before": evaluate(before, aside)} if before else {}
        reports["After"] = evaluate(Analyzer(model), aside, sheet=out / "worst.png")
        (out / "scores.json").write_text(json.dumps(reports, indent=2) + "\n")
        print_scores(reports)
        print()
    print(model)
