"""Measure an orthophoto window by window, in bounded memory."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from fragvision.errors import InputError
from fragvision.frames.orthophotos import Orthophoto
from fragvision.measure.fragments import Fragments
from fragvision.pipeline import Method, Pipeline
from fragvision.scale.perspective import Scale
from fragvision.scale.region import Region
from fragvision.segment.grid import GRID_PX
from fragvision.segment.tiles import round_up, spans
from fragvision.settings import Flag
from fragvision.sizing.curve import SizeCurve
from fragvision.survey.sample import MeasuredPhoto
from fragvision.survey.shots import Shot

WINDOW_PX = 4096
MARGIN_MM = 1500  # a fragment up to twice this long is whole in the window that holds its centre
MARGINS_PX = 128, 1024
BLOCK = 8  # grid points along each side of the blocks in which fines are summed


@dataclass(frozen=True, kw_only=True, eq=False)
class Window:
    """The fragments whose centres are in one window's own part, placed in the whole orthophoto."""

    fragments: Fragments
    curve: SizeCurve
    flags: tuple[Flag, ...]
    fines: np.ndarray  # (N, 3): the x, y and weight of each block that has any


# Hears of each window with its label image, that image's (x, y), and the labels of its fragments.
Listener = Callable[[Window, np.ndarray, tuple[int, int], np.ndarray], None]
Spans = tuple[tuple[slice, slice], tuple[slice, slice]]


def measure_windows(
    pipeline: Pipeline,
    orthophoto: Orthophoto,
    shot: Shot,
    method: Method,
    *,
    listener: Listener | None = None,
    progress: Callable[[Sequence[Spans]], Iterable[Spans]] = iter,
) -> Iterator[Window]:
    size, region, count = (orthophoto.height, orthophoto.width), shot.region(orthophoto), 0
    method = pipeline.checked(method)
    margin_px = int(np.clip(MARGIN_MM / _mm_per_px(orthophoto, shot), *MARGINS_PX))
    down, across = (spans(side, WINDOW_PX, round_up(margin_px, 32)) for side in size)
    for (rows, own_rows), (columns, own_columns) in progress(list(product(down, across))):
        outside = region.ignored(size, (rows, columns))
        if outside is not None and outside.all():
            continue
        photo = orthophoto.read(rows, columns)
        if photo.missing is not None and photo.missing.all():
            continue
        scale = Scale.uniform(_mm_per_px(orthophoto, shot, columns.start, rows.start))
        hidden = Region().without(outside).without(photo.missing)
        result = pipeline.analyze(photo.rgb, scale=scale, region=hidden, **vars(method))

        found = result.fragments
        found = replace(found, x_px=found.x_px + columns.start, y_px=found.y_px + rows.start)
        found = found[_within(found.x_px, own_columns) & _within(found.y_px, own_rows)]
        fines = result.cover.fines[_on_grid(own_rows, rows), _on_grid(own_columns, columns)]
        curve = pipeline.curve(found, replace(result.cover, fines=fines), scale, WINDOW_PX, method)
        window = Window(
            fragments=replace(found, label=count + 1 + np.arange(len(found))),
            curve=replace(curve, trusted=result.curve.trusted),
            flags=result.flags,
            fines=_blocks(fines, own_columns.start, own_rows.start, curve.views[0].fines),
        )
        count += len(found)
        if listener:
            listener(window, result.labels, (columns.start, rows.start), found.label)
        del photo, result, hidden, outside  # before the next window is read
        yield window


def _mm_per_px(orthophoto: Orthophoto, shot: Shot, x_px: float = 0, y_px: float = 0) -> float:
    if set(shot.scaling.given) - {"mm_per_px"}:
        raise InputError(
            f"an orthophoto takes its own scale or --mm-per-px, not {shot.scaling.given[0]}"
        )
    if math.isnan(mm_per_px := shot.scaling.mm_per_px or orthophoto.mm_per_px(x_px, y_px)):
        raise InputError(
            "it names no coordinate system, so its units are unknown; give --mm-per-px"
        )
    return mm_per_px


def _within(position_px: np.ndarray, span: slice) -> np.ndarray:
    return np.asarray((span.start - 0.5 <= position_px) & (position_px < span.stop - 0.5))


def _on_grid(own: slice, window: slice) -> slice:
    return slice((own.start - window.start) // GRID_PX, -((window.start - own.stop) // GRID_PX))


def _blocks(fines: np.ndarray, left_px: int, top_px: int, weight: float) -> np.ndarray:
    sums = fines.astype(np.int32)
    for axis in (0, 1):
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], BLOCK), axis)
    y, x = np.nonzero(sums)
    places = BLOCK * GRID_PX * np.column_stack([x, y]) + [left_px, top_px]
    return np.column_stack([places, weight * sums[y, x] / max(sums.sum(), 1)])


def join_windows(windows: Sequence[Window], orthophoto: Orthophoto, shot: Shot) -> MeasuredPhoto:
    """Flagged windows are left out, unless all are, when the whole is flagged."""
    if not windows:
        raise InputError("none of it has data inside the region")
    flags = tuple(dict.fromkeys(flag for window in windows for flag in window.flags))
    good = [window for window in windows if window.curve.trusted]
    kept = good or windows
    fragments = Fragments.join([window.fragments for window in kept])
    x_px, y_px = (np.array([fragments.x_px, fragments.y_px]).T / orthophoto.stretch).T
    curve = SizeCurve.pool(replace(window.curve, trusted=True) for window in kept)
    lost = len(windows) - len(kept)
    return MeasuredPhoto(
        shot=shot,
        fragments=replace(fragments, x_px=x_px, y_px=y_px),
        curve=replace(curve, trusted=bool(good)),
        mm_per_px=_mm_per_px(orthophoto, shot, orthophoto.width / 2, orthophoto.height / 2),
        flags=() if lost else flags,
        notes=[f"{lost} of {len(windows)} windows are {' or '.join(flags)}, and left out"][:lost],
    )
