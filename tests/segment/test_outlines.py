"""The watershed on maps whose right answer is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from fragvision.devices.cpu import CPU
from fragvision.runtimes.bundle import Thresholds
from fragvision.runtimes.maps import COUNT, DEPTH, EDGE, FRAGMENT
from fragvision.segment.outlines import outline
from fragvision.segment.watershed import flood
from fragvision.training.agreement import matched_areas
from fragvision.training.targets import target_maps


def perfect(labels):
    return target_maps(labels.astype(np.uint16))[None, :COUNT]


def cut(maps, size=None):
    size = size or (2 * maps.shape[2], 2 * maps.shape[3])
    return outline(CPU, maps, size, Thresholds())


def mosaic(seed, side=256, count=40):
    seeds = np.zeros((side, side), np.int32)
    seeds[*np.random.default_rng(seed).integers(side, size=(2, count))] = np.arange(1, count + 1)
    return seeds[*ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1]]


@pytest.mark.parametrize("seed", range(4))
def test_perfect_maps_give_touching_fragments_back(seed):
    labels = mosaic(seed)
    area, matched = matched_areas(labels, cut(perfect(labels)).labels[0])
    assert np.average(matched, weights=area) > 0.995


@pytest.mark.parametrize("seed", range(4))
def test_markers_are_the_connected_patches_however_winding(seed):
    marked = np.random.default_rng(seed).random((70, 90)) < 0.6
    maps = np.zeros((1, COUNT, *marked.shape), np.float32)
    maps[0, FRAGMENT] = maps[0, DEPTH] = marked
    basins = flood(CPU, maps, marked.shape, Thresholds())
    assert np.array_equal(basins.cells[0, 1:-1, 1:-1], ndimage.label(marked)[0])


def test_a_faint_ridge_does_not_split_a_boulder_and_a_gap_does_not_join_two():
    halves = np.pad(np.ones((100, 200), int), 10)
    halves[:, 110:] *= 2
    ridge, gap = perfect(halves), perfect(halves)
    ridge[0, EDGE, 8:-8, 50:60] *= 0.15
    gap[0, EDGE, 28:32, 50:60], gap[0, DEPTH, 28:32, 50:60] = 0, 0.3
    assert cut(ridge).counts.tolist() == [1]
    assert cut(gap).counts.tolist() == [2]


def test_outlines_are_finer_than_the_cells():
    disc = np.hypot(*np.indices((100, 100)) - 49.3) < 31
    assert ((cut(perfect(disc)).labels[0] > 0) != disc).sum() < 0.012 * disc.sum()


def test_there_is_no_cap_on_the_count():
    block = perfect(np.pad(np.ones((8, 8)), 2))
    outlines = cut(np.tile(block, (1, 1, 300, 300)))
    assert outlines.counts.tolist() == [90_000]
    assert np.count_nonzero(np.bincount(outlines.labels.ravel())[1:]) == 90_000


def test_a_batch_equals_its_frames_one_by_one():
    frames = [perfect(mosaic(0)), perfect(mosaic(1) * 0), perfect(mosaic(2))]
    together = cut(np.concatenate(frames), (255, 251))
    for labels, maps in zip(together.labels, frames, strict=True):
        assert np.array_equal(labels, cut(maps, (255, 251)).labels[0])


def test_specks_and_doubtful_patches_are_left_out():
    maps = np.zeros((1, COUNT, 20, 40), np.float32)
    maps[0, DEPTH] = 1
    maps[0, FRAGMENT, 2:8, 2:8], maps[0, FRAGMENT, 2:8, 12:18], maps[0, FRAGMENT, 15, 30] = (
        1,
        0.6,
        1,
    )
    assert np.unique(cut(maps).labels[0, :, 20:]).tolist() == [0]
    lenient = replace(Thresholds(), confidence=0.5, smallest_px=4)
    assert outline(CPU, maps, (40, 80), lenient).counts.tolist() == [3]
