"""How wrong a network is on a batch of crops."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fragvision.runtimes import maps
from fragvision.training.targets import JUDGED


def map_loss(logits: Tensor, targets: Tensor, taught: Tensor | None = None) -> Tensor:
    """Weighted cross-entropy over the judged cells. A teacher's maps count as much as labels."""
    wanted = targets[:, : maps.COUNT]
    if taught is not None:
        wanted = (wanted + taught) / 2
    weights = torch.ones_like(wanted)
    # Large fragments hold the mass, and a gap in the outline of one merges it with its neighbour.
    octaves = targets[:, maps.SIZE] * maps.SIZE_OCTAVES
    weights[:, maps.EDGE] = 2 + targets[:, maps.EDGE] * (octaves - 2).clamp(0, 4)
    # Small ones have few cells, and labels often lack them.
    weights[:, maps.FRAGMENT] += 0.5 * targets[:, maps.FRAGMENT] * (4 - octaves).clamp(0, 1)
    weights[:, maps.DEPTH] = 3
    weights[:, maps.SIZE] = 3 * (targets[:, maps.SIZE] > 0)
    weights[:, maps.NOT_ROCK] = 0.3
    return cross_entropy(logits.float(), wanted, weights * targets[:, JUDGED, None])


def boxes_of(labels: Tensor) -> Tensor:
    """(K, 4): left, top, right and bottom of labels 1 to K, at the pixels' edges."""
    y, x = labels.nonzero().T
    number = (labels[y, x].long() - 1)[:, None].expand(-1, 4)
    ends = torch.stack([-x, -y, x + 1, y + 1], 1).float()
    empty = ends.new_zeros((int(labels.max()), 4))
    return empty.scatter_reduce(0, number, ends, "amax", include_self=False).abs()
