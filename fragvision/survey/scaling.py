"""A scale as people type it, on the command line or in a table."""

import re
from dataclasses import dataclass

from fragvision.errors import InputError
from fragvision.scale.perspective import Point, Reference, Scale
from fragvision.scale.references import Balls, Line, Plane, Rangefinder

NO_SCALE = (
    "no scale: give --mm-per-px X, --ball MM, --line X1,Y1,X2,Y2,MM, --plane with four corners "
    "and two sides, --distance METRES, or a --table of these. A GeoTIFF has its own"
)
NUMBER = r"-?\d*\.?\d+"


def numbers(text: str) -> list[float] | None:
    """None unless the text is only numbers and marks between them."""
    if re.sub(rf"{NUMBER}|[\s,;:()\[\]]", "", text):
        return None
    return [float(number) for number in re.findall(NUMBER, text)]


def points(values: list[float]) -> list[Point]:
    return list(zip(values[::2], values[1::2], strict=True))


@dataclass(frozen=True, kw_only=True)
class Scaling:
    """At most one of the first five. The fields are also the columns of a table of photos."""

    mm_per_px: float | None = None
    ball_mm: float | None = None
    line: str | None = None
    plane: str | None = None
    distance_m: float | None = None
    focal_35mm: float | None = None  # else the photo's own
    tilt_deg: float | None = None

    def __post_init__(self) -> None:
        if len(self.given) > 1:
            raise InputError(f"give one scale, not {' and '.join(self.given)}")
        if self.given:
            if self.tilt_deg and self.distance_m is None:
                raise InputError("a tilt goes with a distance; two balls or a plane give their own")
            self.reference(focal_35mm=1)  # so that a mistake is named before any photo is read

    @property
    def given(self) -> list[str]:
        ways = "mm_per_px", "ball_mm", "line", "plane", "distance_m"
        return [way for way in ways if getattr(self, way) is not None]

    def reference(self, focal_35mm: float | None) -> Reference:
        """For a photo that records this focal length."""
        focal_35mm = focal_35mm if self.focal_35mm is None else self.focal_35mm
        if self.mm_per_px is not None:
            return Scale.uniform(self.mm_per_px)
        if self.ball_mm is not None:
            return Balls(self.ball_mm, focal_35mm)
        if self.line is not None:
            *ends, length_mm = _exactly(self.line, "X1,Y1,X2,Y2,MM")
            start, end = points(ends)
            return Line(start, end, length_mm)
        if self.plane is not None:
            *corners, width, height = _exactly(self.plane, "X1,Y1,X2,Y2,X3,Y3,X4,Y4,MM,MM")
            return Plane(points(corners), width, height)
        if self.distance_m is None:
            raise InputError(NO_SCALE)
        if focal_35mm is None:
            raise InputError("the photo does not record its focal length; give --focal-35mm")
        return Rangefinder(self.distance_m, focal_35mm, self.tilt_deg or 0.0)


def _exactly(text: str, form: str) -> list[float]:
    values = numbers(text)
    if values is None or len(values) != form.count(",") + 1:
        raise InputError(f"{text!r} is not of the form {form}")
    return values
