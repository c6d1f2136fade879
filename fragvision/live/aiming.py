"""Write a camera's scale and region into its site file, keeping all else as it was typed."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomlkit

from fragvision.errors import InputError, NotFoundError
from fragvision.scale.perspective import Point
from fragvision.settings import STORE
from fragvision.survey.areas import parse_area
from fragvision.survey.scaling import Scaling
from fragvision.tabular.grids import read_text


def _document(site: Path) -> Any:
    """Unchecked, because its passwords need not be in this process's environment."""
    try:
        return tomlkit.parse(read_text(site, "TOML"))
    except tomlkit.exceptions.ParseError as error:
        raise InputError(f"{site}: not TOML, at line {error.line}") from None


def store_of(site: Path) -> Path:
    return site.parent / Path(_document(site).get("store", {}).get("path", STORE)).expanduser()


def _camera(document: Any, name: str) -> Any:
    cameras = document.get("camera", [])
    for camera in [cameras] if isinstance(cameras, dict) else cameras:
        if camera.get("name") == name:
            return camera
    raise NotFoundError(f"the site file has no camera {name!r}")


def aim_of(site: Path, name: str) -> dict[str, Any]:
    camera = _camera(_document(site), name).unwrap()
    return {key: camera.get(key) for key in (*asdict(Scaling()), "region", "resolution")}


def aim(
    site: Path,
    name: str,
    size: tuple[int, int],
    scale: Scaling | None,
    region: Sequence[Point] | None,
) -> None:
    """Both were drawn on a frame of this width and height. None leaves one as it is."""
    document = _document(site)
    camera, changes = _camera(document, name), dict[str, Any]()
    if scale:
        if not scale.given:
            raise InputError("a camera needs a scale")
        changes |= asdict(scale) | {"resolution": list(size)}
    if region is not None:
        changes["region"] = " ".join(f"{x:.0f},{y:.0f}" for x, y in region) or None
        if region:
            parse_area(changes["region"], site.parent)
    for key, value in changes.items():
        camera.pop(key, None) if value is None else camera.update({key: value})
    (draft := site.with_name(f".{site.name}.draft")).write_text(
        tomlkit.dumps(document), "utf-8", newline=""
    )
    draft.chmod(site.stat().st_mode)
    draft.replace(site)
