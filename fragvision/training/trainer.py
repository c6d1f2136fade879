"""Train a U-Net from a recipe, with Lightning."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from timm.optim.muon import Muon
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.utils.data import DataLoader

from fragvision.errors import InputError
from fragvision.runtimes import maps
from fragvision.runtimes.bundle import Bundle, Preprocessing, Thresholds, read_bundle, write_bundle
from fragvision.runtimes.network import UNet, folded_network, load_network
from fragvision.settings import Precision
from fragvision.training.bundling import make_bundle
from fragvision.training.crops import Crops
from fragvision.training.recipe import Recipe
from fragvision.training.targets import JUDGED

CHECKPOINT_STEPS = 500


def map_loss(logits: Tensor, targets: Tensor, taught: Tensor | None = None) -> Tensor:
    """Weighted cross-entropy over the judged cells. A teacher's maps count as much as labels."""
    wanted = targets[:, : maps.COUNT]
    if taught is not None:
        wanted = (wanted + taught) / 2
    weights = torch.ones_like(wanted)
    # Large fragments hold the mass, and a gap in the outline of one merges it with its neighbour.
    large = (targets[:, maps.SIZE] * maps.SIZE_OCTAVES - 2).clamp(0, 3)
    weights[:, maps.EDGE] = 2 + targets[:, maps.EDGE] * large
    weights[:, maps.DEPTH] = 3
    weights[:, maps.SIZE] = 3 * (targets[:, maps.SIZE] > 0)
    weights[:, maps.NOT_ROCK] = 0.3
    return cross_entropy(logits.float(), wanted, weights * targets[:, JUDGED, None])


class Lesson(lightning.LightningModule):
    def __init__(self, recipe: Recipe, network: UNet, crops: Crops, workers: int) -> None:
        super().__init__()
        self.recipe, self.crops, self.workers = recipe, crops, workers
        self.network = network.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

        self.teacher: Callable[[Tensor], Tensor] | None = None

    def on_train_start(self) -> None:
        if self.recipe.teacher:
            # Only its method is kept, so that the teacher is neither trained nor checkpointed.
            teacher = folded_network(read_bundle(self.recipe.teacher), Precision.FP32)
            self.teacher = teacher.to(self.device).forward

    def train_dataloader(self) -> DataLoader[Any]:
        batch = self.recipe.batch
        to_come = range(self.global_step * batch, self.recipe.steps * batch)
        # An iterator has no length, which Lightning would take for an epoch's when it resumes.
        return DataLoader(self.crops, batch, sampler=iter(to_come), num_workers=self.workers)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["plan"] = self._plan()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if checkpoint["plan"] != self._plan():
            raise InputError("this folder holds a run of another recipe; use another --out")

    def _plan(self) -> str:
        """Thresholds play no part in training, so a finished run can be bundled with new ones."""
        return repr(replace(self.recipe, thresholds=Thresholds()))

    def training_step(self, batch: list[Tensor]) -> Tensor:
        frames, targets = batch
        taught = self.teacher(frames) if self.teacher else None
        loss = map_loss(self.network.logits(frames), targets, taught)
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> Any:
        recipe, groups = self.recipe, []
        for name, parameter in self.network.named_parameters():
            rate = recipe.encoder_rate if name.startswith("encoder.") else 1
            decay = recipe.weight_decay if parameter.ndim > 1 else 0
            groups.append((rate, decay, parameter))
        optimizer = Muon(
            [
                {
                    "params": [p for *kind, p in groups if kind == [rate, decay]],
                    "lr": recipe.learning_rate * rate,
                    "weight_decay": decay,
                }
                for rate, decay in sorted({group[:2] for group in groups})
            ],
            nesterov=True,
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / 100, 1, (1 - step / recipe.steps) / 0.7)
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


def train(
    recipe: Recipe, data: Path, out: Path, *, start: Bundle | None = None, workers: int = 0
) -> Path:
    """Write `out/model.fvm`. A run that was killed goes on from its last checkpoint in `out`."""
    lightning.seed_everything(recipe.seed, verbose=False)
    if start and start.architecture != recipe.architecture:
        raise InputError(f"the recipe's architecture must be the start's: {start.architecture}")
    if recipe.keep_start and not start:
        raise InputError("this recipe has keep_start, so it needs a model to --start from")
    crops = Crops(recipe, data)
    checkpoint = out / "checkpoint.ckpt"
    if start:
        network = load_network(start)
    else:
        network = UNet(recipe.architecture, Preprocessing(), pretrained=not checkpoint.exists())
    saver = ModelCheckpoint(
        out, checkpoint.stem, every_n_train_steps=CHECKPOINT_STEPS, enable_version_counter=False
    )
    trainer = lightning.Trainer(
        max_steps=recipe.steps,
        devices=1,
        precision=recipe.precision,  # type: ignore[arg-type]
        logger=CSVLogger(out, "log"),
        log_every_n_steps=min(50, recipe.steps),
        callbacks=[saver],
        enable_model_summary=False,
    )
    trainer.fit(
        Lesson(recipe, network, crops, workers),
        ckpt_path=checkpoint if checkpoint.exists() else None,
        weights_only=True,
    )
    bundle = make_bundle(network, recipe.architecture, recipe.thresholds)
    if start:
        for name, values in bundle.parameters.items():
            values += recipe.keep_start * (start.parameters[name] - values)
    path = out / "model.fvm"
    write_bundle(bundle, path)
    return path
