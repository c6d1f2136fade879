"""What every family of segmenter offers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from fragvision.devices import Array, Device
from fragvision.segment.outlines import Outlines

Lap = Callable[[str], None]  # hears the name of each stage as it ends


@dataclass(frozen=True)
class Provenance:
    """What really ran."""

    model: str
    model_sha256: str
    backend: str
    device: str
    precision: str

    def __str__(self) -> str:
        return f"Model {self.model}, in {self.backend} on {self.device}, {self.precision}"


class Segmenter(Protocol):
    provenance: Provenance
    device: Device  # where it takes its frames and leaves its labels
    sees_fines: bool = False  # it knows what is not rock, so the rest may be counted as fines
    width_factor: float = 1.0

    def __call__(self, frames: Array, lap: Lap) -> Outlines:
        """From (N, H, W, 3) uint8 of any size, with no limit on the number of fragments."""
