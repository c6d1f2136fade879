import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fragvision import InputError, Line, Plane, Rangefinder, Region
from fragvision.devices.cpu import CPU
from fragvision.measure.clipping import clip
from fragvision.scale.perspective import Scale

FRAME = np.zeros((800, 1200, 3), np.uint8)  # 36 x 24, so a 30 mm lens is 1,000 px long
CENTRE = np.array([599.5, 399.5])


def seen(points_mm, tilt_deg, roll_deg=0):
    """Pixels and true pixels per mm of points on a plane 5 m from a pinhole camera."""
    pose = Rotation.from_euler("xz", [-tilt_deg, roll_deg], degrees=True)
    space = pose.apply(np.pad(points_mm, [(0, 0), (0, 1)])) + np.array([0, 0, 5000])
    return CENTRE + 1000 * space[:, :2] / space[:, 2:], 1000 / space[:, 2]


@pytest.mark.parametrize(("tilt", "roll"), [(0, 0), (20, 0), (50, 0), (40, 70), (-30, 200)])
@pytest.mark.parametrize("way", [1, -1])
def test_four_points_give_the_scale_everywhere(tilt, roll, way):
    corners = np.array([[0, 0], [900, 0], [900, 600], [0, 600]]) * [way, 1] + [300, -800]
    scale = Plane(seen(corners, tilt, roll)[0], 900, 600).locate(FRAME)
    points, truth = seen(np.random.default_rng(0).uniform(-1500, 1500, (20, 2)), tilt, roll)
    assert scale.nearness(*points.T) == pytest.approx(truth, rel=2e-3)


@pytest.mark.parametrize("tilt", [0, 45])
def test_a_rangefinder_gives_the_scale_everywhere(tilt):
    points, truth = seen(np.random.default_rng(0).uniform(-1500, 1500, (20, 2)), tilt)
    assert Rangefinder(5, 30, tilt).locate(FRAME).nearness(*points.T) == pytest.approx(truth)


def test_a_ruler_gives_the_scale_and_is_not_rock(fast, pile):
    rgb = pile.copy()
    rgb[490:530, 300:700] = 200
    rgb[488:490, 300:700] = rgb[530:533, 300:700] = 20
    result = fast.analyze(rgb, scale=Line((300, 510), (700, 510), 1000))
    assert result.fragments.area_mm2 == pytest.approx(2.5**2 * result.fragments.area_px)
    assert (result.labels[495:525, 310:690] > 0).mean() < 0.05


def test_a_ruler_in_pieces_goes_whole_and_the_stones_under_a_tape_stay():
    labels = np.zeros((200, 600), np.int32)
    labels[80:120, 100:190], labels[80:120, 300:400] = 1, 2
    cv2.circle(labels, (450, 100), 45, 3, cv2.FILLED)
    clip(CPU, labels, 3, np.zeros(labels.shape, bool), ((100, 100), (500, 100)))
    assert np.unique(labels).tolist() == [0, 3]


def test_the_horizon_is_left_out(fast, pile):
    result = fast.analyze(pile, scale=Scale(-0.2, per_y=0.001))
    assert 300 < result.fragments.y_px.min() < 320
    assert 0 < result.curve.percentile(20) < result.curve.top_size_mm < np.inf


def test_a_region_as_a_polygon_or_as_a_mask(fast, pile):
    mask = np.zeros(pile.shape[:2], bool)
    mask[100:701, 200:901] = True
    box, hole = [(200, 100), (900, 100), (900, 700), (200, 700)], [(0, 0), (700, 0), (0, 700)]
    drawn, masked = (
        fast.analyze(pile, mm_per_px=1, region=Region([a], [hole])) for a in (box, mask)
    )
    assert np.array_equal(drawn.labels, masked.labels)
    inside = mask & (np.indices(mask.shape).sum(axis=0) > 700)
    assert not drawn.labels[~inside].any()
    assert (drawn.labels[inside] > 0).mean() > 0.75
    assert drawn.fragments.area_px.sum() == np.count_nonzero(drawn.labels)
    on_rim = np.isin(drawn.fragments.label, drawn.labels[700])
    assert drawn.fragments.cut[on_rim].mean() > 0.8 > 0.3 > drawn.fragments.cut[~on_rim].mean()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: {"scale": Line((5, 5), (6, 5), 100)}, "apart"),
        (lambda: {"scale": Line((5, 5), (5000, 5), 100)}, "outside the photo"),
        (lambda: {"scale": Plane([(0, 0), (90, 90), (90, 0), (0, 90)], 1, 1)}, "in order"),
        (lambda: {"scale": Rangefinder(-1, 30)}, "positive"),
        (lambda: {"scale": Rangefinder(9, 30), "mm_per_px": 1}, "either"),
        (lambda: {"mm_per_px": 1, "region": Region([np.ones((9, 8), bool)])}, "8x9 px does not"),
        (lambda: {"mm_per_px": 1, "region": Region([[(0, 0), (9, 9)]])}, "three or more"),
    ],
)
def test_a_mistake_is_named(fast, make, cause):
    with pytest.raises(InputError, match=cause):
        fast.analyze(FRAME, **make())


def test_rock_at_the_end_of_the_picture_is_cut(fast, pile):
    """Whether the picture ends at the frame's side or where a mosaic has no data."""
    missing = np.indices(pile.shape[:2])[1] >= 600
    mosaic = fast.analyze(pile * ~missing[..., None], mm_per_px=1, region=Region(outside=[missing]))
    at_the_end = np.isin(mosaic.fragments.label, mosaic.labels[:, 597:])
    assert at_the_end.sum() > 10
    assert mosaic.fragments.cut[at_the_end].all()
