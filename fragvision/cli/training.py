"""The commands that make models."""

from pathlib import Path
from typing import Annotated

import typer

from fragvision.cli.terminal import print_table, progress
from fragvision.extras import needs_extra
from fragvision.settings import PERCENTILES, Simulated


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
    recipe: Annotated[Path, typer.Argument(help="A TOML recipe, such as weights/fast.toml.")],
    data: Annotated[Path, typer.Option(help="The folder that holds the recipe's sources.")],
    out: Annotated[Path, typer.Option(help="The folder for the checkpoint, log and model.")],
    start: Annotated[str | None, typer.Option(help="Begin from this model's weights.")] = None,
    workers: Annotated[int, typer.Option(min=0, help="Processes that prepare crops.")] = 0,
) -> None:
    """Train a model. Run the same command again to resume it."""
    from fragvision.runtimes.bundle import read_bundle
    from fragvision.training.recipe import read_recipe

    plan, bundle = read_recipe(recipe), read_bundle(start) if start else None
    with needs_extra("train"):
        from fragvision.training import trainer

    print(trainer.train(plan, data, out, start=bundle, workers=workers))
