"""Find and read photos."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from fragvision.errors import InputError

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp")
OVERLAY_SUFFIX = ".overlay.jpg"
PLOT_NAME = "size-curve.png"  # these two are our own output, which a later run must not measure
LIMIT_PX = 250_000_000

if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit is below a 200 MP phone photo
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, LIMIT_PX)


def find_photos(inputs: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Each named file and each photo in a named folder, once; and what else those folders hold."""
    photos: dict[Path, Path] = {}
    others = []
    for given in inputs:
        inside = [given]
        if given.is_dir():
            entries = sorted(path for path in given.iterdir() if not path.name.startswith("."))
            inside = [path for path in entries if _is_photo(path)]
            others += [path for path in entries if not _is_photo(path)]
            if not inside:
                raise InputError(f"{given}: no photos ({', '.join(SUFFIXES)}) in this folder")
        for path in inside:
            photos.setdefault(path.resolve(), path)
    return list(photos.values()), others


def _is_photo(path: Path) -> bool:
    ours = path.name.endswith(OVERLAY_SUFFIX) or path.name == PLOT_NAME
    return path.suffix.lower() in SUFFIXES and not ours


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Decode an image, turning each way in which that can fail into one line."""
    too_large = f"{path}: larger than the limit of {LIMIT_PX // 10**6} megapixels"
    try:
        if path.stat().st_size == 0:
            raise InputError(f"{path}: the file is empty")
        with Image.open(path) as image:
            if image.width * image.height > LIMIT_PX:
                raise InputError(too_large)
            image.load()
            yield image
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file or folder") from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path}: not an image in a known format, or its start is damaged"
        ) from error
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"the image is truncated or damaged ({error})"
        raise InputError(f"{path}: {cause}") from error


def read_photo(path: str | Path) -> np.ndarray:
    """(H, W, 3) uint8 RGB, turned upright by its EXIF orientation."""
    with open_image(Path(path)) as image:
        if image.mode in ("I", "F"):
            raise InputError(f"{path}: 32-bit numbers, as in a label image, and not a photo")
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I;16"):
            # Industrial cameras put 10 or 12 bits in 16, and Pillow would clip all to white.
            grey = np.asarray(image)
            spare_bits = max(int(grey.max()).bit_length() - 8, 0)
            return np.dstack([(grey >> spare_bits).astype(np.uint8)] * 3)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
