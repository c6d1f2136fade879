from itertools import product

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fragvision import InputError, SizeCurve
from fragvision.settings import Simulated
from fragvision.training.labelled import is_fragment, read_labelled
from fragvision.training.simulator.rocks import draw_sizes, sieve_size
from fragvision.training.simulator.scenes import simulate
from fragvision.training.simulator.truth import read_truth


@pytest.mark.parametrize(
    ("sides", "opening"),
    # A thin slab passes along the diagonal of the opening.
    [((5, 2, 1.5), 2), ((1, 1, 1), 1), ((9, 4, 0.4), 4.4 / 2**0.5)],
)
@pytest.mark.parametrize("seed", range(3))
def test_sieve_size_of_a_box_in_any_pose(sides, opening, seed):
    box = np.array(list(product((0, 1), repeat=3))) * sides
    turned = Rotation.random(rng=seed).apply(box)
    assert sieve_size(turned) == pytest.approx(opening, rel=0.02)


def test_drawn_sizes_have_the_wanted_mass_curve():
    sizes = draw_sizes(np.random.default_rng(0), median=100, uniformity=2, smallest=10, cubes=2e10)
    curve = SizeCurve(sizes, sizes**3)
    assert curve.percentile(50) == pytest.approx(100, rel=0.03)
    assert curve.percentile(80) == pytest.approx(100 * np.log2(5) ** 0.5, rel=0.03)


def test_each_label_is_the_rock_of_that_number(belt):
    areas = np.bincount(belt.photo.labels[is_fragment(belt.photo.labels)])[1:]
    ratio = (np.sqrt(areas) / belt.sieve_mm[: len(areas)])[areas > 0]
    assert 0.8 < np.median(ratio) < 1.25
    assert ratio.max() < 1.8


@pytest.mark.parametrize("kind", Simulated)
def test_a_scene_depends_on_its_seed_alone(kind):
    first, again, other = (simulate(kind, seed=s, side_px=128).photo.rgb for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_command_writes_labels_and_truth(command, tmp_path):
    assert (
        command("simulate", "pile", "--out", ".", "--side-px", 128, "--mm-per-px", 5).returncode
        == 0
    )
    scene = simulate(Simulated.PILE, seed=0, side_px=128)
    truth, mm_per_px = read_truth(tmp_path / "pile0.jpg")
    assert np.array_equal(read_labelled(tmp_path / "pile0.jpg").labels, scene.photo.labels)
    assert mm_per_px == 5
    assert truth.percentile(80) == pytest.approx(5 * scene.curve.percentile(80), rel=1e-4)


def test_rocks_that_do_not_suit_the_frame_are_refused():
    with pytest.raises(InputError, match="to 128 mm"):
        simulate(Simulated.PILE, seed=0, p50_mm=500)
