"""A torch network to a model bundle."""

import copy
import io
import warnings

import onnx
import torch

from fragvision.runtimes.bundle import Architecture, Bundle, SizeCorrection, Thresholds
from fragvision.runtimes.maps import ALIGN_PX
from fragvision.runtimes.network import UNet


def make_bundle(network: UNet, architecture: Architecture, thresholds: Thresholds) -> Bundle:
    network = copy.deepcopy(network).cpu().float().eval()
    state = network.state_dict().items()
    parameters = {k: v.contiguous().numpy() for k, v in state if v.is_floating_point()}
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # Batch norms stay unfolded, so that the graph's parameters are exactly torch's.
        torch.onnx.export(
            network,
            (torch.zeros((1, 2 * ALIGN_PX, 2 * ALIGN_PX, 3), dtype=torch.uint8),),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            export_params=False,
            do_constant_folding=False,
            opset_version=17,
            input_names=["frames"],
            output_names=["maps"],
            dynamic_axes={
                "frames": {0: "batch", 1: "height", 2: "width"},
                "maps": {0: "batch", 2: "rows", 3: "columns"},
            },
        )
    model = onnx.load_from_string(traced.getvalue())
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
