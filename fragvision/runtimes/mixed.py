"""Mixed precision in torch, for the networks that are more than one graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from fragvision.runtimes.network import DTYPES
from fragvision.settings import Precision, Processor


def usual_precision(place: Processor) -> Precision:
    """Mixed wherever the hardware has it. Emulated, it would be many times slower than FP32."""
    if place is Processor.CUDA:
        return Precision.BF16 if torch.cuda.is_bf16_supported(False) else Precision.FP16
    return Precision.BF16 if torch.cpu._is_avx512_bf16_supported() else Precision.FP32


@dataclass(frozen=True)
class Mixed:
    place: Processor
    precision: Precision

    @property
    def name(self) -> str:
        return f"cuda ({torch.cuda.get_device_name()})" if self.place is Processor.CUDA else "cpu"

    @contextmanager
    def running(self) -> Iterator[None]:
        lower = self.precision is not Precision.FP32
        dtype = DTYPES[self.precision] if lower else None
        with torch.inference_mode(), torch.autocast(self.place.value, dtype, enabled=lower):
            yield
