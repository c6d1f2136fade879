import numpy as np
import pytest

from fragvision import Region
from fragvision.settings import Simulated
from fragvision.training.simulator import backdrops, light
from fragvision.training.simulator.noise import smooth
from fragvision.training.simulator.scenes import simulate


def fines_pct(analyzer, rgb, **options):
    return analyzer.analyze(rgb, mm_per_px=1, **options).curve.passing(12)


def sand(pile, where):
    grain = 1 + 0.1 * smooth(np.random.default_rng(0), where.shape, 1.5, 1.5)[..., None]
    colour = np.clip(pile.mean(axis=(0, 1)) * grain, 0, 255)
    return np.where(where[..., None], colour, pile).astype(np.uint8)


@pytest.mark.parametrize("seed", range(3000, 3006))
def test_the_share_of_fines_in_a_simulated_pile(analyzer, seed):
    scene = simulate(Simulated.PILE, seed=seed, side_px=640, p50_mm=50)
    truth = scene.fines_pct + (1 - scene.fines_pct / 100) * scene.curve.passing(12)
    assert fines_pct(analyzer, scene.photo.rgb) == pytest.approx(truth, abs=8 + truth / 10)


def test_sand_among_rock_is_fines_unless_switched_off_or_left_out(analyzer, pile):
    labels = analyzer.analyze(pile, mm_per_px=1).labels
    rock_stays = np.isin(labels, labels[np.hypot(*np.indices(labels.shape) - 500) > 330])
    where = ~(rock_stays & (labels > 0)) & (np.hypot(*np.indices(labels.shape) - 500) < 330)
    rgb = sand(pile, where)
    assert fines_pct(analyzer, rgb) == pytest.approx(100 * where.mean(), abs=6)
    assert fines_pct(analyzer, rgb, fines=False) < 2
    assert fines_pct(analyzer, rgb, region=Region(outside=[where])) < fines_pct(analyzer, pile) + 2


@pytest.mark.parametrize("what", ["shadow", "sky", "ground", "belt"])
def test_what_is_not_fines(analyzer, pile, what):
    rng, rgb = np.random.default_rng(1), pile.copy()
    if what == "shadow":
        rgb[300:700, 200:800] //= 12
    elif what == "ground":
        rgb = sand(pile, np.indices(pile.shape[:2]).T @ [0.15, 1] > 750)
    else:
        rgb[:400] = light.photograph(rng, getattr(backdrops, what)(rng, (400, 1024)), 1)
    scene = "belt" if what == "belt" else "pile"
    assert fines_pct(analyzer, rgb, scene=scene) < fines_pct(analyzer, pile) + 3  # of 23 or more


@pytest.mark.parametrize("seed", range(3000, 3012))
def test_a_view_without_rock_has_no_p80(analyzer, seed):
    rgb = simulate(Simulated.BARE, seed=seed).photo.rgb
    for scene in ("pile", "belt"):
        assert np.isnan(analyzer.analyze(rgb, mm_per_px=1, scene=scene).curve.percentile(80))
