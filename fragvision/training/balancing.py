"""Even out a network's channels without changing its output, so that they can share 256 steps.

After Nagel et al. 2019, "Data-free quantization", arXiv:1906.04721, but by measured peaks.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, fx, nn

STRENGTH = 0.6  # at 1 all channels peak alike, but the kernels that read them are least even


@dataclass(eq=False)
class _Stream:
    """Tensors with no convolution between them, whose channels can only be scaled together."""

    peaks: Tensor
    writers: list[nn.Conv2d] = field(default_factory=list)
    readers: list[nn.Conv2d] = field(default_factory=list)


def balance(network: nn.Module, graph: fx.Graph, given: Tensor) -> None:
    """In place. Between its convolutions there may be only sums, ReLUs, pooling and resizing."""
    survey = _Survey(network, graph=graph)
    with torch.no_grad():
        survey.run(given)
        for stream in dict.fromkeys(survey.streams.values()):
            if stream.writers and stream.readers:
                gains = (stream.peaks / stream.peaks.max()).clamp(min=0.02) ** -STRENGTH
                for layer in stream.writers:
                    layer.weight *= gains[:, None, None, None]
                    if layer.bias is not None:
                        layer.bias *= gains
                for layer in stream.readers:
                    layer.weight /= gains[:, None, None]


class _Survey(fx.Interpreter):
    def __init__(self, network: nn.Module, graph: fx.Graph) -> None:
        super().__init__(network, graph=graph)
        self.streams: dict[fx.Node, _Stream] = {}

    def run_node(self, n: fx.Node) -> Any:
        made = super().run_node(n)
        own = _Stream(made.abs().amax((0, 2, 3)).clamp(min=1e-6))
        layer = self.fetch_attr(str(n.target)) if n.op == "call_module" else None
        for source in n.all_input_nodes:
            before = self.streams[source]
            if isinstance(layer, nn.Conv2d):
                before.readers.append(layer)
                own.writers.append(layer)
            elif len(before.peaks) == len(own.peaks):
                own.peaks = torch.maximum(own.peaks, before.peaks)
                own.writers += before.writers
                own.readers += before.readers
                self.streams |= {k: own for k, v in self.streams.items() if v is before}
        self.streams[n] = own
        return made
