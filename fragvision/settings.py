"""The choices that every interface offers. Quick to import."""

import math
from enum import StrEnum
from typing import TypeVar

from fragvision.errors import InputError

PHOTO_MODEL = "accurate"
PERCENTILES = (20, 50, 80)


class Scene(StrEnum):
    PILE = "pile"
    BELT = "belt"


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


def check_scale(mm_per_px: float) -> None:
    if not 0 < mm_per_px < math.inf:
        raise InputError(f"the scale must be a positive number of mm per pixel, not {mm_per_px}")


Choice = TypeVar("Choice", bound=StrEnum)


def choose(kind: type[Choice], name: str) -> Choice:
    if name not in list(kind):
        raise InputError(f"no {kind.__name__.lower()} {name!r}; choose from {', '.join(kind)}")
    return kind(name)
