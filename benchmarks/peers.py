"""The other open segmenters, built with random weights: their speed does not depend on training.

Each entry of PEERS gives a function that runs once on a batch of frames and waits for the result.
"""

import io
import os
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from fragvision.runtimes.onnx_runtime import open_session
from fragvision.runtimes.torch_runtime import capture

os.environ["YOLO_OFFLINE"] = "true"  # Ultralytics would otherwise report usage
os.environ["YOLO_VERBOSE"] = "false"
Run = Callable[[], object]


def scaled(frames: np.ndarray) -> torch.Tensor:
    return torch.tensor(frames).permute(0, 3, 1, 2).contiguous() / 255


def runner(network: torch.nn.Module, example: torch.Tensor, gpu: bool) -> Callable:
    """On the same footing as ours: ONNX Runtime in FP32, or a CUDA graph in FP16."""
    network.eval().requires_grad_(False)
    if gpu:
        network.to("cuda", torch.float16, memory_format=torch.channels_last)
        return capture(network, on_gpu(example))
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (example,), graph, dynamo=False, input_names=["x"])
    session = open_session(graph.getvalue(), {})
    return lambda x: torch.from_numpy(session.run(None, {"x": x.numpy()})[0])


def on_gpu(x: torch.Tensor) -> torch.Tensor:
    return x.to("cuda", torch.float16, memory_format=torch.channels_last)


def bare(network: torch.nn.Module, frames: np.ndarray, gpu: bool) -> Run:
    """The input is already scaled and on the device, and the output is left as it is."""
    x = scaled(frames)
    run = runner(network, x, gpu)
    if not gpu:
        return partial(run, x)
    x = on_gpu(x)
    return lambda: (run(x), torch.cuda.synchronize())


def yolo(name: str, frames: np.ndarray, labels: np.ndarray, gpu: bool) -> Run:
    from ultralytics.nn.tasks import SegmentationModel

    network = SegmentationModel(f"{name}.yaml", nc=1, verbose=False).eval().fuse(verbose=False)
    network.model[-1].export, network.model[-1].format = True, "onnx"
    return bare(network, frames, gpu)


def efficientnet_unet() -> torch.nn.Module:
    from segmentation_models_pytorch import Unet

    return Unet("tu-efficientnet_b3", encoder_weights=None, classes=2)


def unet_bare(frames: np.ndarray, labels: np.ndarray, gpu: bool) -> Run:
    return bare(efficientnet_unet(), frames, gpu)


def unet_with_watershed(frames: np.ndarray, labels: np.ndarray, gpu: bool) -> Run:
    """Random weights outline nothing, so the watershed is given the true mask of the frame."""
    from scipy.ndimage import distance_transform_edt
    from skimage.feature import peak_local_max
    from skimage.measure import regionprops_table
    from skimage.segmentation import find_boundaries, watershed

    network = runner(efficientnet_unet(), scaled(frames), gpu)
    mask = (labels > 0) & ~find_boundaries(labels)

    def run() -> None:
        for _ in network(on_gpu(scaled(frames)) if gpu else scaled(frames)).cpu():
            distance, markers = distance_transform_edt(mask), np.zeros(mask.shape, np.int32)
            peaks = peak_local_max(distance, min_distance=5)
            markers[*peaks.T] = 1 + np.arange(len(peaks))
            outlines = watershed(-distance, markers, mask=mask)
            regionprops_table(outlines, properties=["area", "axis_minor_length"])

    return run


def mask_rcnn(frames: np.ndarray, labels: np.ndarray, gpu: bool) -> Run:
    """In torch, at the frames' own size, to the masks of its default 100 detections."""
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    place, sides = "cuda" if gpu else "cpu", frames.shape[1:3]
    sizes = {"min_size": min(sides), "max_size": max(sides)}
    network = maskrcnn_resnet50_fpn(
        weights_backbone=None, num_classes=2, box_score_thresh=0, **sizes
    )
    network.eval().requires_grad_(False).to(place)

    def run() -> list[int]:
        with torch.autocast(place, torch.float16, enabled=gpu):
            found = network(list(scaled(frames).to(place)))
        return [int((one["masks"] > 0.5).sum()) for one in found]

    return run


YOLO11 = "YOLO11n-seg, bare network"
PEERS = {
    YOLO11: partial(yolo, "yolo11n-seg"),
    "YOLO26n-seg, bare network": partial(yolo, "yolo26n-seg"),
    "EfficientNet-B3 U-Net, bare network": unet_bare,
    "EfficientNet-B3 U-Net and scikit-image watershed, end to end": unet_with_watershed,
    "Mask R-CNN ResNet-50, end to end": mask_rcnn,
}
