import cv2
import numpy as np
import pytest

from fragvision.settings import Simulated
from fragvision.training.labelled import is_fragment, read_labelled
from fragvision.training.simulator.pour import pour
from fragvision.training.simulator.rocks import random_shape
from fragvision.training.simulator.scenes import render, simulate

# The frame's side, and the boulder's box as left, top, width and height.
PLACES = {
    "most of the frame": (1024, 15, 40, 995, 950),
    "cut by the frame": (1024, -350, 150, 900, 800),
    "across four tiles": (1800, 450, 500, 900, 800),
}


def check_boulder(result, boulder):
    """It is one fragment and all of the oversize, and the gravel has been found too."""
    assert (result.fragments.feret_min_mm < 60).sum() > 150
    largest = result.labels == result.fragments.label[result.fragments.area_px.argmax()]
    assert (largest & boulder).sum() / (largest | boulder).sum() > 0.85
    assert 100 - result.curve.passing(250) == pytest.approx(100 * boulder.mean(), rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_a_boulder_dropped_on_gravel_is_one_fragment(analyzer, seed):
    rng, gravel = np.random.default_rng(seed), 2500
    shapes = [random_shape(rng, roundness=0.2) for _ in range(8)]
    sizes = np.append(rng.uniform(15, 35, gravel), 420)
    places = np.vstack([rng.uniform(0, 1024, (gravel, 2)), [512, 512]])
    floor = np.zeros((1024, 1024), np.float32)
    surface = pour(rng, floor, shapes, sizes, places, tumble=0.3, sink=0.15, hop_px=15)
    photo, _ = render(rng, Simulated.PILE, surface, np.array([0, 1024]), 30, clutter=False)
    result = analyzer.analyze(photo.rgb, mm_per_px=1)
    check_boulder(result, photo.labels == gravel + 1)


def pasted(source, gravel, place):
    """The source's largest whole rock on the gravel, with no shadow."""
    side, left, top, width, height = PLACES[place]
    areas = np.bincount(source.labels[is_fragment(source.labels)], minlength=2**16)
    areas[np.r_[source.labels[[0, -1]].ravel(), source.labels[:, [0, -1]].ravel()]] = 0
    own = source.labels == areas.argmax()
    x, y, w, h = cv2.boundingRect(own.view(np.uint8))
    move = np.array([[width / w, 0, left - x * width / w], [0, height / h, top - y * height / h]])
    boulder = cv2.warpAffine(own * 1.0, move, (side, side)) > 0.5
    rock = cv2.warpAffine(source.rgb, move, (side, side), flags=cv2.INTER_CUBIC)
    return np.where(boulder[..., None], rock, np.tile(gravel, (2, 2, 1))[:side, :side]), boulder


@pytest.mark.parametrize("place", PLACES)
def test_a_real_boulder_among_gravel(analyzer, pile, real_data, place):
    rgb, boulder = pasted(read_labelled(real_data / "train/muckpile/137.jpg"), pile, place)
    check_boulder(analyzer.analyze(rgb, mm_per_px=1), boulder)


@pytest.mark.parametrize("place", PLACES)
def test_a_smooth_boulder_among_gravel(analyzer, pile, place):
    smooth = simulate(Simulated.BELT, seed=3005, p50_mm=128, clutter=False).photo
    rgb, boulder = pasted(smooth, pile, place)
    check_boulder(analyzer.analyze(rgb, mm_per_px=1), boulder)
