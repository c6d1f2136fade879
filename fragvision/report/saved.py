"""Read back a result that `analyze` saved."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.errors import InputError
from fragvision.report.summary import FORMAT_VERSION
from fragvision.settings import PERCENTILES
from fragvision.sizing.calibration import Curve
from fragvision.sizing.uncertainty import Spread

RESULT_NAME = "result.json"
METHOD_KEYS = "scene", "model", "fines_counted", "calibration"


@dataclass(frozen=True, eq=False)
class Saved:
    name: str
    curve: Curve
    sizes: dict[int, tuple[float, Spread]]  # for each of PERCENTILES
    method: dict[str, object]  # by METHOD_KEYS

    def check_like(self, other: "Saved") -> None:
        for key in METHOD_KEYS:
            if self.method[key] != other.method[key]:
                raise InputError(
                    f"{self.name} and {other.name} were measured with a different {key}; "
                    "analyze them alike"
                )


def read_saved(name: str, *, folder: Path = Path(), blasts: Path | None = None) -> Saved:
    """A result's file or folder under `folder`; or with `blasts`, a blast in that result."""
    path = blasts or folder / name.replace("\\", "/")
    file = path / RESULT_NAME if path.is_dir() else path
    remedy = f"fragvision analyze PHOTOS --out FOLDER writes a {RESULT_NAME}"
    try:
        whole = json.loads(file.read_bytes())
        if whole["format_version"] != FORMAT_VERSION:
            raise InputError(f"{file}: format {whole['format_version']} needs a later fragvision")
        if "sampling" not in whole:
            raise InputError(
                f"{file}: its sizes are uncorrected outlines; analyze the photos again"
            )
        if blasts and name not in whole["blasts"]:
            raise InputError(f"{file}: no blast {name!r}; it has {list(whole['blasts'])}")
        part = whole["blasts"][name] if blasts else whole
        if part["sampling"] is None:
            raise InputError(f"{name}: no rock was measured in it")
        sizes = {}
        for p in PERCENTILES:
            stored = part["sampling"][f"p{p}"]
            spread = Spread(**stored | {"degrees": stored["degrees"] or math.inf})
            sizes[p] = float(part[f"p{p}_mm"]), spread
        curve = np.array(part["curve"]["size_mm"], float), np.array(part["curve"]["passing_pct"])
        return Saved(name, curve, sizes, {key: whole[key] for key in METHOD_KEYS})
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; {remedy}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{file}: not a saved result; {remedy}") from error


class SavedCurve:
    """A result's curve, for drawing. Its interval is known at three percentiles, and is eased
    between them."""

    def __init__(self, result: dict[str, Any]) -> None:
        self.points = np.array(result["curve"]["size_mm"]), np.array(result["curve"]["passing_pct"])
        self.limit_mm, self.count = result["measured_from_mm"], result["fragments"]
        self._ends = np.array(
            [np.divide(result[f"p{p}_interval_mm"], result[f"p{p}_mm"]) for p in PERCENTILES]
        )

    def percentile(self, passing_pct: float) -> float:
        return float(np.interp(passing_pct, *self.points[::-1]))

    def passing(self, size_mm: float) -> float:
        return float(np.interp(size_mm, *self.points))

    def interval(self, passing_pct: float) -> tuple[float, float]:
        low, high = (np.interp(passing_pct, PERCENTILES, own) for own in self._ends.T)
        return low * self.percentile(passing_pct), high * self.percentile(passing_pct)
