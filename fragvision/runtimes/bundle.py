"""The model bundle: one zip file with a manifest, an ONNX graph and its parameters."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.errors import InputError
from fragvision.settings import Family, choose
from fragvision.shipped import model_path

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Architecture:
    family: str = Family.UNET
    design: str = ""  # a segmentation-models-pytorch decoder in place of ours, or a YOLO's name
    encoder: str = ""  # a timm model for the finest levels, or none
    widths: Sequence[int] = ()  # channels of the plain stages that follow it, down to stride 32
    blocks: Sequence[int] = ()  # residual blocks in each of those stages
    decoder: Sequence[int] = ()  # channels at strides 4, 8, 16 and 32
    decoder_blocks: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "family", choose(Family, self.family).value)
        if not re.fullmatch(r"[\w.-]*", self.design + self.encoder):  # never a path or an address
            raise ValueError(f"{self.design!r} and {self.encoder!r} must be plain names")
        for name in ("widths", "blocks", "decoder"):
            object.__setattr__(self, name, tuple(getattr(self, name)))


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Applied inside the network, to RGB values from 0 to 255."""

    mean: float = 114.0
    spread: float = 58.0


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """How maps become outlines. docs/models.md says what each one does."""

    fragment: float = 0.5
    marker_depth: float = 0.6
    marker_edge: float = 0.1
    merge_wall: float = 0.58
    merge_caution: float = 0.16
    confidence: float = 0.75
    smallest_px: int = 16
    scale_octaves: int = 2
    handover_px: float = 80.0
    handover_octaves: float = 2.0
    mirror_px: int = 0


@dataclass(frozen=True, kw_only=True)
class SizeCorrection:
    width_factor: float = 1.0  # sieve size over the width of the outline


@dataclass(frozen=True, kw_only=True, eq=False)
class Bundle:
    architecture: Architecture
    preprocessing: Preprocessing
    thresholds: Thresholds
    size_correction: SizeCorrection
    graph: bytes  # ONNX, with each parameter as an external initializer; none for Mask R-CNN
    parameters: dict[str, np.ndarray]  # by their names in torch
    int8_graph: bytes = b""  # standalone ONNX with Q/DQ nodes, in a bundle that was exported
    integer_graph: bytes = b""  # INT8 in ONNX Runtime's own operators, which are quicker
    network: Any = None  # the torch module, of a model that came in a file of another program's

    @cached_property
    def sha256(self) -> str:
        """Of everything that decides a result."""
        graphs = self.graph + self.int8_graph + self.integer_graph
        digest = hashlib.sha256(json.dumps(_manifest(self)).encode() + graphs)
        for values in self.parameters.values():
            digest.update(values.tobytes())
        return digest.hexdigest()


OPTIONAL_GRAPHS = {"int8_graph": "int8.onnx", "integer_graph": "integer.onnx"}
SECTIONS = {
    "architecture": Architecture,
    "preprocessing": Preprocessing,
    "thresholds": Thresholds,
    "size_correction": SizeCorrection,
}


def _manifest(bundle: Bundle) -> dict[str, object]:
    header = {"format_version": FORMAT_VERSION, "family": bundle.architecture.family}
    sections = {name: asdict(getattr(bundle, name)) for name in SECTIONS}
    del sections["architecture"]["family"]
    return header | sections


def write_bundle(bundle: Bundle, path: Path) -> None:
    """Kernels are stored as FP16. Vectors stay FP32: a variance can leave FP16's range."""
    stored = {k: v.astype(np.float16) if v.ndim > 1 else v for k, v in bundle.parameters.items()}
    parameters = io.BytesIO()
    np.savez(parameters, allow_pickle=False, **stored)
    partial = path.with_name(path.name + ".partial")
    with zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("manifest.json", json.dumps(_manifest(bundle), indent=2))
        archive.writestr("graph.onnx", bundle.graph)
        archive.writestr("parameters.npz", parameters.getvalue())
        for name, member in OPTIONAL_GRAPHS.items():
            if graph := getattr(bundle, name):
                archive.writestr(member, graph)
    partial.replace(path)


def read_bundle(model: str | Path) -> Bundle:
    """Read a shipped model by name, or any bundle by path."""
    path = model_path(model)
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            version = manifest["format_version"]
            if version == FORMAT_VERSION:
                manifest["architecture"]["family"] = manifest["family"]
                stored = np.load(io.BytesIO(archive.read("parameters.npz")), allow_pickle=False)
                parts = {name: kind(**manifest[name]) for name, kind in SECTIONS.items()}
                members = archive.namelist()
                parts |= {k: archive.read(v) for k, v in OPTIONAL_GRAPHS.items() if v in members}
                return Bundle(
                    **parts,
                    graph=archive.read("graph.onnx"),
                    parameters={k: v.astype(np.float32) for k, v in stored.items()},
                )
    except (OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a readable model bundle ({error})") from error
    raise InputError(
        f"{path}: bundle format {version}, but this fragvision reads format {FORMAT_VERSION}; "
        "upgrade fragvision"
    )
