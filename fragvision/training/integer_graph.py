"""Our U-Net in 8-bit integers, laid out for ONNX Runtime's CPU kernels.

ONNX Runtime's own quantiser gives a graph that is slower, with twice the error in its maps.
"""

import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from fragvision.runtimes import maps
from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.network import folded_network
from fragvision.runtimes.unet_network import UNet
from fragvision.settings import Family, Precision
from fragvision.training.balancing import balance
from fragvision.training.rounding import Steps, round_kernel

ENCODERS = "", "resnet18", "resnet34"
OWN_OPERATORS = "com.microsoft"  # they work channels last
GROUP_PX = 4  # the quick kernels need channels in fours, so the first layer reads 4 pixels as one


def with_integers(bundle: Bundle, crops: np.ndarray) -> Bundle:
    """Calibrated on (N, H, W, 3) uint8 crops, which should show all that the model will meet.

    Other networks are left as they are: depthwise layers and smooth activations round badly.
    """
    own = bundle.architecture
    if own.family != Family.UNET or own.design or own.encoder.split(".")[0] not in ENCODERS:
        return bundle
    network = folded_network(bundle, Precision.FP32)
    assert isinstance(network, UNet)
    steps = Steps(1 / bundle.preprocessing.spread, round(bundle.preprocessing.mean))
    given = (torch.tensor(crops).permute(0, 3, 1, 2) - bundle.preprocessing.mean) * steps.size
    lowering = _Lowering(network)
    balance(network, lowering.graph, given)
    lowering.run(_Value("frames", steps, given, given))
    return replace(bundle, integer_graph=lowering.model())


@dataclass(frozen=True)
class _Value:
    """A tensor of the graph, and what the calibration crops give there."""

    name: str
    steps: Steps
    exact: Tensor
    rounded: Tensor


