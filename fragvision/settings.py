"""The choices that every interface offers. Quick to import."""

import math
from enum import StrEnum
from typing import TypeVar

from fragvision.errors import InputError

PHOTO_MODEL = "accurate"
PERCENTILES = (20, 50, 80)
FINES_MM, OVERSIZE_MM = 25.0, 1000.0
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
