"""See boulders and gravel in one frame: run it at several scales, and blend their maps."""

import math

from numpy import float32

from fragvision.devices import Array, Device
from fragvision.devices.kernels import Number, columns, kernel, rows
from fragvision.runtimes.bundle import Thresholds
from fragvision.runtimes.maps import COUNT, FRAGMENT, SIZE, SIZE_OCTAVES
from fragvision.segment.tiles import round_up

COARSEST_PX = 384  # in a frame this narrow, the network can take in any fragment whole


def pyramid(device: Device, frames: Array, octaves: int) -> list[Array]:
    """The frames, then copies that are each this many halvings smaller than the last."""
    levels = [frames]
    while min(sides := levels[-1].shape[1:3]) > COARSEST_PX:
        level = device.pad(levels[-1], *(round_up(side, 2**octaves) for side in sides))
        for _ in range(octaves):
            level = device.halve(level)
        levels.append(level)
    return levels


def blend(device: Device, levels: list[Array], thresholds: Thresholds) -> Array:
    """The finest maps, overwritten from coarser ones wherever either sees a large fragment.

    Empties `levels`, to free each as soon as it has been used.
    """
    coarse = levels.pop()
    while levels:
        fine, coarse = levels.pop(), device.enlarge(coarse, 2**thresholds.scale_octaves)
        shift = float32(thresholds.scale_octaves / SIZE_OCTAVES)
        middle = float32(math.log2(thresholds.handover_px) / SIZE_OCTAVES)
        slope = float32(SIZE_OCTAVES / thresholds.handover_octaves)
        height, width = map(min, fine.shape[2:], coarse.shape[2:])
        share = device.empty((len(fine) * height, width), "float32")
        device.launch(_blend, share.shape, fine, coarse, share, shift, middle, slope)
        coarse = fine
    return coarse


@kernel
def _largeness(fragment: float, size: float, middle: float, slope: float) -> Number:
    """From 0 to 1. The size map is taught only on fragments, so it counts only on a likely one."""
    ramp = min(max(float32(0.5) + (size - middle) * slope, float32(0)), float32(1))
    return ramp * min(max(float32(4) * fragment - float32(2), float32(0)), float32(1))


@kernel
def _blend(
    fine: Array, coarse: Array, share: Array, shift: float, middle: float, slope: float
) -> None:
    height, width = len(share) // len(fine), share.shape[1]
    for line in rows(len(share)):
        n, y = line // height, line % height
        for x in columns(width):
            share[line, x] = max(
                _largeness(coarse[n, FRAGMENT, y, x], coarse[n, SIZE, y, x] + shift, middle, slope),
                _largeness(fine[n, FRAGMENT, y, x], fine[n, SIZE, y, x], middle, slope),
            )
        for plane in range(COUNT):
            offset = shift if plane == SIZE else float32(0)
            for x in columns(width):
                change = coarse[n, plane, y, x] + offset - fine[n, plane, y, x]
                fine[n, plane, y, x] += share[line, x] * change
