from dataclasses import fields

import numpy as np
import pytest

from fragvision import InputError, Rangefinder
from fragvision.devices.cpu import CPU
from fragvision.measure.fragments import measure
from fragvision.workbench.editor import Editor, Tool


@pytest.fixture
def result(fast, pile):
    return fast.analyze(pile[:510, :622], scale=Rangefinder(3, 50, 30))


@pytest.fixture
def editor(result):
    return Editor(result)


def largest(editor):
    whole = editor.fragments[~editor.fragments.cut]
    at = whole.area_px.argmax()
    return whole.label[at], whole.x_px[at], whole.y_px[at], whole.area_px[at]


def test_a_split_keeps_every_pixel_and_a_merge_mends_it(editor):
    label, x, y, area = largest(editor)
    before = editor.labels == label
    rows = np.flatnonzero(before[:, round(x)])
    editor.apply(Tool.SPLIT, [(x, rows[0] - 2), (x, rows[-1] + 2)])
    left, right = (editor.labels[round(y), round(x) + side] for side in (-6, 6))
    assert left != right
    assert (np.isin(editor.labels, [left, right]) == before).all()
    editor.apply(Tool.MERGE, [(x - 6, y), (x + 6, y)])
    assert largest(editor)[1:] == pytest.approx((x, y, area), rel=0.01)


def test_a_drawn_fragment_has_its_true_size(editor):
    editor.apply(Tool.DRAW, [(200, 200), (299, 200), (299, 239), (200, 239)])
    own = editor.fragments[editor.fragments.label == editor.labels[220, 250]]
    assert own.area_px == 4000
    assert own.feret_min_mm * editor.scale.nearness(249.5, 219.5) == pytest.approx(40, abs=1)


def test_fines_and_excluded_areas(editor):
    half = [(-1, -1), (310, -1), (310, 510), (-1, 510)]
    editor.apply(Tool.FINES, half)
    assert editor.cover.fines.mean() == pytest.approx(0.5, abs=0.03)
    editor.apply(Tool.EXCLUDE, half)
    assert editor.cover.fines.mean() < 0.03
    assert editor.fragments.x_px.min() > 310


@pytest.mark.parametrize("seed", range(8))
def test_any_edits_measure_as_the_whole_would_and_undo_exactly(result, editor, seed):
    rng, done = np.random.default_rng(seed), 0
    for _ in range(30):
        points = rng.uniform(-20, 640, 2) + rng.normal(0, 45, (rng.integers(1, 6), 2))
        try:
            editor.apply(Tool(rng.choice(list(Tool))), points)
            done += 1
        except InputError:
            continue
    assert done > 8
    counts = np.array([editor.labels.max()], np.int64)
    (whole,) = measure(CPU, editor.labels[None], counts, [editor.scale])
    own = editor.fragments[editor.fragments.label.argsort()]
    for name in {column.name for column in fields(whole)} - {"cut"}:
        assert getattr(own, name) == pytest.approx(getattr(whole, name))
    assert (own.cut >= whole.cut).all()
    for _ in range(done):
        editor.undo()
    assert (editor.labels == result.labels).all()
    assert (editor.cover.seen == result.cover.seen).all()
    assert (editor.cover.fines == result.cover.fines).all()
    with pytest.raises(InputError, match="nothing to undo"):
        editor.undo()
