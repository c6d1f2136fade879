from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fragvision import InputError
from fragvision.runtimes.bundle import read_bundle
from fragvision.runtimes.maps import COUNT, FRAGMENT
from fragvision.runtimes.onnx_runtime import OnnxRuntime
from fragvision.shipped import model_path
from fragvision.training import trainer
from fragvision.training.agreement import matched_areas
from fragvision.training.collage import lay_boulder, paste
from fragvision.training.crops import Crops
from fragvision.training.labelled import NOT_ROCK, UNJUDGED, Labelled, is_fragment, write_labelled
from fragvision.training.losses import boxes_of, map_loss
from fragvision.training.recipe import read_recipe
from fragvision.training.targets import target_instances, target_maps

RECIPE = """
steps = {steps}
batch = 4
crop_px = 64
learning_rate = 0.03
precision = "32-true"
architecture = {{widths = [8, 8, 8, 8], blocks = [0, 0, 0, 0], decoder = [8, 8, 8, 8]}}
sources = [{{folder = "discs", zoom = [0.4, 1.2], paste = {paste}, backdrop = 1, harsh = {paste}}}]
"""


@pytest.fixture
def discs(tmp_path):
    y, x = np.indices((192, 192))
    labels = (np.hypot(y % 48 - 24, x % 48 - 24) < 17) * (1 + y // 48 * 4 + x // 48)
    rgb = np.where(labels, 200, 40).astype(np.uint8)[..., None].repeat(3, axis=2)
    (tmp_path / "discs").mkdir()
    write_labelled(sample := Labelled(rgb, labels.astype(np.uint16)), tmp_path / "discs/0.jpg")
    return sample


def recipe(folder, steps, paste=0.3):
    (folder / "recipe.toml").write_text(RECIPE.format(steps=steps, paste=paste))
    return read_recipe(folder / "recipe.toml")


def test_the_command_trains_a_bundle_that_has_learnt(command, discs, tmp_path):
    recipe(tmp_path, 200)
    assert command("train", "recipe.toml", "--data", ".", "--out", "run").returncode == 0
    bundle = read_bundle(tmp_path / "run/model.fvm")
    for runtime in (OnnxRuntime(bundle), OnnxRuntime(bundle, "int8", bundle.integer_graph)):
        found = runtime(discs.rgb[None])[0, FRAGMENT]
        assert ((found > 0.5) == (discs.labels[::2, ::2] > 0)).mean() > 0.9
    assert bundle.integer_graph


def test_a_killed_run_resumes_to_the_same_weights(discs, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_STEPS", 4)
    plan, step = recipe(tmp_path, 12), trainer.Lesson.training_step
    unbroken = read_bundle(trainer.train(plan, tmp_path, tmp_path / "unbroken"))
    steps = []

    def dying_once(self, batch):
        steps.append(self.global_step)
        if len(steps) == 7:
            raise MemoryError
        return step(self, batch)

    monkeypatch.setattr(trainer.Lesson, "training_step", dying_once)
    with pytest.raises(MemoryError):
        trainer.train(plan, tmp_path, tmp_path / "killed")
    resumed = read_bundle(trainer.train(plan, tmp_path, tmp_path / "killed"))
    assert steps == [*range(7), *range(4, 12)]
    assert resumed.sha256 == unbroken.sha256


def test_a_run_is_not_resumed_under_another_recipe(discs, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_STEPS", 1)
    trainer.train(recipe(tmp_path, 1), tmp_path, tmp_path / "run")
    with pytest.raises(InputError, match="another recipe"):
        trainer.train(recipe(tmp_path, 2), tmp_path, tmp_path / "run")


def test_a_start_of_another_shape_is_refused(discs, tmp_path):
    with pytest.raises(InputError, match="architecture"):
        trainer.train(recipe(tmp_path, 1), tmp_path, tmp_path / "run", start=read_bundle("fast"))


def test_added_blocks_begin_by_changing_nothing(discs, tmp_path, pile):
    start = read_bundle("fast")
    deeper = replace(start.architecture, blocks=[n + 1 for n in start.architecture.blocks])
    plan = replace(recipe(tmp_path, 1), architecture=deeper)
    trainer.check(plan, start, 1)
    frames = pile[None, :128, :128].copy()
    grown = trainer._network(plan, start, fresh=True).eval()(torch.tensor(frames))
    assert np.abs(grown.detach().numpy() - OnnxRuntime(start)(frames)).max() < 1e-4


def test_keep_start_averages_with_the_starting_weights(discs, tmp_path):
    plan = recipe(tmp_path, 30)
    start = read_bundle(trainer.train(plan, tmp_path, tmp_path / "start"))
    plain, mixed = (
        read_bundle(
            trainer.train(replace(plan, keep_start=k), tmp_path, tmp_path / str(k), start=start)
        )
        for k in (0, 0.25)
    )
    first, last, between = (b.parameters["head.bias"] for b in (start, plain, mixed))
    assert not np.allclose(first, last)
    assert np.allclose(between, 0.25 * first + 0.75 * last)


def test_a_teacher_changes_what_is_learnt(discs, tmp_path):
    alone, taught = (
        read_bundle(
            trainer.train(replace(recipe(tmp_path, 3), teacher=t), tmp_path, tmp_path / f"run{t}")
        )
        for t in ("", "fast")
    )
    assert alone.parameters.keys() == taught.parameters.keys()
    assert alone.sha256 != taught.sha256


def test_crops_keep_photo_and_targets_aligned(discs, tmp_path):
    crops = Crops(recipe(tmp_path, 1, paste=0), tmp_path)
    scores = []
    for rgb, targets in map(crops.__getitem__, range(30)):
        grey = rgb.reshape(32, 2, 32, 2, 3).mean(axis=(1, 3, 4))
        scores.append(np.corrcoef(grey.ravel(), targets[FRAGMENT].ravel())[0, 1])
    assert np.median(scores) > 0.97


@pytest.mark.parametrize("seed", range(6))
def test_pasted_fragments_bring_their_labels(discs, seed):
    belt = Labelled(np.zeros_like(discs.rgb), np.full_like(discs.labels, NOT_ROCK))
    pasted = paste(np.random.default_rng(seed), discs, belt)
    assert np.array_equal(pasted.rgb[..., 0] > 120, is_fragment(pasted.labels))


def test_unjudged_pixels_teach_nothing():
    labels = np.ones((32, 32), np.uint16)
    labels[:, 16:] = UNJUDGED
    logits = torch.zeros((1, COUNT, 16, 16), requires_grad=True)
    map_loss(logits, torch.tensor(target_maps(labels))[None]).backward()
    assert not logits.grad[..., 8:].any()
    assert logits.grad[:, FRAGMENT, :, :8].all()


def test_labels_of_another_size_are_named(discs, tmp_path):
    write_labelled(Labelled(discs.rgb, discs.labels[1:]), tmp_path / "discs/1.jpg")
    with pytest.raises(InputError, match=r"1\.png: labels of shape"):
        Crops(recipe(tmp_path, 1), tmp_path)


@pytest.mark.parametrize(("right", "wrong"), [("batch", "bach"), ("crop_px = 64", "crop_px = 70")])
def test_a_mistake_in_a_recipe_is_named(tmp_path, right, wrong):
    (tmp_path / "r.toml").write_text(RECIPE.format(steps=1, paste=0).replace(right, wrong))
    with pytest.raises(InputError, match=wrong.split()[0]):
        read_recipe(tmp_path / "r.toml")


@pytest.mark.parametrize(("model", "last"), [("accurate", "completed"), ("fast", "distilled")])
def test_the_last_recipe_describes_its_model(model, last):
    plan = read_recipe(Path(model_path(model)).with_name(f"{model}-{last}.toml"))
    bundle = read_bundle(model)
    assert (plan.architecture, plan.thresholds) == (bundle.architecture, bundle.thresholds)


def test_twins_overlap_by_more_than_half():
    area, matched = matched_areas(
        np.array([[1, 1, 1, 0, 3, 3, 0, 0]]), np.array([[2, 2, 0, 0, 1, 1, 1, 1]])
    )
    assert (area.tolist(), matched.tolist()) == ([3, 2, 4, 2], [True, False, False, True])


def test_two_processes_share_each_batch_and_learn_together(discs, tmp_path):
    plan = recipe(tmp_path, 150)
    bundle = read_bundle(trainer.train(plan, tmp_path, tmp_path / "run", devices=2))
    found = OnnxRuntime(bundle)(discs.rgb[None])[0, FRAGMENT]
    assert ((found > 0.5) == (discs.labels[::2, ::2] > 0)).mean() > 0.9

    def crops(rank):
        lesson = trainer.Lesson(plan, torch.nn.Identity(), Crops(plan, tmp_path), 0)
        lesson._trainer = SimpleNamespace(world_size=2, global_rank=rank, global_step=148)
        return list(lesson.train_dataloader().batch_sampler)

    assert [crops(0), crops(1)] == [[[592, 594], [596, 598]], [[593, 595], [597, 599]]]


@pytest.mark.parametrize("seed", range(6))
def test_a_laid_boulder_brings_its_label(discs, seed):
    y, x = np.indices(discs.labels.shape)
    own = np.hypot(y - 90, x - 99) < 50
    quarry = Labelled(
        np.dstack([own * np.uint8(200)] * 2 + [0 * own.view("u1")]), own * np.uint16(5)
    )
    belt = Labelled(np.full_like(discs.rgb, 90), np.full_like(discs.labels, NOT_ROCK))
    laid = lay_boulder(np.random.default_rng(seed), quarry, belt)
    yellow = laid.rgb[..., 2] < laid.rgb[..., 0] / 2
    assert (
        (yellow & is_fragment(laid.labels)).sum()
        > 0.9 * (yellow | is_fragment(laid.labels)).sum()
        > 0
    )


def test_a_mirrored_fragment_is_two_objects_each_with_its_box():
    labels = np.zeros((40, 40), np.uint16)
    labels[5:15, 2:12] = labels[5:15, 25:40] = 7
    labels[30:, 30:], labels[20:22, :2] = UNJUDGED, 9
    boxes = boxes_of(torch.tensor(target_instances(labels)))
    assert boxes.tolist() == [[2, 5, 12, 15], [25, 5, 40, 15]]


def test_a_run_of_the_first_release_is_recognised(tmp_path):
    recorded = (
        "Recipe(architecture=Architecture(encoder='', widths=[8, 8, 8, 8], blocks=[0, 0, 0, 0], "
        "decoder=[8, 8, 8, 8], decoder_blocks=1), thresholds=Thresholds(fragment=0.5), "
        "sources=[Source(folder='discs', share=1.0, zoom=[0.4, 1.2], paste=0.3, backdrop=1, "
        "harsh=0.3)], steps=9, batch=4, crop_px=64, learning_rate=0.03, encoder_rate=0.2, "
        "weight_decay=0.05, keep_start=0.0, teacher='', precision='bf16-mixed', seed=0)"
    )
    assert [recipe(tmp_path, steps).continues(recorded) for steps in (9, 10)] == [True, False]
