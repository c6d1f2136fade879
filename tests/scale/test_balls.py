import cv2
import numpy as np
import pytest

from fragvision import Balls, InputError, read_photo
from fragvision.scale.balls import find_balls

COLOURS = {
    "red": (230, 30, 30),
    "orange": (250, 130, 20),
    "yellow": (240, 220, 30),
    "green": (40, 180, 60),
    "blue": (30, 80, 220),
    "pink": (240, 60, 170),
}


def with_ball(rgb, x, y, radius, colour="red", *, shaded=True, shows=1.0, stretch=1.0):
    down, across = (np.indices(rgb.shape[:2]) - np.array([y, x])[:, None, None]) / radius
    across /= stretch
    away = np.hypot(across, down)
    light = 0.45 + 0.55 * np.clip(np.sqrt(np.abs(1 - away**2)) - 0.4 * down, 0, 1) if shaded else 1
    alpha = (np.clip((1 - away) * radius + 0.5, 0, 1) * (across < shows))[..., None]
    ball = np.asarray(light)[..., None] * COLOURS[colour]
    mixed = (rgb * (1 - alpha) + ball * alpha).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", mixed[..., ::-1])[1], cv2.IMREAD_COLOR_RGB)


@pytest.mark.parametrize("colour", COLOURS)
@pytest.mark.parametrize(
    ("y", "options"), [(300, {}), (300, {"shaded": False}), (300, {"shows": 0.3}), (12, {})]
)
def test_a_ball_whole_painted_hidden_or_cut(pile, colour, y, options):
    (ball,) = find_balls(with_ball(pile[:500, :500], 200.3, y, 41, colour, **options))
    assert (ball.x_px, ball.y_px, ball.radius_px) == pytest.approx((200.3, y, 41), abs=1.2)


def test_a_ball_that_a_wide_lens_draws_out(pile):
    (ball,) = find_balls(with_ball(pile[:600], 930, 300, 50, stretch=1.18))
    assert ball.radius_px == pytest.approx(50, rel=0.03)


def test_two_balls_correct_the_perspective_and_are_not_rock(analyzer, pile):
    result = analyzer.analyze(
        with_ball(with_ball(pile, 500, 100, 20), 480, 900, 30), scale=Balls(200, focal_35mm=300)
    )
    assert result.scale.nearness(500, np.array([100, 900])) == pytest.approx([0.2, 0.3], rel=0.02)
    assert abs(result.scale.per_x) < 0.01 * result.scale.per_y
    for area in (np.s_[87:114, 487:514], np.s_[880:921, 460:501]):
        assert not result.labels[area].any()


def test_balls_side_by_side_do_not_tilt_the_scale(pile):
    scale = Balls(200).locate(with_ball(with_ball(pile, 100, 500, 30), 170, 505, 31.5))
    assert scale.nearness(1000, 500) == pytest.approx(scale.nearness(130, 500), rel=0.1)


def test_a_missing_ball_is_an_error_even_beside_other_bright_things(fast, pile):
    rgb = pile.copy()
    rgb[:200], rgb[500:620, 300:420] = (90, 140, 240), (240, 200, 20)
    cv2.fillConvexPoly(rgb, np.array([[700, 800], [800, 800], [750, 650]]), (250, 90, 10))
    with pytest.raises(InputError, match="no ball found"):
        fast.analyze(rgb, scale=Balls(200))


def test_both_balls_in_real_photos_and_none_in_river_gravel(real_data):
    assert [len(find_balls(read_photo(p))) for p in (real_data / "field").iterdir()] == [2] * 4
    assert not any(find_balls(read_photo(p)) for p in (real_data / "train/gravel").glob("*.jpg"))
