"""A bundle's network in torch, for training, export and the torch runtime."""

import copy

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.runtimes.bundle import Architecture, Bundle, Preprocessing
from fragvision.runtimes.unet_network import SmpNetwork, UNet
from fragvision.settings import Family, Precision

DTYPES = {
    Precision.FP32: torch.float32,
    Precision.FP16: torch.float16,
    Precision.BF16: torch.bfloat16,
}


def build_network(
    architecture: Architecture, preprocessing: Preprocessing, *, pretrained: bool = False
) -> nn.Module:
    """If `pretrained`, a timm encoder's weights are downloaded."""
    try:
        if architecture.family == Family.YOLO:
            with needs_extra("yolo"):
                from fragvision.runtimes.yolo_network import Yolo
            return Yolo.named(architecture.design)
        if architecture.family == Family.MASKRCNN:
            from fragvision.runtimes.mask_rcnn_network import MaskRcnn

            return MaskRcnn(architecture, preprocessing, pretrained=pretrained)
        kind = SmpNetwork if architecture.design else UNet
        return kind(architecture, preprocessing, pretrained=pretrained)
    except InputError:
        raise
    except (IndexError, KeyError, OSError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"cannot build this {architecture.family} network: {cause}") from error


def load_network(bundle: Bundle) -> nn.Module:
    """The bundle's network in FP32, ready for inference."""
    if bundle.network is not None:
        return copy.deepcopy(bundle.network)  # type: ignore[no-any-return]
    network = build_network(bundle.architecture, bundle.preprocessing)
    counters = {k: v for k, v in network.state_dict().items() if not v.is_floating_point()}
    network.load_state_dict(counters | {k: torch.tensor(v) for k, v in bundle.parameters.items()})
    return network.eval()


def folded_network(bundle: Bundle, precision: Precision) -> nn.Module:
    """For inference only: channels last, and in our U-Net with batch norms folded away."""
    network = load_network(bundle)
    if isinstance(network, UNet):
        _fold(network)
    network.to(DTYPES[precision], memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network.requires_grad_(False)


def _fold(network: UNet) -> None:
    for node in torch.fx.symbolic_trace(network).graph.find_nodes(op="call_module"):
        source = node.args[0]
        norm = network.get_submodule(node.target)
        if type(norm) is nn.BatchNorm2d and source.op == "call_module" and len(source.users) == 1:
            before = network.get_submodule(source.target)
            if isinstance(before, nn.Conv2d):
                network.set_submodule(source.target, fuse_conv_bn_eval(before, norm))
                network.set_submodule(node.target, nn.Identity())
