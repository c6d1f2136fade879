"""The networks that predict dense maps: our U-Net, and those of segmentation-models-pytorch."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fragvision.extras import needs_extra
from fragvision.runtimes import maps
from fragvision.runtimes.bundle import Architecture, Preprocessing

FINEST_STRIDE = 4  # no layer works on a finer grid, which is where the speed comes from
LEVELS = 4


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    """One convolution with a shortcut, which runtimes fuse into a single kernel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = convolution(width, width)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(self.branch(x) + x)


class MapNetwork(nn.Module):
    def __init__(self, preprocessing: Preprocessing) -> None:
        super().__init__()
        self.preprocessing = preprocessing

    def logits(self, frames: Tensor) -> Tensor:
        """(N, H, W, 3) uint8 to (N, maps.COUNT, H/2, W/2)."""
        x = frames.to(self.last.weight.dtype).permute(0, 3, 1, 2)  # TensorRT cannot permute uint8
        return self.decode((x - self.preprocessing.mean) / self.preprocessing.spread)

    def forward(self, frames: Tensor) -> Tensor:
        return self.logits(frames).float().sigmoid()

    @property
    def last(self) -> nn.Conv2d:
        raise NotImplementedError

    def decode(self, x: Tensor) -> Tensor:
        raise NotImplementedError


class UNet(MapNetwork):
    """Features at strides 4 to 32, from a timm encoder as far as it goes and then plain stages."""

    def __init__(
        self, architecture: Architecture, preprocessing: Preprocessing, *, pretrained: bool = False
    ) -> None:
        super().__init__(preprocessing)
        self.encoder: nn.Module | None = None
        widths: list[int] = []
        if architecture.encoder:
            import timm

            encoder = timm.create_model(
                architecture.encoder,
                pretrained=pretrained,
                features_only=True,
                out_indices=tuple(range(1, 1 + LEVELS - len(architecture.widths))),
            )
            self.encoder = encoder
            widths = list(encoder.feature_info.channels())  # type: ignore[union-attr,operator]
        self.stages = nn.ModuleList()
        for width, blocks in zip(architecture.widths, architecture.blocks, strict=True):
            entry = (
                convolution(widths[-1], width, 3, 2)
                if widths
                else convolution(3, width, 6, FINEST_STRIDE)
            )
            self.stages.append(nn.Sequential(entry, *(Residual(width) for _ in range(blocks))))
            widths.append(width)

        decoder = architecture.decoder
        self.skips = nn.ModuleList(
            nn.Identity() if have == want else convolution(have, want, 1)
            for have, want in zip(widths, decoder, strict=True)
        )
        self.lifts = nn.ModuleList(nn.Conv2d(deep, fine, 1) for fine, deep in pairwise(decoder))
        self.mixers = nn.ModuleList(
            nn.Sequential(*(Residual(width) for _ in range(architecture.decoder_blocks)))
            for width in decoder[:-1]
        )
        self.shuffle = nn.PixelShuffle(FINEST_STRIDE // maps.CELL_PX)
        self.head = nn.Conv2d(decoder[0], maps.COUNT * self.shuffle.upscale_factor**2, 1)

    @property
    def last(self) -> nn.Conv2d:
        return self.head

    def decode(self, x: Tensor) -> Tensor:
        features = list(self.encoder(x)) if self.encoder else []
        for stage in self.stages:
            features.append(stage(features[-1] if features else x))
        x = self.skips[-1](features[-1])
        for level in reversed(range(LEVELS - 1)):
            lifted = functional.interpolate(self.lifts[level](x), scale_factor=2.0)
            x = self.mixers[level](self.skips[level](features[level]) + lifted)
        shuffled: Tensor = self.shuffle(self.head(x))
        return shuffled


class SmpNetwork(MapNetwork):
    """Any of the library's decoders, such as unet, deeplabv3plus or fpn, on a timm encoder."""

    def __init__(
        self, architecture: Architecture, preprocessing: Preprocessing, *, pretrained: bool = False
    ) -> None:
        super().__init__(preprocessing)
        with needs_extra("train"):
            import segmentation_models_pytorch as smp

        weights = True if pretrained else None
        self.model = smp.create_model(
            architecture.design, f"tu-{architecture.encoder}", weights, classes=maps.COUNT
        )

    @property
    def last(self) -> nn.Conv2d:
        return self.model.segmentation_head[0]  # type: ignore[no-any-return]

    def decode(self, x: Tensor) -> Tensor:
        return functional.avg_pool2d(self.model(x), maps.CELL_PX)
