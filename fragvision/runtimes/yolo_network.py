"""Ultralytics' networks. It is AGPL, so this is the one module that imports it."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

# It would otherwise report usage, install packages and talk on standard output.
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")

from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import SegmentationModel, load_checkpoint


class Yolo(nn.Module):
    """Takes (N, 3, H, W) from 0 to 1, and gives the outputs of Ultralytics' own ONNX export."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, head = model, model.model[-1]
        head.export = head.dynamic = True
        head.format, head.end2end = "onnx", False  # the other head stops at 300 objects

    @classmethod
    def named(cls, design: str) -> "Yolo":
        """With random weights, and one class."""
        if not design.endswith("-seg"):
            raise ValueError(f"give a design with masks, such as yolo11n-seg, not {design!r}")
        model: Any = SegmentationModel(f"{design}.yaml", nc=1, verbose=False)
        model.args, model.task = get_cfg(), "segment"
        return cls(model)

    @classmethod
    def saved(cls, path: Path) -> "Yolo":
        return cls(load_checkpoint(path.resolve())[0]).eval()

    @property
    def design(self) -> str:
        return Path(self.model.yaml.get("yaml_file", "")).stem

    def forward(self, images: Tensor) -> list[Tensor]:
        outputs = self.model.predict(images.to(next(self.parameters()).dtype))
        return [x.float() for x in (outputs if isinstance(outputs, tuple) else [outputs])]

    def loss(self, frames: Tensor, labels: Tensor, boxes: list[Tensor]) -> Tensor:
        """From uint8 frames, label images, and the corners of each frame's labels from 1 on."""
        corners = torch.cat(boxes) / frames.shape[1]
        frame = torch.cat([torch.full_like(own[:, 0], n) for n, own in enumerate(boxes)])
        masks = labels[:, 2::4, 2::4]
        centres, sides = (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]
        batch = {
            "img": frames.permute(0, 3, 1, 2) / 255,
            "batch_idx": frame,
            "cls": torch.zeros_like(frame)[:, None],
            "bboxes": torch.cat([centres, sides], 1),
            "masks": masks,
            "sem_masks": torch.zeros_like(masks),
        }
        return self.model.loss(batch)[0].sum() / len(frames)  # type: ignore[no-any-return]
