"""Round a network's activations and kernels to integers, with the least harm to its output."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# With 7 bits, no sum of two products overflows on a CPU that has only AVX2.
KERNEL_STEPS = 63
PATCHES = 30_000


@dataclass(frozen=True)
class Steps:
    """An unsigned byte n stands for size * (n - zero)."""

    size: float
    zero: int

    @classmethod
    def fitted(cls, values: Tensor) -> "Steps":
        """Nothing is clipped: the rare, large values matter most to the output."""
        low, high = min(float(values.min()), 0), max(float(values.max()), 1e-6)
        return cls((high - low) / 255, round(255 * low / (low - high)))

    @property
    def operands(self) -> tuple[np.float32, np.uint8]:
        return np.float32(self.size), np.uint8(self.zero)

    def rounded(self, values: Tensor) -> Tensor:
        return (values / self.size).round_().clamp_(-self.zero, 255 - self.zero).mul_(self.size)


def round_kernel(layer: nn.Conv2d, given: Tensor) -> tuple[Tensor, Tensor]:
    """Whole weights, and each output channel's scale.

    The weights yet to be rounded make up for each one's error, as far as their inputs go together
    (Frantar et al. 2023, "GPTQ", arXiv:2210.17323).
    """
    weights = layer.weight.flatten(1).double()
    scales = weights.abs().amax(1).clamp(min=1e-6) / KERNEL_STEPS
    gap = max(int((given[:, 0].numel() / PATCHES) ** 0.5), 1)
    patches = functional.unfold(given, layer.kernel_size, stride=gap, padding=layer.padding)  # type: ignore[arg-type]
    together = patches.transpose(0, 1).flatten(1).cov().double()
    together += (0.01 * together.diag().mean() + 1e-9) * torch.eye(len(together))
    shares = torch.linalg.cholesky(together.inverse(), upper=True)
    weights = (weights / scales[:, None]).T.contiguous()
    for k, column in enumerate(weights):
        whole = column.round().clamp(-KERNEL_STEPS, KERNEL_STEPS)
        weights[k:].addr_(shares[k, k:] / shares[k, k], whole - column)
    return weights.T.round().float().reshape(layer.weight.shape), scales.float()
