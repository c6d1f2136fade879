"""Tell fines from the shadow, ground and belt that also lie between fragments."""

from dataclasses import dataclass

import cv2
import numpy as np

from fragvision.frames.quality import WHITE
from fragvision.measure.fragments import Fragments
from fragvision.segment.grid import BACKDROP, FRAGMENT, GAP, GRID_PX, IGNORED, OPEN
from fragvision.settings import Scene

SHADOW = 0.62  # of the brightness of the fragments around it
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
NEAR = np.ones((5, 5), np.uint8)
BARREN = 0.06  # the share of fragments below which a place may be ground
GROUND_SIDE = 0.8  # ground runs along this much of one side of the frame,
GROUND_SIZES = 16  # or is larger than a square of this many typical fragments a side


@dataclass(frozen=True, eq=False)
class Cover:
    seen: np.ndarray  # the segmenter's grid, with what was IGNORED
    fines: np.ndarray  # bool, on that grid
    belt_share: float  # of the surroundings of the rock: 0 in a heap, and 1 for a lone stone


def read_cover(seen: np.ndarray, light: np.ndarray, fragments: Fragments, scene: Scene) -> Cover:
    """From the segmenter's grid, and the brightness on it."""
    rock, open_ = seen == FRAGMENT, seen == OPEN
    if not len(fragments) or not rock.any():  # sand with no stone in it cannot be told from ground
        return Cover(seen, np.zeros_like(rock), 0.0)
    # Gravel too fine to outline is all edges, and so looks like one wide gap.
    open_ |= (seen == GAP) & (cv2.dilate(rock.view(np.uint8), NEAR) == 0)
    reach = _reach(fragments)
    around = cv2.blur(rock.astype(np.float32), (reach, reach))
    # Fragments nearby set the standard, so that fines count in a bench's shade as in the sun.
    overall = cv2.mean(light, rock.view(np.uint8))[0]
    nearby = cv2.blur((light * rock).astype(np.float32), (reach, reach))
    standard = (nearby + np.float32(0.1 * overall)) / (around + np.float32(0.1))
    own = cv2.boxFilter(light * open_, cv2.CV_32F, (3, 3), normalize=False)
    count = cv2.boxFilter(open_.view(np.uint8), cv2.CV_32F, (3, 3), normalize=False)
    fines = open_ & (own > SHADOW * standard * count) & (light < WHITE)
    fines |= (seen == GAP) & (cv2.dilate(fines.view(np.uint8), CROSS) > 0)  # up to the outlines
    if scene is Scene.PILE:
        barren = (around < BARREN) & ~rock
        fines = _off_the_ground(fines, barren, seen, reach) if barren.any() else fines
        return Cover(seen, fines, 0.0)
    return Cover(seen, fines, belt_share(seen, rock | fines, fragments))


def belt_share(seen: np.ndarray, load: np.ndarray, fragments: Fragments) -> float:
    """Around these points of the grid, which hold these fragments."""
    if not len(fragments):
        return 0.0
    belt = cv2.blur((seen == BACKDROP).astype(np.float32), (_reach(fragments),) * 2)
    return cv2.mean(belt, load.view(np.uint8))[0]


def _reach(fragments: Fragments) -> int:
    """The side, in grid points, of a fragment's surroundings."""
    return 2 * int(0.85 * fragments.typical(np.sqrt(fragments.area_px)) / GRID_PX) + 3


def _off_the_ground(
    fines: np.ndarray, barren: np.ndarray, seen: np.ndarray, reach: int
) -> np.ndarray:
    """Fines lie among fragments, whereas ground stretches away from the pile."""
    count, patches, stats, _ = cv2.connectedComponentsWithStats(barren.view(np.uint8))
    ground = np.zeros(count, bool)
    for side in (patches[0], patches[-1], patches[:, 0], patches[:, -1]):
        ground |= np.bincount(side, minlength=count) > GROUND_SIDE * len(side)
    ground |= stats[:, cv2.CC_STAT_AREA] > (GROUND_SIZES * reach / 2) ** 2
    # A patch that is mostly sky or left out says nothing of the fines that border on it.
    bare = np.bincount(patches[seen == OPEN], minlength=count)
    ground &= bare > 0.1 * np.bincount(patches[seen != IGNORED], minlength=count)
    ground[0] = False
    if not ground.any():
        return fines
    on_ground = (ground.take(np.asarray(patches)) & (seen == OPEN)).astype(np.float32)
    return np.asarray(fines & (cv2.blur(on_ground, (reach, reach)) < 1e-4))
