"""SAM 2.1, prompted at a grid of points and then wherever is farthest from what it has found."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache
from transformers import Sam2Model
from transformers.utils import logging as transformers_logging

from fragvision.errors import InputError
from fragvision.runtimes.mixed import Mixed
from fragvision.segment.instances import Instance, InstanceSegmenter
from fragvision.segment.segmenter import Provenance
from fragvision.settings import Backend

WEIGHTS = "model.safetensors"
INPUT_PX, MASK_PX, CELLS = 1024, 256, 64  # the sides of its input, its masks and its embedding
MEAN, SPREAD = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
GRID, WINDOW = 6, 24  # first prompts along a side, and the cells that a later one decodes
BATCH = 12
LEAST_GAP = 2.2  # in mask pixels: narrower places are not prompted
LEAST_IOU, LEAST_STABILITY, LEAST_SOLIDITY = 0.7, 0.8, 0.76
MOST_SHARE = 0.7  # of a tile; a larger mask is the background


def weights_folder(source: str) -> Path:
    """A folder as it is, or a model on Hugging Face, which is downloaded the first time."""
    if Path(source).is_dir():
        return Path(source)
    if isinstance(cached := try_to_load_from_cache(source, WEIGHTS), str):
        return Path(cached).parent
    logging.getLogger(__name__).warning("Downloading %s from Hugging Face.", source)
    try:
        return Path(snapshot_download(source, allow_patterns=["config.json", WEIGHTS]))
    except Exception as error:  # each of its transports has its own errors
        raise InputError(
            f"cannot download {source} ({type(error).__name__}); give a folder with its "
            f"config.json and {WEIGHTS} as --model"
        ) from error


class SamSegmenter(InstanceSegmenter):
    whole_px = INPUT_PX

    def __init__(self, name: str, folder: Path, mixed: Mixed) -> None:
        transformers_logging.set_verbosity_error()
        transformers_logging.disable_progress_bar()
        try:
            with (folder / WEIGHTS).open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            loaded: Any = Sam2Model.from_pretrained(folder, output_loading_info=True)
            model, report = loaded
            if report["missing_keys"]:
                raise ValueError("it has other weights")
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"{name}: not a folder with SAM 2.1 in it ({error})") from error
        self._model: Any = model.eval().requires_grad_(False).to(mixed.place.value)
        self._mixed, self._positions = mixed, self._model.get_image_wide_positional_embeddings()
        self.provenance = Provenance(name, sha256, Backend.TORCH, mixed.name, mixed.precision)

    def detect(self, rgb: np.ndarray) -> tuple[list[Instance], bool]:
        """Each place is prompted at most once, so this ends when the tile is covered or tried."""
        zoom = INPUT_PX / max(*rgb.shape[:2], INPUT_PX // 4)
        large = cv2.resize(rgb, None, None, zoom, zoom, cv2.INTER_CUBIC)
        pixels = np.zeros((1, INPUT_PX, INPUT_PX, 3), np.float32)
        pixels[0, : len(large), : large.shape[1]] = (large - MEAN) / SPREAD
        shape = np.maximum(np.array(large.shape[:2]) * MASK_PX // INPUT_PX, 1)
        covered, tried = np.zeros((2, *shape), np.uint8)
        points = (np.indices((GRID, GRID)).reshape(2, -1).T + 0.5) * shape[::-1] // GRID
        instances, window = [], CELLS
        with self._mixed.running():
            given = torch.tensor(pixels, device=self._mixed.place).permute(0, 3, 1, 2)
            features = self._model.get_image_embeddings(given)
            while len(points):
                for some in np.array_split(points.astype(int), -(-len(points) // BATCH)):
                    if len(some := some[covered[some[:, 1], some[:, 0]] == 0]):
                        instances += self._prompt(features, some, window, covered)
                for x, y in points.astype(int).tolist():
                    cv2.circle(tried, (x, y), 2, 1, -1)
                points, window = _farthest(covered, tried), WINDOW
        to_px = INPUT_PX / MASK_PX / zoom
        return [Instance(i.score, i.box * to_px, i.mask) for i in instances], False

    def _prompt(
        self, features: list[torch.Tensor], points: np.ndarray, window: int, covered: np.ndarray
    ) -> list[Instance]:
        """Decode a window of the embedding around each point, or all of it if that is too small."""
        step = MASK_PX // CELLS
        corners = np.clip(points // step - window // 2, 0, CELLS - window)
        masks, scores = self._decode(features, points, corners, window)
        found, again = [], []
        for point, corner, choices, ious in zip(points, corners * step, masks, scores, strict=True):
            room = np.array(covered.shape[::-1]) - corner
            if not (best := _best(choices[:, : room[1], : room[0]], ious, covered.size)):
                continue
            inner = np.r_[corner > 0, room > window * step]
            if (inner & (best.box == np.repeat([0, window * step], 2))).any():
                again.append(point)
                continue
            found.append(Instance(best.score, best.box + np.tile(corner, 2), best.mask))
            left, top, right, bottom = found[-1].box
            covered[top:bottom, left:right] |= best.mask > 0
        return found + (self._prompt(features, np.array(again), CELLS, covered) if again else [])

    def _decode(
        self, features: list[torch.Tensor], points: np.ndarray, corners: np.ndarray, window: int
    ) -> tuple[np.ndarray, np.ndarray]:
        def windows(plane: torch.Tensor) -> torch.Tensor:
            k = plane.shape[-1] // CELLS
            return torch.cat(
                [plane[..., y:, x:][..., : k * window, : k * window] for x, y in k * corners]
            )

        prompts = torch.tensor((points + 0.5) * INPUT_PX / MASK_PX, dtype=torch.float32)
        prompts = prompts.to(self._mixed.place)[:, None, None]
        on_object = torch.ones_like(prompts[..., 0], dtype=torch.int)
        sparse, dense = self._model.prompt_encoder(prompts, on_object, None, None)
        masks, scores, *_ = self._model.mask_decoder(
            image_embeddings=windows(features[2]),
            image_positional_embeddings=windows(self._positions),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense[..., :window, :window],
            multimask_output=True,
            high_resolution_features=[windows(plane) for plane in features[:2]],
        )
        return masks[:, 0].float().cpu().numpy(), scores[:, 0].float().cpu().numpy()


def _best(masks: np.ndarray, ious: np.ndarray, tile_area: int) -> Instance | None:
    """The surest of a prompt's masks that is steady and about as convex as a rock."""
    for i in np.argsort(-ious):
        inside = (masks[i] > 0).view(np.uint8)
        area = int(np.count_nonzero(inside))
        steady = np.count_nonzero(masks[i] > 1) > LEAST_STABILITY * np.count_nonzero(masks[i] > -1)
        if ious[i] > LEAST_IOU and steady and 3 < area < MOST_SHARE * tile_area:
            outlines, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            outline = max(outlines, key=cv2.contourArea)
            x, y, width, height = cv2.boundingRect(outline)
            box = np.clip(
                [x - 1, y - 1, x + width + 1, y + height + 1], 0, np.tile(inside.shape[::-1], 2)
            )
            mask = masks[i, box[1] : box[3], box[0] : box[2]].copy()
            own = np.count_nonzero(mask > 0)
            if own > LEAST_SOLIDITY * max(cv2.contourArea(cv2.convexHull(outline)), area):
                return Instance(float(ious[i]), box, mask)
    return None


def _farthest(covered: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """The (x, y) of the middles of the open places, the widest first."""
    room = cv2.distanceTransform(np.pad(1 - (covered | tried), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    middles = (room >= LEAST_GAP) & (room >= cv2.dilate(room, np.ones((7, 7), np.uint8)))
    # Once the wide places that gave nothing have been probed, their crumbs are not worth it.
    middles &= cv2.blur(covered * np.float32(1), (15, 15)) + (room > 6) > 0.05
    _, _, _, centres = cv2.connectedComponentsWithStats(middles.view(np.uint8))
    points = centres[1:].round().astype(int)
    points = points[(covered | tried)[points[:, 1], points[:, 0]] == 0]
    return np.asarray(points[np.argsort(-room[points[:, 1], points[:, 0]])])
