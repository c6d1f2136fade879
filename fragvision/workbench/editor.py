"""Correct a photo's outlines. Each edit measures only the fragments that it touches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import cv2
import numpy as np
from scipy import ndimage

from fragvision.devices.cpu import CPU
from fragvision.errors import InputError
from fragvision.measure.fragments import Fragments, measure
from fragvision.pipeline import Result
from fragvision.segment.grid import BACKDROP, GRID_PX, IGNORED, OPEN

SMALLEST_PX = 12  # a scrap that an edit leaves behind is dropped
BRIDGED_PX = 9  # the gap that merging closes
Box = tuple[slice, slice]


class Tool(StrEnum):
    SPLIT = "split"  # along a line
    MERGE = "merge"  # what a line touches
    DELETE = "delete"  # what a point or line touches
    DRAW = "draw"  # a new fragment inside an outline
    FINES = "fines"  # inside an outline, or the fragment at a point
    EXCLUDE = "exclude"  # inside an outline


@dataclass(frozen=True, eq=False)
class Change:
    """All that an edit replaced."""

    box: Box
    labels: np.ndarray
    fragments: Fragments
    seen: np.ndarray
    fines: np.ndarray
    touched: np.ndarray  # the labels whose outlines differ since


def _on_grid(box: Box) -> Box:
    rows, columns = (slice(own.start // GRID_PX, -(-own.stop // GRID_PX)) for own in box)
    return rows, columns


class Editor:
    def __init__(self, result: Result) -> None:
        self.scale, self.fragments, self.labels = (
            result.scale,
            result.fragments,
            result.labels.copy(),
        )
        self.cover = replace(
            result.cover, seen=result.cover.seen.copy(), fines=result.cover.fines.copy()
        )
        self._next, self._changes = int(self.fragments.label.max(initial=0)) + 1, list[Change]()

    def box_around(self, points: np.ndarray, labels: np.ndarray) -> Box:
        """It holds these points and all of these fragments, and starts on the grid."""
        own = self.fragments[np.isin(self.fragments.label, labels)]
        centres = np.c_[own.x_px, own.y_px]
        reach = (own.feret_max_mm * self.scale.nearness(own.x_px, own.y_px))[:, None]
        corners = np.r_[points, centres - reach, centres + reach]
        size, margin = np.array(self.labels.shape[::-1]), BRIDGED_PX + 2
        low = (np.clip(corners.min(axis=0) - margin, 0, size - 1) // GRID_PX * GRID_PX).astype(int)
        high = np.clip(corners.max(axis=0) + margin, low + 1, size).astype(int)
        return slice(low[1], high[1]), slice(low[0], high[0])

    def _drawn(self, tool: Tool, points: np.ndarray, box: Box) -> np.ndarray:
        mask = np.zeros(self.labels[box].shape, np.uint8)
        corners = (points - [box[1].start, box[0].start]).round().astype(np.int32)
        if tool in (Tool.DRAW, Tool.FINES, Tool.EXCLUDE) and len(points) > 2:
            cv2.fillPoly(mask, [corners], 1)
        elif tool in (Tool.DRAW, Tool.EXCLUDE):
            raise InputError("draw all the way round the area")
        else:
            cv2.polylines(mask, [np.r_[corners, corners[-1:]]], False, 1)
        return mask.view(bool)

    def apply(self, tool: Tool, points: Sequence[Sequence[float]]) -> np.ndarray:
        """Gives the labels that changed. An edit that would do nothing is an error."""
        path = np.array(points, float)
        box = self.box_around(path, np.empty(0))
        touched = np.setdiff1d(self.labels[box][self._drawn(tool, path, box)], 0)
        box = self.box_around(path, touched)
        drawn, grid = self._drawn(tool, path, box), _on_grid(box)
        before = self.labels[box].copy()
        labels, seen, fines = (
            before.copy(),
            self.cover.seen[grid].copy(),
            self.cover.fines[grid].copy(),
        )
        if not drawn.any() or not (
            len(touched) or (len(path) > 2 and tool in (Tool.DRAW, Tool.FINES, Tool.EXCLUDE))
        ):
            raise InputError("there is no fragment there")
        own = np.isin(labels, touched)
        if tool is Tool.SPLIT:
            self._split(labels, touched, drawn)
        elif tool is Tool.MERGE:
            if len(touched) < 2:
                raise InputError("draw across two or more fragments to merge them")
            pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (BRIDGED_PX,) * 2)
            closed = cv2.morphologyEx(own.view(np.uint8), cv2.MORPH_CLOSE, pen) > 0
            labels[own | (closed & (labels == 0))] = touched[0]
        else:
            area = own if tool is Tool.DELETE or len(path) < 3 else drawn
            labels[area] = self._next * (tool is Tool.DRAW)
            cells = area[::GRID_PX, ::GRID_PX]
            seen[cells] = {Tool.EXCLUDE: IGNORED, Tool.DELETE: BACKDROP}.get(tool, OPEN)
            fines[cells] = tool is Tool.FINES
        touched = np.union1d(touched, labels[labels >= self._next])
        scraps = touched[
            np.bincount(labels.ravel(), minlength=touched.max(initial=0) + 1)[touched] < SMALLEST_PX
        ]
        labels[np.isin(labels, scraps)] = 0
        fines &= labels[::GRID_PX, ::GRID_PX] == 0

        old = self.cover.seen[grid].copy(), self.cover.fines[grid].copy()
        self._changes.append(Change(box, before, self.fragments, *old, touched))
        self.labels[box], self.cover.seen[grid], self.cover.fines[grid] = labels, seen, fines
        self._next = max(self._next, int(touched.max(initial=0)) + 1)
        self._measure(box, touched, clipped=tool is Tool.EXCLUDE)
        return np.asarray(touched)

    def _split(self, labels: np.ndarray, touched: np.ndarray, line: np.ndarray) -> None:
        number = self._next
        for label in touched:
            (box,) = ndimage.find_objects((labels == label).view(np.uint8))
            own = labels[box] == label
            pieces, count = ndimage.label(own & ~line[box])
            large = np.flatnonzero(np.bincount(pieces.ravel())[1:] >= SMALLEST_PX) + 1
            if count < 2 or len(large) < 2:
                continue
            # The line's own pixels, and any slivers, go to the nearest piece.
            nearest = ndimage.distance_transform_edt(
                ~np.isin(pieces, large), return_distances=False, return_indices=True
            )
            labels[box][own] = number + np.searchsorted(large, pieces[tuple(nearest)][own])
            number += len(large)
        if number == self._next:
            raise InputError("draw the line right across a fragment to split it")

    def _measure(self, box: Box, touched: np.ndarray, *, clipped: bool) -> None:
        top, left = box[0].start, box[1].start
        labels = np.where(np.isin(self.labels[box], touched), self.labels[box], 0)
        scale = replace(self.scale, px_per_mm=self.scale.nearness(left, top))
        (new,) = measure(CPU, labels[None], np.array([self._next]), [scale])
        was = self.fragments[np.isin(self.fragments.label, touched)]
        cut = new.cut | clipped | np.isin(new.label, was.label[was.cut])
        new = replace(new, x_px=new.x_px + left, y_px=new.y_px + top, cut=cut)
        self.fragments = Fragments.join(
            [self.fragments[~np.isin(self.fragments.label, touched)], new]
        )

    def undo(self) -> np.ndarray:
        if not self._changes:
            raise InputError("there is nothing to undo")
        change = self._changes.pop()
        self.labels[change.box], self.fragments = change.labels, change.fragments
        grid = _on_grid(change.box)
        self.cover.seen[grid], self.cover.fines[grid] = change.seen, change.fines
        return change.touched
