"""Read a site file, and name the key of each mistake in it."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from fragvision.errors import InputError
from fragvision.live.site import Site, Table
from fragvision.tabular.grids import read_text


def read_site(path: Path) -> Site:
    try:
        contents = tomllib.loads(read_text(path, "TOML").replace("\r\n", "\n").replace("\r", "\n"))
    except tomllib.TOMLDecodeError as error:
        hint = "; put a Windows path in single quotes" * any(w in str(error) for w in ("\\", "hex"))
        raise InputError(f"{path}: not TOML: {error}{hint}") from None
    if isinstance(contents.get("camera"), dict):
        contents["camera"] = [contents["camera"]]
    if isinstance(model := contents.get("model"), str) and (path.parent / model).is_file():
        contents["model"] = str(path.parent / model)
    try:
        return Site.model_validate(contents, context={"folder": path.parent})
    except ValidationError as error:
        raise InputError(f"{path}: {'; '.join(map(_mistake, error.errors()))}") from None


def _mistake(error: Mapping[str, Any]) -> str:
    """It never repeats the value, which may be a password in the wrong place."""
    place = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in error["loc"])
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if error["type"] == "missing":
        cause = "is missing"
    if error["type"] == "extra_forbidden":
        *tables, key = error["loc"]
        keys = list(_table_at(tables).model_fields)
        close = difflib.get_close_matches(key.lower(), keys, 1)
        cause = f"no such key; did you mean {close[0]}?" if close else "no such key in this table"
    return f"{place[1:]}: {cause}" if place else cause


def _table_at(keys: list[str | int]) -> Any:
    table: Any = Site
    for key in keys:
        if isinstance(key, str):
            kind = table.model_fields[key].annotation
            table = next(k for k in (kind, *get_args(kind)) if k in Table.__subclasses__())
    return table
