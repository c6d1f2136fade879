"""Find and read photos."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from fragvision.errors import InputError
from fragvision.settings import FILM_DIAGONAL_MM

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif")
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".asf", ".wmv", ".flv", ".3gp", ".dav"),
    *(
        ".ts",
        ".mts",
        ".m2ts",
        ".mpg",
        ".mpeg",
        ".h264",
        ".264",
        ".h265",
        ".hevc",
        ".mjpeg",
        ".mjpg",
    ),
)
OVERLAY_SUFFIX = ".overlay.jpg"
MAP_SUFFIX, SERIES_SUFFIX, FILM_SUFFIX = ".p80.tif", ".series.png", ".annotated.mp4"
PLOT_NAME = "size-curve.png"  # these five are our own output, which a later run must not measure
LIMIT_PX = 250_000_000
NO_DATA_TAG = 42113  # GDAL's

pi_heif.register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit is below a 200 MP phone photo
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, LIMIT_PX)


@dataclass(frozen=True, eq=False)
class Photo:
    rgb: np.ndarray
    missing: np.ndarray | None  # (H, W) bool: transparent, or marked as having no data
    focal_35mm: float | None


def find_photos(inputs: Iterable[Path], *, videos: bool = False) -> tuple[list[Path], list[Path]]:
    """Each named file and each photo in a named folder, once; and what else those folders hold.

    With `videos`, a folder that has no photos gives its videos. Phones leave clips among photos.
    """
    photos: dict[Path, Path] = {}
    others = []
    for given in inputs:
        inside = [given]
        if given.is_dir():
            entries = sorted(path for path in given.iterdir() if not path.name.startswith("."))
            inside = [path for path in entries if is_photo(path)]
            if videos and not inside:
                inside = [p for p in entries if is_video(p) and not p.name.endswith(FILM_SUFFIX)]
            others += sorted(set(entries) - set(inside))
            if not inside:
                wanted = f"photos ({', '.join(SUFFIXES)})" + " or videos" * videos
                raise InputError(f"{given}: no {wanted} in this folder")
        for path in inside:
            photos.setdefault(path.resolve(), path)
    return list(photos.values()), others


def is_photo(path: Path) -> bool:
    ours = path.name.endswith((OVERLAY_SUFFIX, MAP_SUFFIX, SERIES_SUFFIX)) or path.name == PLOT_NAME
    return path.suffix.lower() in SUFFIXES and not ours


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


@contextmanager
def open_image(path: Path, *, decode: bool = True) -> Iterator[ImageFile.ImageFile]:
    """Decode an image, turning each way in which that can fail into one line."""
    too_large = f"{path}: larger than the limit of {LIMIT_PX // 10**6} megapixels"
    try:
        if path.stat().st_size == 0:
            raise InputError(f"{path}: the file is empty")
        with Image.open(path) as image:
            if image.width * image.height > LIMIT_PX:
                raise InputError(too_large)
            if decode:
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
    except (EOFError, OSError, RuntimeError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"the image is truncated or damaged ({error})"
        cause = " ".join(cause.split())
        raise InputError(f"{path}: {cause}") from error


def read_photo(path: str | Path) -> np.ndarray:
    """(H, W, 3) uint8 RGB, turned upright by its EXIF orientation. What has no data is black."""
    return open_photo(Path(path)).rgb


def open_photo(path: Path, *, limit_px: float = math.inf) -> Photo:
    with open_image(path, decode=False) as image:
        if image.width * image.height > limit_px:
            raise InputError(f"{path}: larger than the limit of {limit_px / 1e6:g} megapixels here")
        if image.mode in ("I", "F"):
            raise InputError(f"{path}: 32-bit numbers, as in a label image, and not a photo")
        deep = ";16" in str(image.tile) or image.mode.startswith("I;16")
        exif = image.getexif()
        focal_35mm, no_data = _focal_35mm(exif), exif.get(NO_DATA_TAG)
        ImageOps.exif_transpose(image, in_place=True)
        missing = None
        if image.has_transparency_data:
            missing = np.asarray(image.convert("RGBA").getchannel("A")) < 128
        if deep:  # Pillow keeps only the high byte of colour, and clips grey
            flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB
            if (rgb := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is None:
                raise InputError(f"{path}: this kind of 16-bit image cannot be read")
        else:
            rgb = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
        if no_data is not None and missing is None:
            missing = (rgb == float(no_data)).all(axis=2)
    if missing is None or not missing.any():
        return Photo(eight_bits(rgb, rgb.max()) if deep else rgb, None, focal_35mm)
    if missing.all():
        raise InputError(f"{path}: all of it is transparent or has no data")
    rgb = rgb * ~missing[..., None]
    return Photo(eight_bits(rgb, rgb.max()), missing, focal_35mm)


def eight_bits(values: np.ndarray, highest: int) -> np.ndarray:
    """Industrial cameras put 10 or 12 bits in 16, so only the bits in use are counted."""
    return np.asarray((values >> max(int(highest).bit_length() - 8, 0)).astype(np.uint8))


def _focal_35mm(exif: Image.Exif) -> float | None:
    """The 35 mm equivalent, as recorded or from the lens and the size of the sensor."""
    tags, name = exif.get_ifd(ExifTags.IFD.Exif), ExifTags.Base
    try:
        if not (focal_35mm := tags.get(name.FocalLengthIn35mmFilm)):
            unit_mm = {2: 25.4, 3: 10, 4: 1}[tags.get(name.FocalPlaneResolutionUnit, 2)]
            diagonal_px = math.hypot(tags[name.ExifImageWidth], tags[name.ExifImageHeight])
            sensor_mm = diagonal_px / tags[name.FocalPlaneXResolution] * unit_mm
            focal_35mm = tags[name.FocalLength] * FILM_DIAGONAL_MM / sensor_mm
        return float(focal_35mm) if 0 < focal_35mm < math.inf else None
    except (KeyError, TypeError, ZeroDivisionError):
        return None


def read_mask(path: Path) -> np.ndarray:
    """(H, W) bool: true where the picture is brighter than half of its brightest."""
    level = read_photo(path).max(axis=2)
    return np.asarray(level > level.max() // 2)
