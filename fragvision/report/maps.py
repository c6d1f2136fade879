"""An orthophoto's results for a GIS: its fragments as GeoJSON, and its P80 as a GeoTIFF."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from fragvision.frames.orthophotos import Orthophoto
from fragvision.measure.polygons import trace
from fragvision.sizing.curve import SizeCurve
from fragvision.survey.sample import MeasuredPhoto
from fragvision.survey.windows import Listener, Window

CELL_P80S = 10  # a cell's side, unless it is given
LEAST_CELL_PX = 32
LEAST_COVER = 0.1  # a cell with less rock in it has no P80
TOLERANCE_PX = 1.0
PROPERTIES = "label", "feret_min_mm", "feret_max_mm", "area_mm2", "cut"


@contextmanager
def geojson_writer(orthophoto: Orthophoto, path: Path) -> Iterator[Listener]:
    """Features are written as they come, and the file takes its name when it is whole."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("w") as file:
            file.write('{"type": "FeatureCollection", "features": [')
            start = file.tell()

            def write(
                window: Window, labels: np.ndarray, origin: tuple[int, int], own: np.ndarray
            ) -> None:
                if len(own) and window.curve.trusted:
                    rings = list(map(_closed, trace(labels, own.tolist(), TOLERANCE_PX)))
                    rings = _on_map(rings, origin, orthophoto)
                    file.write("," * (file.tell() > start) + ",".join(_features(window, rings)))

            yield write
            file.write("\n]}\n")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _closed(pieces: list[np.ndarray]) -> np.ndarray:
    """A fragment in several pieces gets its hull."""
    ring = pieces[0]
    if len(pieces) > 1:
        ring = cv2.convexHull(np.concatenate(pieces, dtype=np.float32), clockwise=True)[:, 0]
    return np.concatenate([ring, ring[:1]])


def _on_map(
    rings: list[np.ndarray], origin: tuple[int, int], orthophoto: Orthophoto
) -> list[np.ndarray]:
    from rasterio import warp

    x, y = orthophoto.transform @ tuple((np.concatenate(rings) + origin).T)
    if orthophoto.on_earth:
        x, y = warp.transform(orthophoto.crs, "OGC:CRS84", x, y)
    corners = np.column_stack([x, y]).round(9 if orthophoto.on_earth else 4)
    return np.split(corners, np.cumsum([len(ring) for ring in rings])[:-1])


def _features(window: Window, rings: list[np.ndarray]) -> Iterator[str]:
    columns = {name: getattr(window.fragments, name) for name in PROPERTIES}
    columns["size_mm"] = window.curve.size_mm
    values = ((column + 0).round(1).tolist() for column in columns.values())
    for ring, *row in zip(rings, *values, strict=True):
        geometry = {"type": "Polygon", "coordinates": [ring.tolist()]}
        properties = dict(zip(columns, row, strict=True))
        feature = {"type": "Feature", "properties": properties, "geometry": geometry}
        yield "\n" + json.dumps(feature, separators=(",", ":"))


def write_p80_map(
    photo: MeasuredPhoto,
    windows: Sequence[Window],
    orthophoto: Orthophoto,
    path: Path,
    cell_m: float | None,
) -> None:
    """Each cell has the P80 in mm of the fragments centred in it and of its fines, or NaN."""
    import rasterio

    curve, sides = photo.curve, np.array([orthophoto.height, orthophoto.width])
    cell_mm = 1000 * cell_m if cell_m else np.nan_to_num(CELL_P80S * curve.percentile(80), nan=1e4)
    cell_px = max(cell_mm / photo.mm_per_px, LEAST_CELL_PX)
    p80_mm = np.full(np.ceil(sides / cell_px).astype(int), np.nan, np.float32)

    def cells(x_px: np.ndarray, y_px: np.ndarray) -> np.ndarray:
        places = (np.array([y_px, x_px]) / cell_px).astype(int)
        return np.asarray(np.ravel_multi_index(tuple(places), p80_mm.shape, "clip"))

    x, y, weight = np.concatenate(
        [w.fines for w in windows if w.curve.trusted] or [np.zeros((1, 3))]
    ).T
    fines = np.bincount(cells(x, y), weight, p80_mm.size)
    across, down = orthophoto.stretch
    home = cells(photo.fragments.x_px * across, photo.fragments.y_px * down)
    cover = np.bincount(home, photo.fragments.area_px, p80_mm.size) / min(cell_px, *sides) ** 2
    order = np.argsort(home)
    bounds = np.searchsorted(home[order], np.arange(p80_mm.size + 1))
    view = max(curve.views, key=lambda view: view.count)
    for cell in np.flatnonzero((cover > LEAST_COVER) & curve.trusted):
        own = order[bounds[cell] : bounds[cell + 1]]
        views = (replace(view, count=len(own), fines=fines[cell], reach_mm=math.inf),)
        part = SizeCurve(curve.size_mm[own], curve.weight[own], views, curve.calibration)
        p80_mm.flat[cell] = part.percentile(80)

    place = {
        "crs": orthophoto.crs,
        "transform": orthophoto.transform @ rasterio.Affine.scale(cell_px),
    }
    height, width = p80_mm.shape
    with rasterio.open(
        path.resolve(), "w", "GTiff", width, height, 1, dtype="float32", nodata=np.nan, **place
    ) as out:
        out.write(p80_mm, 1)
        out.descriptions, out.units = ["P80"], ["mm"]
