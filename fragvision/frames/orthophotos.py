"""Read a drone's orthophoto a window at a time. Needs the geo extra."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH, ImageFileDirectory_v2

from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.frames import photos

LIMIT_PX = 10**10
GEO_TAGS = {33550, 34264}  # a pixel size, or a whole transformation
SQUARE = 0.005  # pixels whose sides differ by less than this are not resampled
CACHE_MB = 128


def is_orthophoto(path: Path) -> bool:
    """A TIFF that is georeferenced, or too large to read whole. Only its header is read."""
    try:
        with path.open("rb") as file:
            start = file.read(16)
            tags = ImageFileDirectory_v2(start if 43 in start[2:4] else start[:8])  # 43 is BigTIFF
            file.seek(tags.next)
            tags.load(file)
        return bool(GEO_TAGS & set(tags)) or tags[IMAGEWIDTH] * tags[IMAGELENGTH] > photos.LIMIT_PX
    except (KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        return False  # reading it as a photo names the cause


class Orthophoto:
    """Its pixels are square on the ground. If the file's are not, it is resampled to the finer."""

    def __init__(self, source: Any) -> None:
        from rasterio import Affine
        from rasterio.enums import Resampling

        self._source, self.crs = source, source.crs
        self.on_earth = bool(self.crs and (self.crs.is_geographic or self.crs.is_projected))
        self._bands = [1, 2, 3] if source.count >= 3 else [1, 1, 1]
        self._resampling = Resampling.bilinear
        sides = self._pixel_mm(source.transform, source.width / 2, source.height / 2)
        longer = sides / sides.min() if np.ptp(sides) > SQUARE * sides.min() else np.ones(2)
        self.width, self.height = (np.array(source.shape[::-1]) * longer).round().astype(int)
        self.stretch = self.width / source.width, self.height / source.height
        self.transform = source.transform @ ~Affine.scale(*self.stretch)
        if self.width * self.height > LIMIT_PX:
            raise InputError(f"larger than the limit of {LIMIT_PX // 10**9} gigapixels")
        if source.dtypes[0] not in ("uint8", "uint16"):
            raise InputError(f"{source.dtypes[0]} numbers, as in a height map, and not a photo")
        self._highest = 255
        if source.dtypes[0] == "uint16":
            coarse = source.read(self._bands, out_shape=(3, 1024, 1024), masked=True)
            self._highest = int(coarse.filled(0).max())

    def mm_per_px(self, x_px: float, y_px: float) -> float:
        """On the ground, whatever the map's units and distortion. NaN if the file does not say."""
        return math.sqrt(self._pixel_mm(self.transform, x_px, y_px).prod())

    def _pixel_mm(self, transform: Any, x_px: float, y_px: float) -> np.ndarray:
        from rasterio import warp

        if not self.crs:
            return np.full(2, np.nan)
        x, y = transform @ (x_px + np.array([0, 100, 0]), y_px + np.array([0, 0, 100]))
        if self.on_earth:
            metres = np.array(warp.transform(self.crs, "EPSG:4978", x, y, [0, 0, 0]))
        else:  # a mine's own grid
            metres = np.array([x, y]) * self.crs.units_factor[1]
        return np.asarray(10 * np.linalg.norm(metres[:, 1:] - metres[:, :1], axis=0))

    def read(self, rows: slice, columns: slice) -> photos.Photo:
        from rasterio.windows import Window

        shape = rows.stop - rows.start, columns.stop - columns.start
        box = np.array([[columns.start, rows.start], shape[::-1]]) / self.stretch
        where = {"window": Window(*box.ravel()), "resampling": self._resampling}
        missing = self._source.dataset_mask(out_shape=shape, **where) < 128
        bands = self._source.read(self._bands, out_shape=(3, *shape), **where)
        bands *= ~missing
        if bands.dtype == np.uint16:
            brightest = 2 ** max(self._highest.bit_length(), 8) - 1
            bands = photos.eight_bits(np.minimum(bands, brightest), brightest)
        return photos.Photo(np.dstack(bands), missing if missing.any() else None, None)


@contextmanager
def open_orthophoto(path: Path) -> Iterator[Orthophoto]:
    with needs_extra("geo"):
        import rasterio
        from rasterio._err import CPLE_BaseError

    try:
        with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=CACHE_MB << 20):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(path.resolve(), driver="GTiff") as source:
                yield Orthophoto(source)
    except (rasterio.errors.RasterioError, CPLE_BaseError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(f"the orthophoto is truncated or damaged ({cause})") from error
