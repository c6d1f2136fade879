"""The torch network as an ONNX graph: uint8 `frames` in, float32 `maps` out, of any size."""

import io
import warnings

import torch

from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.maps import ALIGN_PX
from fragvision.runtimes.network import UNet, folded_network
from fragvision.settings import Precision


def trace(network: UNet, *, with_parameters: bool) -> bytes:
    """Without parameters, each becomes one more input, under its name in torch."""
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            (torch.zeros((1, 2 * ALIGN_PX, 2 * ALIGN_PX, 3), dtype=torch.uint8),),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            export_params=with_parameters,
            do_constant_folding=with_parameters,
            opset_version=17,
            input_names=["frames"],
            output_names=["maps"],
            dynamic_axes={
                "frames": {0: "batch", 1: "height", 2: "width"},
                "maps": {0: "batch", 2: "rows", 3: "columns"},
            },
        )
    return traced.getvalue()


def standalone_graph(bundle: Bundle, precision: Precision) -> bytes:
    """A graph that holds its own parameters and states its own precision."""
    if precision is Precision.INT8:
        return bundle.int8_graph
    return trace(folded_network(bundle, precision), with_parameters=True)
