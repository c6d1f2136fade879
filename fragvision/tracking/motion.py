"""How far a belt moved between two frames, whatever stands still around it."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fragvision.errors import InputError
from fragvision.frames.video import Frame
from fragvision.scale.perspective import Scale
from fragvision.tracking.change import fitted

CANVAS_PX = 170  # the side of a square with the area of the picture that is compared
PADDING = 1.4  # so that a long shift is not taken for a short one the other way
LEAST_PX = 3  # a shorter shift is shake, or is measured once it has grown
SURE = 8  # standard deviations by which the best shift must stand out


@dataclass(frozen=True, eq=False)
class Flat:
    """A frame's region as if from straight above, with only its detail."""

    detail: np.ndarray
    time_s: float
    stamp_s: float | None
    thumbnail: np.ndarray
    window: np.ndarray  # fades it out at the sides of the region

    @cached_property
    def spectrum(self) -> np.ndarray:
        size = [cv2.getOptimalDFTSize(int(PADDING * side)) for side in self.detail.shape]
        padded = np.zeros(size, np.float32)
        padded[: len(self.detail), : self.detail.shape[1]] = self.detail * self.window
        spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT)
        return np.asarray(spectrum.view(np.complex64)[..., 0])


class Plan:
    """The plane of the belt. Places on it are (x, y) in mm, and in it the belt only slides."""

    def __init__(self, frame: Frame, scale: Scale, ignored: np.ndarray | None) -> None:
        (height, width), small = frame.size, frame.thumbnail.shape
        self.to_mm = scale.flattening(height, width)
        used = np.ones(small, np.uint8)
        if ignored is not None:
            used = fitted(~ignored, frame.thumbnail)
        if used.sum() < 64:
            raise InputError("too little of it is inside the region")
        enlarge = np.diag([width / small[1], height / small[0], 1])
        places = _mapped(self.to_mm @ enlarge, np.argwhere(used)[:, ::-1])
        low, sides = places.min(axis=0), np.ptp(places, axis=0) + 1e-3
        self.mm_per_px = math.sqrt(sides.prod()) / CANVAS_PX
        self._canvas = np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, self.mm_per_px]])
        self._warp = self._canvas @ self.to_mm @ enlarge
        self._size = tuple(np.maximum(sides / self.mm_per_px, 8).astype(int).tolist())
        inside = cv2.warpPerspective(used.astype(np.float32), self._warp, self._size)
        self._inside = inside
        self._window = np.maximum(2 * cv2.blur(inside, (9, 9), borderType=0) - 1, 0) ** 2
        # By pixels and not by area, so that rocks are counted where they are seen best.
        self._middle, self._scatter = places.mean(axis=0), np.cov(places.T)
        self._corners = cv2.convexHull(places.astype(np.float32))[:, 0]

    def flat(self, frame: Frame) -> Flat:
        grey = cv2.GaussianBlur(frame.thumbnail, (3, 3), 0).astype(np.float32)
        canvas = cv2.warpPerspective(grey, self._warp, self._size, None, 1, cv2.BORDER_REPLICATE)
        detail = (canvas - cv2.blur(canvas, (9, 9))) * self._inside
        return Flat(detail, frame.time_s, frame.stamp_s, frame.thumbnail, self._window)

    def places(self, x_px: np.ndarray, y_px: np.ndarray) -> np.ndarray:
        return _mapped(self.to_mm, np.column_stack([x_px, y_px]))

    def on_canvas(self, places_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns of a flat's detail."""
        x, y = np.clip(_mapped(self._canvas, places_mm) + 0.5, 0, np.array(self._size) - 1).T
        return y.astype(int), x.astype(int)

    def reach(self, direction: np.ndarray) -> tuple[float, float]:
        """The ends, along a unit vector, of the rectangle that is most like the region."""
        middle = float(self._middle @ direction)
        half = math.sqrt(3 * direction @ self._scatter @ direction)
        along = self._corners @ direction
        return max(middle - half, float(along.min())), min(middle + half, float(along.max()))

    def carried(self, shift_mm: np.ndarray) -> np.ndarray:
        """The 3x3 map that moves a frame's pixels with the belt."""
        slide = np.array([[1, 0, shift_mm[0]], [0, 1, shift_mm[1]], [0, 0, 1]])
        return np.asarray(np.linalg.solve(self.to_mm, slide @ self.to_mm))


def _mapped(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    moved = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(moved[:, :2] / moved[:, 2:])


def shift_px(before: Flat, after: Flat) -> np.ndarray | None:
    """The (x, y) by which part of the picture slid, or None if nothing surely did.

    This is phase correlation with only the odd part kept. What stands still correlates the same
    at a shift and at its opposite, and so cancels, however much of the picture it fills.
    """
    cross = after.spectrum * before.spectrum.conj()
    power = np.abs(cross)
    odd = np.zeros((*cross.shape, 2), np.float32)
    odd[..., 1] = cross.imag / (power + np.float32(0.3 * power.mean() + 1e-9))
    match = cv2.idft(odd, flags=cv2.DFT_REAL_OUTPUT)
    near = np.arange(1 - LEAST_PX, LEAST_PX)
    beyond = match.copy()
    beyond[np.ix_(near, near)] = 0
    _, best, _, (x, y) = cv2.minMaxLoc(beyond)
    around = match.take(y + np.arange(-1, 2), 0, mode="wrap").take(
        x + np.arange(-1, 2), 1, mode="wrap"
    )
    if best <= SURE * float(beyond.std()) or best < around.max():
        return None
    sides = np.array(match.shape[::-1])
    steps = [(c - a) / (2 * (2 * b - a - c) + 1e-9) for a, b, c in (around[1], around[:, 1])]
    shift = np.asarray((np.array([x, y]) + sides // 2) % sides - sides // 2 + steps)
    stays, slides = misfits(before, after, shift)
    return shift if (slides < stays / 2)[stays > 2].sum() > 30 else None


def misfits(before: Flat, after: Flat, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How badly each place is explained by standing still, and by sliding."""
    move = np.array([[1, 0, shift[0]], [0, 1, shift[1]]])
    slid = cv2.warpAffine(before.detail, move, before.detail.shape[::-1])
    stays, slides = (cv2.blur(cv2.absdiff(after.detail, x), (5, 5)) for x in (before.detail, slid))
    return stays, slides