class _Lowering(fx.Interpreter):
    def __init__(self, network: UNet) -> None:
        super().__init__(network, graph=_Tracer().trace(network))
        self.head = network.head
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def run_node(self, n: fx.Node) -> Any:
        if n.op in ("placeholder", "output"):
            return super().run_node(n)
        given, _ = self.fetch_args_kwargs_from_env(n)
        layer = self.layer(n)
        if layer is self.head:
            return self.finish(given[0], self.head)
        if isinstance(layer, nn.Conv2d):
            return self.convolve(given[0], layer, self.rectified(n))
        if layer is operator.add:
            return self.add(given[0], given[1], self.rectified(n))
        if layer is functional.interpolate:
            return self.enlarge(given[0])
        if isinstance(layer, nn.MaxPool2d):
            return self.pool(given[0], layer)
        assert layer is torch.relu_ or isinstance(layer, nn.ReLU | nn.Identity | nn.PixelShuffle)
        return given[0]

    def layer(self, node: fx.Node) -> Any:
        return self.fetch_attr(str(node.target)) if node.op == "call_module" else node.target

    def rectified(self, node: fx.Node) -> bool:
        """A ReLU that follows costs nothing: the result's steps start at zero."""
        after = self.layer(user := next(iter(node.users)))
        if isinstance(after, nn.Identity) and len(node.users) == 1:
            return self.rectified(user)
        return after is torch.relu_ or isinstance(after, nn.ReLU)

    def emit(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = []
        for given in inputs:
            if isinstance(given, str):
                names.append(given)
            else:
                names.append(f"c{len(self.constants)}")
                self.constants.append(onnx.numpy_helper.from_array(np.asarray(given), names[-1]))
        self.nodes.append(onnx.helper.make_node(kind, names, [f"v{len(self.nodes)}"], **attributes))
        return f"v{len(self.nodes) - 1}"

    def convolve(self, x: _Value, layer: nn.Conv2d, rectified: bool) -> _Value:
        kernel, scales, bias, (exact, rounded) = _fit(x, layer)
        exact = exact.relu() if rectified else exact
        steps = Steps.fitted(exact)

        source, count = x.name, 1
        strides, pads = list(layer.stride), [int(layer.padding[0])] * 4
        if layer.in_channels == 3:
            source, count = (
                self.emit("Reshape", source, [0, 0, -1, 3 * GROUP_PX]),
                GROUP_PX // strides[1],
            )
            kernel = _grouped(kernel, strides[1], pads[1])
            strides[1] = pads[1] = pads[3] = 1
        name = self.emit(
            "QLinearConv",
            *(source, *x.steps.operands),
            *(kernel.to(torch.int8), scales.repeat(count), np.int8(0)),
            *steps.operands,
            (bias / scales / x.steps.size).round().to(torch.int32).repeat(count),
            domain=OWN_OPERATORS,
            channels_last=1,
            strides=strides,
            pads=pads,
        )
        if count > 1:
            name = self.emit("Reshape", name, [0, 0, -1, layer.out_channels])
        return _Value(name, steps, exact, steps.rounded(rounded))

    def add(self, a: _Value, b: _Value, rectified: bool) -> _Value:
        exact = (a.exact + b.exact).relu() if rectified else a.exact + b.exact
        steps = Steps.fitted(exact)
        operands = a.name, *a.steps.operands, b.name, *b.steps.operands, *steps.operands
        name = self.emit("QLinearAdd", *operands, domain=OWN_OPERATORS)
        return _Value(name, steps, exact, steps.rounded(a.rounded + b.rounded))

    def enlarge(self, x: _Value) -> _Value:
        """Two copies of each cell and then of each row, at a fraction of Resize's time."""
        wide = self.emit("Concat", x.name, x.name, axis=3)
        shape = self.emit("Mul", self.emit("Shape", x.name), [1, 2, 2, 1])
        name = self.emit("Reshape", self.emit("Concat", wide, wide, axis=2), shape)
        both = (functional.interpolate(own, scale_factor=2.0) for own in (x.exact, x.rounded))
        return _Value(name, x.steps, *both)

    def pool(self, x: _Value, layer: Any) -> _Value:
        name = self.emit(
            "NhwcMaxPool",
            x.name,
            domain=OWN_OPERATORS,
            kernel_shape=[layer.kernel_size] * 2,
            strides=[layer.stride] * 2,
            pads=[layer.padding] * 4,
        )
        return replace(x, name=name, exact=layer(x.exact), rounded=layer(x.rounded))

    def finish(self, x: _Value, head: Any) -> _Value:
        """Its sums are not rounded, since the watershed follows faint slopes."""
        kernel, scales, bias, _ = _fit(x, head)
        size, zero = x.steps.operands
        operands = x.name, kernel.flatten(1).T.to(torch.int8), size, scales, zero, "", bias
        logits = self.emit("MatMulIntegerToFloat", *operands, domain=OWN_OPERATORS)
        # The pixel shuffle, as two moves of one axis each: ONNX Runtime has quick paths for those.
        pairs = self.emit("Reshape", logits, [0, -1, 2 * maps.COUNT, 2])
        planes = self.emit("Transpose", pairs, perm=[0, 2, 1, 3])
        rows = self.emit("Shape", x.name, start=1, end=2)
        shape = self.emit("Concat", [0, maps.COUNT, 2], rows, [-1], axis=0)
        lines = self.emit("Transpose", self.emit("Reshape", planes, shape), perm=[0, 1, 3, 2, 4])
        shape = self.emit("Concat", [0, 0], self.emit("Mul", rows, [2]), [-1], axis=0)
        self.emit("Sigmoid", self.emit("Reshape", lines, shape))
        self.nodes[-1].output[0] = "maps"
        return x

    def model(self) -> bytes:
        describe, kinds = onnx.helper.make_tensor_value_info, onnx.TensorProto
        frames = describe("frames", kinds.UINT8, ["batch", "height", "width", 3])
        made = describe("maps", kinds.FLOAT, ["batch", maps.COUNT, "rows", "columns"])
        graph = onnx.helper.make_graph(self.nodes, "int8", [frames], [made], self.constants)
        sets = [onnx.helper.make_opsetid(*own) for own in (("", 17), (OWN_OPERATORS, 1))]
        return bytes(
            onnx.helper.make_model(graph, opset_imports=sets, ir_version=8).SerializeToString()
        )


class _Tracer(fx.Tracer):
    traced_func_name = "decode"


def _fit(x: _Value, layer: nn.Conv2d) -> tuple[Tensor, Tensor, Tensor, tuple[Tensor, Tensor]]:
    """Whole weights, their scales, a bias that takes up the mean error so far, and both outputs."""
    kernel, scales = round_kernel(layer, x.rounded)
    weights, exact = kernel * scales[:, None, None, None], layer(x.exact)
    rounded = functional.conv2d(x.rounded, weights, None, layer.stride, layer.padding)
    bias = (exact - rounded).mean((0, 2, 3))
    return kernel, scales, bias, (exact, rounded + bias[:, None, None])


def _grouped(kernel: Tensor, stride: int, padding: int) -> Tensor:
    """For three neighbouring groups of pixels, with the outputs of one group side by side."""
    lefts = range(GROUP_PX - padding, 2 * GROUP_PX - padding, stride)
    spare = 3 * GROUP_PX - kernel.shape[3]
    wide = torch.cat([functional.pad(kernel, (left, spare - left)) for left in lefts])
    return torch.unflatten(wide, 3, (3, GROUP_PX)).permute(0, 4, 1, 2, 3).flatten(1, 2)
