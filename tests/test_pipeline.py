import subprocess
import sys

import cv2
import numpy as np
import pytest

from fragvision import Analyzer, InputError, SizeCurve, read_photo
from fragvision.frames.quality import frame_flags
from fragvision.settings import Simulated
from fragvision.training.agreement import matched_areas
from fragvision.training.labelled import NOT_ROCK, is_fragment, list_labelled, read_labelled
from fragvision.training.simulator.scenes import simulate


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


@pytest.mark.parametrize("size", [(1, 1), (3, 700), (31, 33), (385, 391), (1, 1700)])
def test_any_size_works(fast, pile, size):
    result = fast.analyze(np.tile(pile, (1, 2, 1))[: size[0], : size[1]], mm_per_px=1)
    assert (result.labels.shape, result.labels.dtype) == (size, np.int32)
    areas = np.bincount(result.labels.ravel())
    assert result.fragments.area_px.tolist() == areas[1:][areas[1:] > 0].tolist()


@pytest.mark.parametrize(
    "change", [np.fliplr, np.flipud, np.rot90, lambda rgb: rgb[3:, 3:], lambda rgb: rgb[:-3, :-3]]
)
def test_sizes_follow_the_scale_and_not_the_framing(analyzer, pile, change):
    curve = analyzer.analyze(pile, mm_per_px=1).curve
    other = analyzer.analyze(change(pile), mm_per_px=3).curve
    for passing in (50, 80):
        assert other.percentile(passing) == pytest.approx(3 * curve.percentile(passing), rel=0.03)


def test_sizes_survive_halving_the_resolution(analyzer, pile):
    half = cv2.resize(pile, None, None, 0.5, 0.5, cv2.INTER_AREA)
    curve, other = (
        analyzer.analyze(pile, mm_per_px=1).curve,
        analyzer.analyze(half, mm_per_px=2).curve,
    )
    for passing in (50, 80):
        assert other.percentile(passing) == pytest.approx(curve.percentile(passing), rel=0.08)


@pytest.mark.parametrize(
    ("flag", "spoil"),
    [
        ("blurred", lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 4)),
        ("blurred", lambda rgb: cv2.blur(rgb, (1, 21))),
        ("dark", lambda rgb: rgb // 10),
        ("blown out", lambda rgb: cv2.convertScaleAbs(rgb, alpha=2.5)),
    ],
)
def test_a_spoilt_frame_is_flagged_and_not_pooled(fast, pile, flag, spoil):
    good, bad = fast.analyze_many([pile, spoil(pile)], mm_per_px=1)
    assert (good.flags, bad.flags) == ((), (flag,))
    assert SizeCurve.pool([good.curve, bad.curve]).percentile(80) == good.curve.percentile(80)
    assert fast.analyze(spoil(pile), mm_per_px=1, keep_flagged=True).curve.trusted


def test_a_white_sky_is_no_fault(fast, pile):
    assert not fast.analyze(np.vstack([np.full_like(pile[:600], 255), pile]), mm_per_px=1).flags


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


@pytest.mark.parametrize("seed", range(20))
def test_a_few_stones_are_enough_to_judge_blur(seed):
    rng, rgb = np.random.default_rng(seed), np.full((600, 800, 3), 40, np.uint8)
    for centre in rng.uniform(100, 500, (3, 2)):
        corners = cv2.boxPoints((centre, (100, 60), 15 * seed)).astype(np.int32)
        cv2.fillConvexPoly(rgb, corners, (170, 160, 150))
    assert (frame_flags(rgb), frame_flags(cv2.GaussianBlur(rgb, (0, 0), 6))) == ((), ("blurred",))
