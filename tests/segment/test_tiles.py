import numpy as np
import pytest
from scipy import ndimage

from fragvision.devices.cpu import CPU
from fragvision.runtimes.bundle import read_bundle
from fragvision.runtimes.maps import ALIGN_PX, COUNT, TILE_PX
from fragvision.runtimes.onnx_runtime import OnnxRuntime
from fragvision.segment.outlines import outline
from fragvision.segment.tiles import predict, round_up, spans
from fragvision.training.agreement import matched_areas


class Blur:
    """A network that sees less far than the margin."""

    device = CPU

    def __call__(self, frames):
        blurred = ndimage.uniform_filter(frames[..., 0].astype(np.float32), (1, 41, 41))
        return blurred[:, None, ::2, ::2].repeat(COUNT, axis=1)


def test_tiles_keep_every_pixel_once_and_fit_the_network():
    for length in [*range(1, 6000, 7), 19_999, 20_000]:
        tiles = spans(length, TILE_PX)
        assert [kept.start for _, kept in tiles] == [0] + [kept.stop for _, kept in tiles[:-1]]
        assert tiles[-1][1].stop == length
        for run, _ in tiles:
            assert run.start % ALIGN_PX == 0
            assert round_up(run.stop - run.start, ALIGN_PX) <= TILE_PX


@pytest.mark.parametrize("size", [(700, 901), (33, 1000), (640, 640)])
def test_tiled_equals_untiled(size):
    frames = np.random.default_rng(0).integers(256, size=(2, *size, 3), dtype=np.uint8)
    tiled = predict(Blur(), frames, tile_px=384)
    whole = predict(Blur(), frames)[..., : tiled.shape[2], : tiled.shape[3]]
    assert np.allclose(tiled, whole, atol=1e-3)


def test_the_shipped_network_leaves_no_seams(pile):
    bundle = read_bundle("fast")
    whole, tiled = (
        outline(
            CPU,
            predict(OnnxRuntime(bundle), pile[None], tile_px=px),
            (1024, 1024),
            bundle.thresholds,
        )
        for px in (1024, 704)
    )
    area, matched = matched_areas(whole.labels[0], tiled.labels[0])
    assert np.average(matched, weights=area) > 0.99
