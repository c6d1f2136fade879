"""The choices that every interface offers. Quick to import."""

import math
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from fragvision.errors import InputError

PHOTO_MODEL, VIDEO_MODEL = "accurate", "fast"
STORE = Path("site.db")
PERCENTILES = (20, 50, 80)
FINES_MM, OVERSIZE_MM = 25.0, 1000.0
MOST_OVERSIZE_PCT, DESIGN_WEIGHTS = 5.0, "backbreak=1,cost=1"
COST_METRE, COST_KG, COST_HOLE = 15.0, 1.2, 25.0  # in any one currency
FILM_DIAGONAL_MM = math.hypot(36, 24)  # focal lengths are given as their 35 mm equivalents


class Scene(StrEnum):
    PILE = "pile"
    BELT = "belt"


class Family(StrEnum):
    """The kinds of network that can be trained."""

    UNET = "unet"
    YOLO = "yolo"
    MASKRCNN = "maskrcnn"


class Format(StrEnum):
    """Of a set of labelled photos."""

    LABELS = "labels"
    COCO = "coco"
    YOLO = "yolo"
    LABELME = "labelme"


class Flag(StrEnum):
    """Why a frame cannot be trusted."""

    BLURRED = "blurred"
    DARK = "dark"
    BLOWN_OUT = "blown out"


class State(StrEnum):
    """Of a camera. Its place in this list is its code in a PLC, so new ones go at the end."""

    LOST = "lost"
    GOOD = "good"
    EMPTY = "empty"
    STOPPED = "stopped"
    DARK = "dark"
    BLURRED = "blurred"  # or dusty
    FROZEN = "frozen"
    BLOWN_OUT = "blown out"
    UNSCALED = "unscaled"

    @property
    def code(self) -> int:
        return list(State).index(self)

    @property
    def is_fault(self) -> bool:
        return self not in (State.GOOD, State.EMPTY, State.STOPPED)


class Stage(StrEnum):
    """Where rock is on its way from the blast."""

    MUCK_PILE = "muck-pile"
    RUN_OF_MINE = "run-of-mine"
    CRUSHED = "crushed"

    @classmethod
    def usual(cls, scene: str) -> "Stage":
        """A belt is taken to follow a crusher, so that it never speaks for a blast by accident."""
        return cls.CRUSHED if scene == Scene.BELT else cls.MUCK_PILE


class Grouping(StrEnum):
    """Of stored readings."""

    READING = "reading"
    HOUR = "hour"
    SHIFT = "shift"
    BLAST = "blast"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class ReportFormat(StrEnum):
    HTML = "html"
    PDF = "pdf"
    XLSX = "xlsx"
    CSV = "csv"


class Backend(StrEnum):
    AUTO = "auto"
    ONNXRUNTIME = "onnxruntime"
    TORCH = "torch"
    TENSORRT = "tensorrt"


class Processor(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Precision(StrEnum):
    AUTO = "auto"
    FP32 = "fp32"
    FP16 = "fp16"
    BF16 = "bf16"
    INT8 = "int8"


class Simulated(StrEnum):
    PILE = "pile"
    BELT = "belt"
    BARE = "bare"


def check_positive(value: float, name: str, unit: str) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a positive number of {unit}, not {value}")


Choice = TypeVar("Choice", bound=StrEnum)


def choose(kind: type[Choice], name: str) -> Choice:
    if name not in list(kind):
        raise InputError(f"no {kind.__name__.lower()} {name!r}; choose from {', '.join(kind)}")
    return kind(name)
