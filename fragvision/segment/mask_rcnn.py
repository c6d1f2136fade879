"""The Mask R-CNN family, in torch with mixed precision."""

from typing import Any

import numpy as np
import torch

from fragvision.devices.cpu import CPU
from fragvision.runtimes.bundle import Bundle
from fragvision.runtimes.maps import ALIGN_PX
from fragvision.runtimes.mask_rcnn_network import MOST_DETECTIONS
from fragvision.runtimes.mixed import Mixed
from fragvision.runtimes.network import folded_network
from fragvision.segment.instances import Instance, InstanceSegmenter
from fragvision.segment.segmenter import Provenance
from fragvision.segment.tiles import round_up
from fragvision.settings import Backend, Precision


class MaskRcnnSegmenter(InstanceSegmenter):
    tile_px = 768

    def __init__(self, name: str, bundle: Bundle, mixed: Mixed) -> None:
        network: Any = folded_network(bundle, Precision.FP32)
        network.model.roi_heads.score_thresh = bundle.thresholds.confidence
        self._network = network.to(mixed.place.value)
        self._mixed, self.width_factor = mixed, bundle.size_correction.width_factor
        self.provenance = Provenance(
            name, bundle.sha256, Backend.TORCH, mixed.name, mixed.precision
        )

    def detect(self, rgb: np.ndarray) -> tuple[list[Instance], bool]:
        frames = CPU.pad(rgb[None], *(round_up(side, ALIGN_PX) for side in rgb.shape[:2]))
        with self._mixed.running():
            (found,), _ = self._network(torch.tensor(frames, device=self._mixed.place))
        scores, boxes, masks = (
            found[k].float().cpu().numpy() for k in ("scores", "boxes", "masks")
        )
        instances = list(map(Instance, scores.tolist(), boxes, masks[:, 0] - 0.5))
        # Long before its list is full, its proposals no longer reach every object.
        return instances, len(instances) > MOST_DETECTIONS / 2
