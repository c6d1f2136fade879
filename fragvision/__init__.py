"""Rock fragment sizes from camera frames."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fragvision.errors import InputError

if TYPE_CHECKING:
    from fragvision.frames.photos import read_photo
    from fragvision.pipeline import Analyzer, Result
    from fragvision.scale.references import Balls, Line, Plane, Rangefinder
    from fragvision.scale.region import Region
    from fragvision.sizing.curve import SizeCurve
    from fragvision.sizing.fits import fit_distribution
    from fragvision.sizing.site import read_calibration

__version__ = "0.3.0"
__all__ = [
    "Analyzer",
    "Balls",
    "InputError",
    "Line",
    "Plane",
    "Rangefinder",
    "Region",
    "Result",
    "SizeCurve",
    "fit_distribution",
    "read_calibration",
    "read_photo",
]
_HOMES = {
    "Analyzer": "pipeline",
    "Balls": "scale.references",
    "Line": "scale.references",
    "Plane": "scale.references",
    "Rangefinder": "scale.references",
    "Region": "scale.region",
    "Result": "pipeline",
    "SizeCurve": "sizing.curve",
    "fit_distribution": "sizing.fits",
    "read_calibration": "sizing.site",
    "read_photo": "frames.photos",
}

# ONNX Runtime reports usage to its vendor unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """Import the pipeline on first use, so that `fragvision --help` does not wait for Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module 'fragvision' has no attribute {name!r}")
    return getattr(import_module(f"fragvision.{_HOMES[name]}"), name)
