"""Make a segmenter of a detector that finds objects one by one in a tile of limited size.

The frame is run in overlapping tiles, and again at each halving for the boulders that no tile
holds. Masks are painted into one label image, the surest first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from fragvision.devices import Device
from fragvision.devices.cpu import CPU
from fragvision.segment.grid import grid_of_labels
from fragvision.segment.outlines import Outlines
from fragvision.segment.segmenter import Lap, Segmenter
from fragvision.segment.tiles import spans

MARGIN = 1 / 8  # of a tile, on each side: an object up to twice this is whole in its own tile
LEAST_FREE = 0.65  # of a mask; one that is more covered already is a second look at that object
LEAST_SPLIT_PX = 96
SMALLEST_PX = 16


@dataclass(frozen=True, eq=False)
class Instance:
    score: float  # from 0 to 1
    box: np.ndarray  # left, top, right and bottom, at the pixels' edges
    mask: np.ndarray  # float32 at any resolution, stretched over the box: positive inside


class InstanceSegmenter(Segmenter):
    device: Device = CPU
    tile_px = 1024
    whole_px = 384  # the detector can take in any object of a frame whose shorter side is this

    def detect(self, rgb: np.ndarray) -> tuple[list[Instance], bool]:
        """The objects in a tile, and whether the detector had no room for more."""
        raise NotImplementedError

    def __call__(self, frames: np.ndarray, lap: Lap) -> Outlines:
        lap("prepare")
        found = [list(self._at_every_scale(rgb)) for rgb in frames]
        lap("network")
        labels = np.zeros(frames.shape[:3], np.int32)
        counts = np.array([paint(own, out) for own, out in zip(found, labels, strict=True)])
        lap("post-process")
        return Outlines(labels, counts, grid_of_labels(labels))

    def _at_every_scale(self, rgb: np.ndarray) -> Iterator[Instance]:
        yield from self._in_tiles(rgb, self.tile_px)
        level = rgb
        while min(level.shape[:2]) > self.whole_px or max(level.shape[:2]) > self.tile_px:
            if min(level.shape[:2]) < 32:
                break
            level = cv2.resize(level, None, None, 0.5, 0.5, cv2.INTER_AREA)
            zoom = np.tile(np.divide(rgb.shape[1::-1], level.shape[1::-1]), 2)
            for instance in self._in_tiles(level, self.tile_px):
                if max(instance.box[2:] - instance.box[:2]) > 0.8 * MARGIN * min(self.tile_px, 640):
                    yield replace(instance, box=instance.box * zoom)

    def _in_tiles(self, rgb: np.ndarray, tile_px: int) -> Iterator[Instance]:
        margin_px = int(MARGIN * tile_px)
        sides = (spans(side, tile_px, margin_px, align_px=1) for side in rgb.shape[:2])
        for (ys, own_ys), (xs, own_xs) in product(*sides):
            tile = rgb[ys, xs]
            instances, full = self.detect(tile)
            if full and (side := max(tile.shape[:2])) > LEAST_SPLIT_PX:
                instances += self._in_tiles(tile, side * 3 // 4)
            edges = np.array([xs.start, ys.start, xs.stop, ys.stop])
            inner = edges != [0, 0, *rgb.shape[1::-1]]
            for instance in instances:
                box = instance.box + edges[[0, 1, 0, 1]]
                x, y = (box[:2] + box[2:]) / 2
                # Near a border both tiles keep it, as their estimates of its centre may differ.
                own = own_xs.start - 4 <= x < own_xs.stop + 4
                own &= own_ys.start - 4 <= y < own_ys.stop + 4
                if own:  # one that the tile cuts counts only if it is nowhere seen whole
                    cut = (inner & (np.abs(box - edges) < 3)).any()
                    yield Instance(instance.score - cut, box, instance.mask)


def paint(instances: list[Instance], labels: np.ndarray) -> int:
    """Give each the pixels that no surer one has, and return how many were painted."""
    count, limits = 0, np.tile(labels.shape[::-1], 2)
    for instance in sorted(instances, key=lambda i: -i.score):
        left, top, right, bottom = np.clip(instance.box.round(), 0, limits).astype(int)
        if right <= left or bottom <= top:
            continue
        step = np.divide(instance.mask.shape[::-1], instance.box[2:] - instance.box[:2])
        origin = (np.array([left, top]) + 0.5 - instance.box[:2]) * step - 0.5
        to_mask, size = np.column_stack([np.diag(step), origin]), (right - left, bottom - top)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        inside = cv2.warpAffine(instance.mask, to_mask, size, None, flags, cv2.BORDER_REPLICATE) > 0
        patch = labels[top:bottom, left:right]
        free = inside & (patch == 0)
        if np.count_nonzero(free) < max(LEAST_FREE * np.count_nonzero(inside), SMALLEST_PX):
            continue
        # Scraps of a mask would widen its hull.
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(free.view(np.uint8), connectivity=4)
        count += 1
        patch[pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()] = count
    return count
