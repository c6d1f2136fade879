"""Train any family from a recipe, with Lightning."""

import logging
import operator
import os
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.callbacks.progress.tqdm_progress import Tqdm
from lightning.pytorch.loggers import CSVLogger
from torch import nn

from fragvision.errors import InputError
from fragvision.runtimes.bundle import Bundle, Preprocessing, read_bundle, write_bundle
from fragvision.runtimes.mixed import usual_precision
from fragvision.runtimes.network import build_network, load_network
from fragvision.settings import Family, Precision, Processor
from fragvision.training.bundling import make_bundle
from fragvision.training.crops import Crops
from fragvision.training.curves import plot_losses
from fragvision.training.integer_graph import with_integers
from fragvision.training.lesson import Lesson
from fragvision.training.recipe import Recipe

CHECKPOINT_STEPS = 100
CALIBRATION_CROPS = 40
MIXED = {Precision.FP32: "32-true", Precision.FP16: "16-mixed", Precision.BF16: "bf16-mixed"}


def train(
    recipe: Recipe,
    data: Path,
    out: Path,
    *,
    start: Bundle | None = None,
    workers: int = 0,
    devices: int = 1,
) -> Path:
    """Write `out/model.fvm`. A run that was killed goes on from its last checkpoint in `out`.

    Each of the `devices`, which are GPUs or else processes, takes its share of every batch.
    """
    check(recipe, start, devices)
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    lightning.seed_everything(recipe.seed, verbose=False)
    if sys.platform == "linux":  # the processes of one machine need talk only to each other
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    crops, checkpoint = Crops(recipe, data), out / "checkpoint.ckpt"
    network = _network(recipe, start, fresh=not checkpoint.exists())
    saver = ModelCheckpoint(
        out, checkpoint.stem, every_n_train_steps=CHECKPOINT_STEPS, enable_version_counter=False
    )
    place = Processor.CUDA if torch.cuda.is_available() else Processor.CPU
    precision = MIXED[usual_precision(place)] if recipe.precision == "auto" else recipe.precision
    trainer = lightning.Trainer(
        max_steps=recipe.steps,
        accelerator=place.value,
        devices=devices,
        strategy="ddp_spawn_find_unused_parameters_true" if devices > 1 else "auto",
        use_distributed_sampler=False,
        precision=precision,  # type: ignore[arg-type]
        logger=CSVLogger(out, "log", flush_logs_every_n_steps=CHECKPOINT_STEPS),
        log_every_n_steps=min(10, recipe.steps),
        callbacks=[saver, _Progress()],
        enable_model_summary=False,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice on its own settings
        trainer.fit(
            Lesson(recipe, network, crops, workers),
            ckpt_path=checkpoint if checkpoint.exists() else None,
            weights_only=True,
        )
    bundle = make_bundle(network, recipe.architecture, recipe.thresholds)
    if start and recipe.keep_start:
        for name, values in bundle.parameters.items():
            values += recipe.keep_start * (start.parameters[name] - values)
    shown = [crops[i][0] for i in range(min(recipe.steps, CALIBRATION_CROPS))]
    path = out / "model.fvm"
    write_bundle(with_integers(bundle, np.stack(shown)), path)
    plot_losses(out / "log", out / "loss.png")
    return path


def check(recipe: Recipe, start: Bundle | None, devices: int) -> None:
    if start and start.architecture != recipe.architecture:
        blocks = start.architecture.blocks
        deeper = all(map(operator.ge, recipe.architecture.blocks, blocks)) and not recipe.keep_start
        if not deeper or replace(recipe.architecture, blocks=blocks) != start.architecture:
            raise InputError(
                "the recipe's architecture must be the start's, or with no keep_start differ only "
                f"by more blocks: {start.architecture}"
            )
    if start and not start.parameters:
        raise InputError("an ONNX export cannot be trained further; start from its .pt file")
    if recipe.keep_start and (not start or start.network):
        raise InputError("this recipe has keep_start, so it needs a bundle to --start from")
    if recipe.teacher and read_bundle(recipe.teacher).architecture.family != Family.UNET:
        raise InputError(f"{recipe.teacher} predicts no maps, so it cannot be a teacher")
    if recipe.batch % devices:
        raise InputError(f"a batch of {recipe.batch} cannot be shared by {devices} devices")
    if 0 < torch.cuda.device_count() < devices:
        raise InputError(f"there are {torch.cuda.device_count()} GPUs, not {devices}")


def _network(recipe: Recipe, start: Bundle | None, *, fresh: bool) -> nn.Module:
    if start and not start.network:
        if start.architecture == recipe.architecture:
            return load_network(start)
        deeper = build_network(recipe.architecture, start.preprocessing)
        for module in deeper.modules():  # so each new block begins by changing nothing
            if isinstance(module, nn.BatchNorm2d):
                nn.init.zeros_(module.weight)
        deeper.load_state_dict(load_network(start).state_dict(), strict=False)
        return deeper
    pretrained = fresh and bool(recipe.architecture.encoder)
    if pretrained:
        message = "The weights of %s come from Hugging Face, unless they are cached."
        logging.getLogger(__name__).warning(message, recipe.architecture.encoder)
    network = build_network(recipe.architecture, Preprocessing(), pretrained=pretrained)
    if start:  # a YOLO checkpoint, whose heads may be for other classes
        network.get_submodule("model").load(start.network.model, verbose=False)  # type: ignore[operator]
    return network


class _Progress(TQDMProgressBar):
    """Steps of the whole run, on standard error."""

    def init_train_tqdm(self) -> Tqdm:
        return Tqdm(file=sys.stderr, mininterval=1 if sys.stderr.isatty() else 30, unit="step")

    def on_train_epoch_start(self, trainer: lightning.Trainer, *_: object) -> None:
        bar = self.train_progress_bar
        bar.total, bar.initial, bar.n = trainer.max_steps, trainer.global_step, trainer.global_step
        bar.disable = self.is_disabled

    def on_train_batch_end(self, trainer: lightning.Trainer, *_: object) -> None:  # type: ignore[override]
        bar = self.train_progress_bar
        bar.set_postfix(loss=trainer.progress_bar_metrics.get("loss"), refresh=False)
        bar.update(trainer.global_step - bar.n)
