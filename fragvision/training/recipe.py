"""A training run, written down as a TOML file. docs/training.md lists the keys."""

import ast
import json
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fragvision.errors import InputError
from fragvision.runtimes.bundle import Architecture, Thresholds
from fragvision.runtimes.maps import ALIGN_PX
from fragvision.settings import Family


@dataclass(frozen=True, kw_only=True)
class Source:
    folder: str  # of labelled photos, under the run's data folder
    share: float = 1.0  # how often a crop comes from here, relative to the other sources
    zoom: Sequence[float] = (0.3, 1.3)
    paste: float = 0.0  # the chance that a crop's fragments are lifted onto a backdrop
    backdrop: float = 0.0  # how often this source is that backdrop, relative to the others
    boulder: float = 0.0  # the chance that fragments of any source are laid on a crop, enlarged
    harsh: float = 0.0  # the chance that a crop looks as if a lamp-lit plant camera took it


@dataclass(frozen=True, kw_only=True)
class Recipe:
    architecture: Architecture
    thresholds: Thresholds
    sources: Sequence[Source]
    steps: int
    batch: int = 8
    crop_px: int = 320
    learning_rate: float = 0.004
    encoder_rate: float = 0.2  # a pretrained encoder learns at this fraction of the rate
    weight_decay: float = 0.05
    keep_start: float = 0.0  # the result is averaged with the starting weights, at this share
    teacher: str = ""  # a model whose maps count as much as the labels
    precision: str = "auto"  # or Lightning's name for one
    seed: int = 0

    def __post_init__(self) -> None:
        if self.crop_px % ALIGN_PX:
            raise ValueError(f"crop_px must be a multiple of {ALIGN_PX}, not {self.crop_px}")
        if min(self.steps, self.batch) < 1:
            raise ValueError("steps and batch must be at least 1")
        if self.teacher and self.architecture.family != Family.UNET:
            raise ValueError(
                "only a unet learns from a teacher's maps; use fragvision label --model"
            )
        if any(s.paste for s in self.sources) and not any(s.backdrop for s in self.sources):
            raise ValueError("a source has paste, so at least one needs backdrop")

    def continues(self, earlier: str) -> bool:
        """Whether a run that recorded this repr was of the same recipe.

        Keys that are newer than the record have their defaults. Thresholds play no part in
        training, and a run may move to hardware of another precision.
        """
        other = _recipe(_values(ast.parse(earlier, mode="eval").body) | {"thresholds": {}})
        other = replace(other, thresholds=self.thresholds, precision=self.precision)
        return json.dumps(asdict(other)) == json.dumps(asdict(self))

    def changed(self, **changes: Any) -> "Recipe":
        """With each of these that is not None."""
        try:
            return replace(self, **{k: v for k, v in changes.items() if v is not None})
        except ValueError as error:
            raise InputError(str(error)) from error


def _recipe(table: dict[str, Any]) -> Recipe:
    return Recipe(
        architecture=Architecture(**table.pop("architecture")),
        thresholds=Thresholds(**table.pop("thresholds", {})),
        sources=[Source(**source) for source in table.pop("sources")],
        **table,
    )


def _values(node: Any) -> Any:
    """The fields of a dataclass from the syntax of its repr, with nothing evaluated."""
    if isinstance(node, ast.Call):
        return {keyword.arg: _values(keyword.value) for keyword in node.keywords}
    return list(map(_values, node.elts)) if isinstance(node, ast.List) else ast.literal_eval(node)


def _table(path: Path) -> dict[str, Any]:
    """Each key or table of a recipe replaces that of the one that it `extends`."""
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    return _table(path.parent / table.pop("extends")) | table if "extends" in table else table


def read_recipe(path: Path) -> Recipe:
    try:
        return _recipe(_table(path))
    except KeyError as error:
        raise InputError(f"{path}: the recipe has no {error} table") from error
    except (OSError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a usable recipe ({error})") from error
