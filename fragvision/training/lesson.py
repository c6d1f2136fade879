"""What Lightning is given: the crops, the loss and the optimiser of one recipe."""

from collections.abc import Callable
from functools import partial
from typing import Any

import lightning
import torch
from timm.optim import muon
from torch import Tensor
from torch.utils.data import DataLoader

from fragvision.errors import InputError
from fragvision.runtimes.bundle import read_bundle
from fragvision.runtimes.mixed import usual_precision
from fragvision.runtimes.network import folded_network
from fragvision.settings import Family, Precision, Processor
from fragvision.training.crops import Crops
from fragvision.training.losses import boxes_of, map_loss
from fragvision.training.recipe import Recipe

ORTHOGONALISE = muon.zeropower_via_newtonschulz


class Lesson(lightning.LightningModule):
    def __init__(self, recipe: Recipe, network: Any, crops: Crops, workers: int) -> None:
        super().__init__()
        self.recipe, self.crops, self.workers = recipe, crops, workers
        self.network = network.train().to(memory_format=torch.channels_last)
        self.teacher: Callable[[Tensor], Tensor] | None = None

    def on_train_start(self) -> None:
        if self.recipe.teacher:
            # Only its method is kept, so that the teacher is neither trained nor checkpointed.
            teacher = folded_network(read_bundle(self.recipe.teacher), Precision.FP32)
            self.teacher = teacher.to(self.device).forward

    def train_dataloader(self) -> DataLoader[Any]:
        batch, devices = self.recipe.batch, self.trainer.world_size
        to_come = range(self.global_step * batch, self.recipe.steps * batch)
        own = iter(to_come[self.global_rank :: devices])
        # An iterator has no length, which Lightning would take for an epoch's when it resumes.
        return DataLoader(self.crops, batch // devices, sampler=own, num_workers=self.workers)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["plan"] = repr(self.recipe)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not self.recipe.continues(checkpoint["plan"]):
            raise InputError("this folder holds a run of another recipe; use another --out")

    def training_step(self, batch: list[Tensor]) -> Tensor:
        frames, targets = batch
        if self.recipe.architecture.family == Family.UNET:
            taught = self.teacher(frames) if self.teacher else None
            loss = map_loss(self.network.logits(frames), targets, taught)
        else:
            loss = self.network.loss(frames, targets, [boxes_of(labels) for labels in targets])
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> Any:
        if usual_precision(Processor(self.device.type)) is not Precision.BF16:
            # Muon offers no choice but BF16, which is hundreds of times slower where emulated.
            muon.zeropower_via_newtonschulz = partial(ORTHOGONALISE, dtype=torch.float32)
        recipe, groups = self.recipe, []
        warm_up = min(100, recipe.steps / 5)
        for name, parameter in self.network.named_parameters():
            rate = recipe.encoder_rate if "encoder" in name.split(".") else 1
            decay = recipe.weight_decay if parameter.ndim > 1 else 0
            groups.append((rate, decay, parameter))
        optimizer = muon.Muon(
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
            optimizer, lambda step: min((step + 1) / warm_up, 1, (1 - step / recipe.steps) / 0.7)
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]
