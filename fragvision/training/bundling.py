"""A torch network to a model bundle."""

import copy

import onnx
from torch import Tensor, nn

from fragvision.runtimes import maps
from fragvision.runtimes.bundle import Architecture, Bundle, SizeCorrection, Thresholds
from fragvision.runtimes.network import UNet
from fragvision.runtimes.onnx_graph import trace


class _ShuffleByTransposes(nn.PixelShuffle):
    """The same values. ONNX Runtime does these two moves in 40% of the time of DepthToSpace."""

    def forward(self, input: Tensor) -> Tensor:
        count, _, rows, columns = input.shape
        factor = self.upscale_factor
        widened = input.reshape(-1, factor, rows * columns).transpose(1, 2)
        shuffled = widened.reshape(-1, factor, rows, columns * factor).transpose(1, 2)
        return shuffled.reshape(count, maps.COUNT, rows * factor, columns * factor)


def make_bundle(network: UNet, architecture: Architecture, thresholds: Thresholds) -> Bundle:
    network = copy.deepcopy(network).cpu().float().eval()
    network.shuffle = _ShuffleByTransposes(network.shuffle.upscale_factor)
    state = network.state_dict().items()
    parameters = {k: v.contiguous().numpy() for k, v in state if v.is_floating_point()}
    # Batch norms stay unfolded, so that the graph's parameters are exactly torch's.
    model = onnx.load_from_string(trace(network, with_parameters=False))
    for name in [given.name for given in model.graph.input[1:]]:
        model.graph.initializer.add(
            name=name,
            dims=parameters[name].shape,
            data_type=onnx.TensorProto.FLOAT,
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[{"key": "location", "value": "parameters.npz"}],
        )
    del model.graph.input[1:]
    return Bundle(
        architecture=architecture,
        preprocessing=network.preprocessing,
        thresholds=thresholds,
        size_correction=SizeCorrection(),
        graph=model.SerializeToString(),
        parameters=parameters,
    )
