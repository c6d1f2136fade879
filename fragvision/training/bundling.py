"""A torch network to a model bundle."""

import copy

import numpy as np
import onnx
from torch import Tensor, nn

from fragvision.runtimes import maps
from fragvision.runtimes.bundle import (
    Architecture,
    Bundle,
    Preprocessing,
    SizeCorrection,
    Thresholds,
)
from fragvision.runtimes.onnx_graph import trace
from fragvision.runtimes.unet_network import UNet
from fragvision.settings import Family


class _ShuffleByTransposes(nn.PixelShuffle):
    """The same values. ONNX Runtime does these two moves in 40% of the time of DepthToSpace."""

    def forward(self, input: Tensor) -> Tensor:
        count, _, rows, columns = input.shape
        factor = self.upscale_factor
        widened = input.reshape(-1, factor, rows * columns).transpose(1, 2)
        shuffled = widened.reshape(-1, factor, rows, columns * factor).transpose(1, 2)
        return shuffled.reshape(count, maps.COUNT, rows * factor, columns * factor)


def make_bundle(network: nn.Module, architecture: Architecture, thresholds: Thresholds) -> Bundle:
    network = copy.deepcopy(network).cpu().float().eval()
    if isinstance(network, UNet):
        network.shuffle = _ShuffleByTransposes(network.shuffle.upscale_factor)
    state = network.state_dict().items()
    parameters = {k: v.contiguous().numpy() for k, v in state if v.is_floating_point()}
    return Bundle(
        architecture=architecture,
        preprocessing=getattr(network, "preprocessing", Preprocessing()),
        thresholds=thresholds,
        size_correction=SizeCorrection(),
        graph=b"" if architecture.family == Family.MASKRCNN else _graph(network, parameters),
        parameters=parameters,
    )


def _graph(network: nn.Module, parameters: dict[str, np.ndarray]) -> bytes:
    """Batch norms stay unfolded, so that the graph's parameters are exactly torch's."""
    network = copy.deepcopy(network)
    for values in network.state_dict().values():  # the exporter would merge any that are equal
        if values.is_floating_point():
            values.uniform_(0.01, 0.02)
    model = onnx.load_from_string(trace(network, with_parameters=False))
    used = {name for node in model.graph.node for name in node.input}
    for name in [given.name for given in model.graph.input[1:] if given.name in used]:
        model.graph.initializer.add(
            name=name,
            dims=parameters[name].shape,
            data_type=onnx.TensorProto.FLOAT,
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[{"key": "location", "value": "parameters.npz"}],
        )
    del model.graph.input[1:]
    return bytes(model.SerializeToString())
