"""Run the network over frames of any size, in bounded memory."""

from itertools import pairwise, product

from fragvision.devices import Array
from fragvision.runtimes import Runtime, maps

MARGIN_PX = 96  # context that is run and thrown away; larger fragments come from coarser scales


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def spans(
    length_px: int, tile_px: int, margin_px: int = MARGIN_PX, align_px: int = maps.ALIGN_PX
) -> list[tuple[slice, slice]]:
    """Even tiles along one side, as the pixels to run and the pixels to keep.

    Every tile starts on the network's own grid, so it computes what one large tile would.
    """
    if length_px <= tile_px:
        return [(slice(0, length_px), slice(0, length_px))]
    count = -(-length_px // (tile_px - 2 * margin_px))
    cuts = [round_up(length_px * i // count, align_px) for i in range(count)]
    return [
        (slice(max(start - margin_px, 0), min(stop + margin_px, length_px)), slice(start, stop))
        for start, stop in pairwise([*cuts, length_px])
    ]


def predict(runtime: Runtime, frames: Array, *, tile_px: int = maps.TILE_PX) -> Array:
    """Maps that cover the frames, and perhaps some cells beyond their bottom and right."""
    count, height, width, _ = frames.shape

    def run(tile: Array) -> Array:
        sides = (round_up(side, maps.ALIGN_PX) for side in tile.shape[1:3])
        return runtime(runtime.device.pad(tile, *sides))

    def cells(span: slice, origin: int = 0) -> slice:
        return slice((span.start - origin) // maps.CELL_PX, -((origin - span.stop) // maps.CELL_PX))

    if max(height, width) <= tile_px:
        return run(frames)
    shape = (count, maps.COUNT, -(-height // maps.CELL_PX), -(-width // maps.CELL_PX))
    joined = runtime.device.empty(shape, "float32")
    for (ys, kept_ys), (xs, kept_xs) in product(spans(height, tile_px), spans(width, tile_px)):
        tile = run(frames[:, ys, xs])[:, :, cells(kept_ys, ys.start), cells(kept_xs, xs.start)]
        joined[:, :, cells(kept_ys), cells(kept_xs)] = tile
    return joined


def predict_mirrored(runtime: Runtime, frames: Array) -> Array:
    """The mean maps of the frames and their three mirror images.

    Whether a boulder is split or joined often hangs on a faint edge, and four looks are steadier.
    """
    device = runtime.device
    rows, columns = (-(-side // maps.CELL_PX) for side in frames.shape[1:3])
    frames = device.pad(frames, rows * maps.CELL_PX, columns * maps.CELL_PX)
    mean = device.full((len(frames), maps.COUNT, rows, columns), 0, "float32")
    for axes in ((), (1,), (2,), (1, 2)):
        seen = predict(runtime, device.flip(frames, axes))[:, :, :rows, :columns]
        mean += device.flip(seen, tuple(axis + 1 for axis in axes)) / 4
    return mean
