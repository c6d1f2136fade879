"""A torch network as an ONNX graph that takes frames of any size."""

import io
import warnings

import torch
from torch import nn

from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.maps import ALIGN_PX
from fragvision.runtimes.network import folded_network
from fragvision.runtimes.unet_network import MapNetwork
from fragvision.settings import Precision


def trace(network: nn.Module, *, with_parameters: bool) -> bytes:
    """Without parameters, each becomes one more input, under its name in torch."""
    traced, side = io.BytesIO(), 4 * ALIGN_PX
    if isinstance(network, MapNetwork):
        example = torch.zeros((1, side, side, 3), dtype=torch.uint8)
        axes = {"frames": ["batch", "height", "width"], "maps": ["batch", "", "rows", "columns"]}
    else:  # as Ultralytics exports it
        example = torch.zeros((1, 3, side, side))
        axes = {
            "images": ["batch", "", "height", "width"],
            "output0": ["batch", "", "anchors"],
            "output1": ["batch", "", "rows", "columns"],
        }
        axes = dict(list(axes.items())[: 1 + len(network(example))])
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (example,),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            export_params=with_parameters,
            do_constant_folding=with_parameters,
            opset_version=17,
            input_names=list(axes)[:1],
            output_names=list(axes)[1:],
            dynamic_axes={k: {i: n for i, n in enumerate(names) if n} for k, names in axes.items()},
        )
    return traced.getvalue()


def standalone_graph(bundle: Bundle, precision: Precision) -> bytes:
    """A graph that holds its own parameters and states its own precision."""
    if precision is Precision.INT8:
        return bundle.int8_graph
    if bundle.graph and not bundle.parameters:
        return bundle.graph
    return trace(folded_network(bundle, precision), with_parameters=True)
