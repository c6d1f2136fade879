"""Rock fragment sizes from camera frames."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fragvision.errors import InputError

if TYPE_CHECKING:
    from fragvision.frames.photos import read_photo
    from fragvision.pipeline import Analyzer, Result
    from fragvision.sizing.curve import SizeCurve

__version__ = "0.1.0"
__all__ = ["Analyzer", "InputError", "Result", "SizeCurve", "read_photo"]
_HOMES = {
    "Analyzer": "pipeline",
    "Result": "pipeline",
    "SizeCurve": "sizing.curve",
    "read_photo": "frames.photos",
}

# ONNX Runtime reports usage to its vendor unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """Import the pipeline on first use, so that `fragvision --help` does not wait for Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module 'fragvision' has no attribute {name!r}")
    return getattr(import_module(f"fragvision.{_HOMES[name]}"), name)
