import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from fragvision.devices.cpu import CPU
from fragvision.measure.fragments import measure
from fragvision.scale.perspective import Scale


def table(labels, mm_per_px=1.0):
    labels = np.ascontiguousarray(labels, np.int32)
    return measure(CPU, labels[None], np.array([labels.max()]), [Scale.uniform(mm_per_px)])[0]


@pytest.mark.parametrize("degrees", [0, 3, 10, 17, 26.565, 30, 45, 60, 77, 90, 135])
def test_a_rectangle_reads_its_width_at_any_angle(degrees):
    y, x = np.indices((160, 160)) - 79.7
    x += 0.13
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    found = table((abs(x * cos + y * sin) < 50) & (abs(y * cos - x * sin) < 20))
    assert found.feret_min_mm[0] == pytest.approx(40, abs=0.6)
    assert found.feret_max_mm[0] == pytest.approx(np.hypot(40, 100), abs=1.2)
    assert found.solidity[0] == 1
    assert found.roundness[0] == pytest.approx(4 * np.pi * 4000 / 280**2, abs=0.02)


def test_the_shapes_of_a_disc_and_of_a_square_with_a_corner_hidden():
    y, x = np.indices((100, 100)) - 49.6
    disc, notched = table(np.hypot(x, y) < 40), table((x < 0) | (y < 0))
    assert (disc.roundness[0], disc.elongation[0]) == pytest.approx((1, 1), abs=0.03)
    assert notched.solidity[0] == pytest.approx(0.75 / 0.875, abs=0.005)


def test_ninety_thousand_fragments_are_all_counted():
    labels = np.kron(np.arange(1, 90_001).reshape(300, 300), np.pad(np.ones((3, 4)), (0, 1)))
    assert table(labels).feret_min_mm.tolist() == [3] * 90_000


def test_a_tilted_scale_is_read_at_each_fragment():
    labels = np.zeros((1, 100, 50), np.int32)
    labels[0, 8:13, :9], labels[0, 85:96, :30] = 1, 2
    (found,) = measure(CPU, labels, np.array([2]), [Scale(0.425, per_y=0.0075)])
    assert found.feret_min_mm == pytest.approx([10, 10])


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 7), (7, 1), (2, 2), (3, 9)])
def test_the_smallest_blocks(rows, columns):
    found = table(np.pad(np.ones((rows, columns)), 2), mm_per_px=2)
    assert found.feret_min_mm[0] == 2 * min(rows, columns)
    assert found.area_mm2[0] == 4 * rows * columns
    assert not found.cut[0]


@pytest.mark.parametrize("seed", range(8))
def test_ragged_and_scattered_shapes_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=rng.integers(30, 90, 2)), 1 + seed / 4)
    pieces, _ = ndimage.label(field > 0.02)
    labels = np.where(pieces, pieces % 11 * 2, 0)  # several pieces to a label, and unused numbers
    found = table(labels)

    assert found.label.tolist() == np.unique(labels[labels > 0]).tolist()
    for i, label in enumerate(found.label):
        points = np.argwhere(labels == label)
        assert found.area_px[i] == len(points)
        assert (found.y_px[i], found.x_px[i]) == pytest.approx(points.mean(axis=0))
        assert found.cut[i] == (points.min() == 0 or (points + 1 == labels.shape).any())
        assert found.feret_max_mm[i] == pytest.approx(pdist(points).max(initial=0) + 1)
        if np.linalg.matrix_rank(points - points[0]) == 2:
            centres = np.ptp(points @ ConvexHull(points).equations[:, :2].T, axis=0).min()
            assert centres < found.feret_min_mm[i] <= centres + 1 + 1e-9


def test_each_frame_of_a_batch_has_its_own_table():
    labels = np.zeros((3, 8, 8), np.int32)
    labels[0, 5:], labels[2, :2], labels[2, 3:5, 1:4] = 1, 1, 2
    found = measure(CPU, labels, np.array([1, 0, 2]), [Scale(1)] * 3)
    assert [f.area_px.tolist() for f in found] == [[24], [], [16, 6]]
    assert found[2].cut.tolist() == [True, False]
