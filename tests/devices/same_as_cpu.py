"""Check that a device gives the CPU's fragments. Run as a script, it checks Numba's CUDA simulator.

The simulator must be switched on before Numba is imported, so it needs a process of its own.
"""

import sys
from dataclasses import fields

import numpy as np
import torch

from fragvision import read_photo
from fragvision.devices.cpu import CPU
from fragvision.devices.cuda import Cuda
from fragvision.measure.clipping import clip
from fragvision.measure.fragments import Fragments, measure
from fragvision.runtimes.bundle import read_bundle
from fragvision.runtimes.onnx_runtime import OnnxRuntime
from fragvision.scale.perspective import Scale
from fragvision.segment.outlines import outline
from fragvision.segment.scales import blend
from fragvision.segment.tiles import predict
from fragvision.shipped import demo_photo


class Simulated(Cuda):
    """The GPU's code on tensors in host memory, with each CUDA thread a Python thread."""

    place = "cpu"

    def share(self, array):
        assert array.is_contiguous()
        return array.numpy()

    def configuration(self, extent):
        return ((2, 1), (3, 1)) if len(extent) == 1 else ((1, 2), (3, 2))


def check(device, size):
    bundle, pile = read_bundle("fast"), read_photo(demo_photo())[::2, ::2]
    frames = np.stack([pile[: size[0], : size[1]], pile[-size[0] :, -size[1] :]])

    def there(array):
        return torch.tensor(array, device=device.place)

    padded = CPU.pad(frames, 512, 512)
    assert np.array_equal(device.download(device.pad(there(frames), 512, 512)), padded)
    assert np.array_equal(device.download(device.halve(there(padded))), CPU.halve(padded))

    for axes in [(), (1, 2)]:
        assert np.array_equal(
            device.download(device.flip(there(frames), axes)), CPU.flip(frames, axes)
        )

    for _ in range(bundle.thresholds.scale_octaves):
        padded = CPU.halve(padded)
    levels = [predict(OnnxRuntime(bundle), level) for level in (frames, padded)]
    blended = device.download(blend(device, [there(maps) for maps in levels], bundle.thresholds))
    maps = blend(CPU, levels, bundle.thresholds)
    assert np.allclose(blended, maps, atol=1e-5)

    expected = outline(CPU, maps, size, bundle.thresholds)
    found = outline(device, there(maps), size, bundle.thresholds)
    assert expected.counts.min() >= 10
    # A GPU may fuse a multiplication and an addition, which can tip a pixel on a threshold.
    assert (device.download(found.labels) != expected.labels).mean() < 1e-4
    assert device.download(found.counts).tolist() == expected.counts.tolist()

    assert (device.download(found.seen) != expected.seen).mean() < 1e-2

    ignored, span = np.tri(*size, dtype=bool), ((70, 9), (75, 9))
    clipped, wanted = there(expected.labels[0]), expected.labels[0].copy()
    lost = clip(device, clipped, expected.counts[0], ignored, span)
    assert np.array_equal(lost, clip(CPU, wanted, expected.counts[0], ignored, span))
    assert np.array_equal(device.download(clipped), wanted)

    scales = [Scale(0.5)] * 2
    tables = measure(device, there(expected.labels), found.counts, scales)
    for table, wanted in zip(
        tables, measure(CPU, expected.labels, expected.counts, scales), strict=True
    ):
        for column in fields(Fragments):
            assert np.allclose(getattr(table, column.name), getattr(wanted, column.name))
    return expected.counts.sum()


if __name__ == "__main__":
    sys.setswitchinterval(1e-4)  # the threads interleave finely, which brings races out
    print(f"{check(Simulated(), (91, 117))} fragments agree")
