"""Regions as people give them: corners in pixels, a mask picture, or GeoJSON for an orthophoto."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fragvision.errors import InputError
from fragvision.frames.orthophotos import Orthophoto
from fragvision.frames.photos import read_mask
from fragvision.scale.perspective import Point
from fragvision.scale.region import Area
from fragvision.survey.scaling import numbers, points

GivenArea: TypeAlias = list[Point] | Path


def parse_area(text: str, folder: Path) -> GivenArea:
    if (values := numbers(text)) is None:
        if not (path := folder / text.replace("\\", "/")).is_file():
            raise InputError(f"{text!r} is neither corners such as 0,0 90,0 90,50 nor a file")
        return path
    if len(values) < 6 or len(values) % 2:
        raise InputError(f"{text!r}: a polygon needs three or more corners, each an x and a y")
    return points(values)


def load_areas(given: GivenArea, orthophoto: Orthophoto | None) -> list[Area]:
    if isinstance(given, list):
        return [np.array(given) * (orthophoto.stretch if orthophoto else 1)]
    if given.suffix.lower() not in (".geojson", ".json"):
        return [read_mask(given)]
    if not orthophoto or not orthophoto.crs:
        raise InputError(f"{given}: GeoJSON can mark an area only on a georeferenced orthophoto")
    try:
        contents = json.loads(given.read_bytes())
        # GIS programs still name the map's own system, which the standard has dropped.
        crs = contents.get("crs", {}).get("properties", {}).get("name", "OGC:CRS84")
        areas = [_in_pixels(rings, crs, orthophoto) for rings in _polygons(contents)]
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{given}: not readable GeoJSON ({error})") from error
    if not areas:
        raise InputError(f"{given}: no polygon in it")
    return areas


def _polygons(node: Any) -> list[Any]:
    if node["type"] in ("Polygon", "MultiPolygon"):
        return [node["coordinates"]] if node["type"] == "Polygon" else list(node["coordinates"])
    parts = [*node.get("features", []), *node.get("geometries", []), node.get("geometry")]
    return [polygon for part in parts if part for polygon in _polygons(part)]


def _in_pixels(rings: list[Any], crs: str, orthophoto: Orthophoto) -> Area:
    """One outline, which goes out to each hole and back along the same line."""
    from rasterio import warp

    x, y = np.array([point[:2] for ring in rings for point in (*ring, rings[0][0])], float).T
    if orthophoto.on_earth:
        x, y = map(np.array, warp.transform(crs, orthophoto.crs, x, y))
    return np.asarray(np.column_stack(~orthophoto.transform @ (x, y)) - 0.5)
