"""torchvision's Mask R-CNN on a timm backbone, with heads sized for one class of small objects."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

from fragvision.runtimes.bundle import Architecture, Preprocessing

LEVELS = ["0", "1", "2", "3"]
MOST_DETECTIONS = 1500
PROPOSALS = 4000


def _in_fp32(head: nn.Module, given: object, outputs: Any) -> Any:
    """Boxes take the type of these, and BF16 cannot count past 256: neither pixels nor objects."""
    if isinstance(outputs, Tensor):
        return outputs.float()
    return [_in_fp32(head, given, part) for part in outputs]


class Backbone(nn.Module):
    def __init__(self, encoder: str, width: int, pretrained: bool) -> None:
        super().__init__()
        self.encoder = timm.create_model(
            encoder, pretrained, features_only=True, out_indices=(-4, -3, -2, -1)
        )
        self.pyramid = FeaturePyramidNetwork(self.encoder.feature_info.channels(), width)  # type: ignore[union-attr,operator]
        self.out_channels = width

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        levels = self.pyramid(dict(zip(LEVELS, self.encoder(x), strict=True)))
        return {name: level.float().contiguous() for name, level in levels.items()}


class MaskRcnn(nn.Module):
    """Frames are neither resized nor given a full-size mask for each object, as they are there."""

    def __init__(
        self, architecture: Architecture, preprocessing: Preprocessing, *, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.preprocessing, width = preprocessing, architecture.decoder[0]
        sizes = [(12, 20), (32, 48), (72, 108), (160, 240)]
        self.model = MaskRCNN(
            Backbone(architecture.encoder, width, pretrained),
            rpn_anchor_generator=AnchorGenerator(sizes, [(0.6, 1.6)] * len(sizes)),
            rpn_pre_nms_top_n_train=300,
            rpn_post_nms_top_n_train=300,
            rpn_pre_nms_top_n_test=PROPOSALS,
            rpn_post_nms_top_n_test=PROPOSALS,
            rpn_score_thresh=0.05,
            box_roi_pool=MultiScaleRoIAlign(LEVELS, 7, 1, canonical_scale=112),
            box_head=TwoMLPHead(width * 7**2, 4 * width),
            box_predictor=FastRCNNPredictor(4 * width, 2),
            box_batch_size_per_image=128,
            box_positive_fraction=0.4,
            box_detections_per_img=MOST_DETECTIONS,
            mask_roi_pool=MultiScaleRoIAlign(LEVELS, 14, 1, canonical_scale=112),
            mask_head=MaskRCNNHeads(width, [width] * 3, 1),
            mask_predictor=MaskRCNNPredictor(width, width, 2),
        )
        for head in (self.model.rpn.head, self.model.roi_heads.box_predictor):
            head.register_forward_hook(_in_fp32)

    def forward(
        self, frames: Tensor, targets: list[dict[str, Tensor]] | None = None
    ) -> tuple[list[dict[str, Tensor]], dict[str, Tensor]]:
        """From (N, H, W, 3) uint8: boxes, scores and 28x28 masks; or with targets, the losses."""
        x = (frames.permute(0, 3, 1, 2) - self.preprocessing.mean) / self.preprocessing.spread
        images, features = ImageList(x, [x.shape[2:]] * len(x)), self.model.backbone(x)
        proposals, losses = self.model.rpn(images, features, targets)
        found, more = self.model.roi_heads(features, proposals, images.image_sizes, targets)
        return found, losses | more

    def loss(self, frames: Tensor, labels: Tensor, boxes: list[Tensor]) -> Tensor:
        """From uint8 frames, label images, and the corners of each frame's labels from 1 on."""
        targets = []
        for own, corners in zip(labels, boxes, strict=True):
            numbers = 1 + torch.arange(len(corners), device=own.device)
            masks = (own == numbers[:, None, None].to(own.dtype)).view(torch.uint8)
            targets.append({"boxes": corners, "labels": torch.ones_like(numbers), "masks": masks})
        return torch.stack(list(self(frames, targets)[1].values())).sum()
