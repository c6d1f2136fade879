"""A site's own correction, and the file that keeps it."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from fragvision.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """P50 is multiplied by `factor`, and size over P50 is raised to a power on each side of it."""

    factor: float = 1.0
    fine_power: float = 1.0
    coarse_power: float = 1.0
    samples: int  # that it was fitted to
    errors: tuple[tuple[int, float], ...] = ()  # by percentile: the leave-one-out RMS of the log
    scene: str  # it holds only for photos measured as its samples were
    model: str
    fines: bool

    def apply(self, size_mm: np.ndarray, p50_mm: float) -> np.ndarray:
        power = np.where(size_mm < p50_mm, self.fine_power, self.coarse_power)
        return np.asarray(self.factor * p50_mm * (size_mm / p50_mm) ** power)

    def check(self, *, scene: str, model: str, fines: bool) -> None:
        for name, now in (("scene", scene), ("model", model), ("fines", fines)):
            if (then := getattr(self, name)) != now:
                raise InputError(
                    f"the calibration was fitted with {name} = {then}, and does not hold for {now}"
                )


def write_calibration(calibration: Calibration, path: Path) -> None:
    contents = {"format_version": FORMAT_VERSION, **asdict(calibration)}
    path.write_text(json.dumps(contents, indent=2) + "\n")


def read_calibration(path: str | Path) -> Calibration:
    try:
        contents = json.loads(Path(path).read_bytes())
        if (version := contents.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"format {version} needs a later fragvision")
        errors = tuple((int(p), float(error)) for p, error in contents.pop("errors"))
        found = Calibration(**contents, errors=errors)
        numbers = found.factor, found.fine_power, found.coarse_power, found.samples - 1, len(errors)
        if not all(0 < number < math.inf for number in numbers):
            raise ValueError("its numbers must be positive")
    except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not a calibration from fragvision calibrate ({error})"
        ) from error
    return found
