import subprocess
import sys

import cv2
import numpy as np
import pytest

from fragvision import Analyzer, InputError, read_photo
from fragvision.settings import Simulated
from fragvision.training.agreement import matched_areas
from fragvision.training.labelled import NOT_ROCK, is_fragment, list_labelled, read_labelled
from fragvision.training.simulator.pour import pour
from fragvision.training.simulator.rocks import random_shape
from fragvision.training.simulator.scenes import _render, simulate


def area_f1(truth, labels):
    area, matched = matched_areas(truth * is_fragment(truth), labels)
    return np.average(matched, weights=area)


def test_stones_on_a_belt_are_found_and_the_belt_is_not(analyzer, belt):
    labels = analyzer.analyze(belt.photo.rgb, mm_per_px=1).labels
    assert area_f1(belt.photo.labels, labels) > 0.85
    assert (labels[belt.photo.labels == NOT_ROCK] > 0).mean() < 0.02


@pytest.mark.parametrize("seed", range(3000, 3004))
def test_a_view_without_rock_is_not_outlined(analyzer, seed):
    rgb = simulate(Simulated.BARE, seed=seed).photo.rgb
    assert analyzer.analyze(rgb, mm_per_px=1).fragments.area_px.sum() < 0.002 * 512**2


def test_a_blank_frame_has_no_p80(analyzer):
    result = analyzer.analyze(np.zeros((300, 300, 3), np.uint8), mm_per_px=1)
    assert np.isnan(result.curve.percentile(80))


@pytest.mark.parametrize("seed", range(3))
def test_a_boulder_dropped_on_gravel_is_one_fragment(analyzer, seed):
    rng, gravel = np.random.default_rng(seed), 2500
    shapes = [random_shape(rng, roundness=0.2) for _ in range(8)]
    sizes = np.append(rng.uniform(15, 35, gravel), 420)
    places = np.vstack([rng.uniform(0, 1024, (gravel, 2)), [512, 512]])
    floor = np.zeros((1024, 1024), np.float32)
    surface = pour(rng, floor, shapes, sizes, places, tumble=0.3, sink=0.15, hop_px=15)
    photo = _render(rng, Simulated.PILE, surface, np.array([0, 1024]), 30, clutter=False)
    result = analyzer.analyze(photo.rgb, mm_per_px=1)
    assert largest_overlap(result, photo.labels == gravel + 1) > 0.85


def largest_overlap(result, boulder):
    """IoU of the largest fragment with the boulder. The gravel must have been found too."""
    assert (result.fragments.feret_min_mm < 60).sum() > 500
    largest = result.labels == result.fragments.label[result.fragments.area_px.argmax()]
    return (largest & boulder).sum() / (largest | boulder).sum()


