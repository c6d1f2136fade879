import numpy as np
import pytest

from fragvision.devices.cpu import CPU
from fragvision.runtimes.bundle import Thresholds
from fragvision.runtimes.maps import COUNT, FRAGMENT, SIZE, SIZE_OCTAVES
from fragvision.segment.scales import blend


def level(side, fragment, radius_px):
    maps = np.zeros((1, COUNT, side, side), np.float32)
    maps[:, FRAGMENT], maps[:, SIZE] = fragment, np.log2(radius_px) / SIZE_OCTAVES
    return maps


@pytest.mark.parametrize(
    ("fine", "coarse", "expected"),
    [
        pytest.param((0.1, 5), (0.9, 60), (0.9, 240), id="a boulder's face is not fines"),
        pytest.param((0.9, 8), (0.8, 2), (0.9, 8), id="gravel stays at the fine scale"),
        pytest.param((0.9, 8), (0.45, 60), (0.9, 8), id="a doubted boulder does not erase gravel"),
        pytest.param((0.9, 200), (0.1, 5), (0.1, 20), id="a belt seen too closely is no boulder"),
    ],
)
def test_which_scale_wins(fine, coarse, expected):
    blended = blend(CPU, [level(8, *fine), level(2, *coarse)], Thresholds(scale_octaves=2))
    assert np.allclose(blended, level(8, *expected), atol=1e-6)