def boulder_overlap(analyzer, source, gravel):
    """Paste the source's largest rock, 900 px long, across four tiles of gravel. Gives the IoU."""
    own = source.labels == np.bincount(source.labels[is_fragment(source.labels)]).argmax()
    left, top, width, height = cv2.boundingRect(own.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    rock = cv2.resize(source.rgb[box], (900, 800), interpolation=cv2.INTER_CUBIC)
    inside = cv2.resize(own[box] * 1.0, (900, 800)) > 0.5
    rgb, boulder = np.tile(gravel, (2, 2, 1))[:1800, :1800], np.pad(inside, [(500,), (450,)])
    rgb[boulder] = rock[inside]
    return largest_overlap(analyzer.analyze(rgb, mm_per_px=1), boulder)


def test_a_real_boulder_across_tiles_is_one_fragment_among_gravel(analyzer, pile, real_data):
    validation_photo = read_labelled(real_data / "train/muckpile/137.jpg")
    assert boulder_overlap(analyzer, validation_photo, pile) > 0.85


@pytest.mark.xfail(reason="known failure: a smooth boulder that casts no shadow is read as ground")
def test_a_smooth_boulder_across_tiles_is_one_fragment_among_gravel(analyzer, pile):
    smooth = simulate(Simulated.BELT, seed=3005, p50_mm=128, clutter=False).photo
    assert boulder_overlap(analyzer, smooth, pile) > 0.85


@pytest.mark.parametrize("size", [(1, 1), (3, 700), (31, 33), (385, 391), (1, 1700)])
def test_any_size_works(fast, pile, size):
    result = fast.analyze(np.tile(pile, (1, 2, 1))[: size[0], : size[1]], mm_per_px=1)
    assert (result.labels.shape, result.labels.dtype) == (size, np.int32)
    areas = np.bincount(result.labels.ravel())
    assert result.fragments.area_px.tolist() == areas[1:][areas[1:] > 0].tolist()


@pytest.mark.parametrize(
    "passing",
    [50, pytest.param(80, marks=pytest.mark.xfail(reason="known failure: accurate moves by 4.4%"))],
)
def test_sizes_follow_the_scale_and_not_the_orientation(analyzer, pile, passing):
    size = analyzer.analyze(pile, mm_per_px=1).curve.percentile(passing)
    turned = analyzer.analyze(np.rot90(pile), mm_per_px=3).curve.percentile(passing)
    assert turned == pytest.approx(3 * size, rel=0.04)


def test_a_pile_is_weighted_by_area_and_a_belt_by_volume(fast, belt):
    pile, layer = (fast.analyze(belt.photo.rgb, mm_per_px=2, scene=s) for s in ("pile", "belt"))
    assert np.allclose(pile.curve.weight, 4 * np.bincount(pile.labels.ravel())[1:])
    assert np.allclose(layer.curve.weight / pile.curve.weight, layer.fragments.feret_min_mm)


def test_batches_of_mixed_sizes_equal_single_frames(fast, pile):
    frames = [pile[:400, :400], pile[-400:, :400], pile[-400:, -400:], pile[:99], pile[:400, -400:]]
    results = fast.analyze_many(iter(frames), mm_per_px=1, batch=2)
    for frame, result in zip(frames, results, strict=True):
        assert np.array_equal(result.labels, fast.analyze(frame, mm_per_px=1).labels)


def test_a_camera_may_reuse_its_buffer(fast, pile):
    frames, buffer = [pile[:200, :200], pile[-200:, -200:]], np.empty((200, 200, 3), np.uint8)
    refilled = (np.add(frame, 0, out=buffer) for frame in frames)
    results = fast.analyze_many(refilled, mm_per_px=1, batch=2)
    for frame, result in zip(frames, results, strict=True):
        assert np.array_equal(result.labels, fast.analyze(frame, mm_per_px=1).labels)


@pytest.mark.parametrize(
    "frame",
    [np.zeros((9, 9, 3)), np.zeros((9, 9), np.uint8), np.zeros((0, 9, 3), np.uint8), "a.jpg"],
)
def test_a_wrong_frame_is_refused(fast, frame):
    with pytest.raises(InputError, match="uint8 RGB"):
        fast.analyze(frame, mm_per_px=1)


@pytest.mark.parametrize("mm_per_px", [0, -1, np.nan, np.inf])
def test_a_wrong_scale_is_refused(fast, pile, mm_per_px):
    with pytest.raises(InputError, match="positive"):
        fast.analyze(pile, mm_per_px=mm_per_px)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="accurate, fast"):
        Analyzer("quick")
    with pytest.raises(InputError, match="onnxruntime, torch, tensorrt"):
        Analyzer(backend="openvino")


def test_analysis_on_the_cpu_never_imports_torch():
    script = "import sys; sys.modules['torch'] = None; from fragvision.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "demo"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "P80" in done.stdout


def test_real_muck_piles_agree_with_their_labels(analyzer, real_data):
    samples = map(read_labelled, list_labelled(real_data / "check" / "muckpile"))
    scores = [area_f1(s.labels, analyzer.analyze(s.rgb, mm_per_px=1).labels) for s in samples]
    assert np.mean(scores) > 0.83


def test_a_real_belt_is_not_read_as_rock(analyzer, real_data):
    labels = analyzer.analyze(
        read_photo(real_data / "check/tunnel/img000001.jpg"), mm_per_px=1
    ).labels
    assert (labels[:, :200] > 0).mean() + (labels[:, 800:] > 0).mean() < 0.005
    assert (labels[:, 330:680] > 0).mean() > 0.15
