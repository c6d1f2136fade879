"""A photo with its fragments outlined and tinted by size, its fines in pink."""

import cv2
import numpy as np

from fragvision.survey.sample import FINES, LEFT_OUT, MeasuredPhoto

TINT = 0.25
SHADE = 160  # the opacity of the black over what is left out
PRINT_PX = 1400  # for a report or an alarm
FINES_COLOUR = 255, 0, 255
BAND_ROWS = 256  # painted a band at a time, so that a large photo is copied only once


def _colours(position: np.ndarray) -> np.ndarray:
    """RGB from blue at 0 to red at 1."""
    levels = (25 + 215 * np.clip(position, 0, 1)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(levels[None], cv2.COLORMAP_TURBO))[0, :, ::-1]


def shrunk(picture: np.ndarray, side_px: int) -> np.ndarray:
    """To at most this long."""
    factor = side_px / max(picture.shape[:2])
    size = [max(round(side * factor), 1) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA) if factor < 1 else picture


def jpeg(rgb: np.ndarray, quality: int = 82) -> bytes:
    return cv2.imencode(
        ".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality]
    )[1].tobytes()


def overlay(rgb: np.ndarray, photo: MeasuredPhoto, side_px: int | None = None) -> np.ndarray:
    """The photo, with a key to the colours in a strip below it."""
    marks, sizes = photo.marks(*rgb.shape[:2]), photo.curve.size_mm
    rgb = shrunk(rgb, side_px) if side_px else rgb
    (height, width, _), factor = rgb.shape, len(rgb) / len(marks)
    if factor < 1:
        marks = cv2.resize(marks, (width, height), interpolation=cv2.INTER_NEAREST)
    largest = sizes.max(initial=0) * 1.01
    smallest = max(sizes.min(initial=largest) / 1.01, largest / 100)
    picture = np.concatenate([rgb, size_key(width, smallest, largest)] if len(sizes) else [rgb])
    palette, line = size_palette(photo.fragments.label, sizes, smallest, largest), line_px(rgb)
    for top in range(0, height, BAND_ROWS):
        bottom, above = min(top + BAND_ROWS, height), min(top, line)
        sheet = ink(marks[top - above : bottom + line], palette, line)
        lay(picture[top:bottom], sheet[above : above + bottom - top])
    for ball in photo.balls:
        centre = round(factor * ball.x_px), round(factor * ball.y_px)
        cv2.circle(
            picture[:height],
            centre,
            round(factor * ball.radius_px),
            (255,) * 3,
            line + 1,
            cv2.LINE_AA,
        )
    return picture


def size_palette(
    labels: np.ndarray, size_mm: np.ndarray, smallest_mm: float, largest_mm: float
) -> np.ndarray:
    """A colour for each mark."""
    palette = np.zeros((labels.max(initial=0) + 3, 3), np.uint8)
    palette[FINES] = FINES_COLOUR
    if len(labels):
        palette[labels] = _colours(np.log(size_mm / smallest_mm) / np.log(largest_mm / smallest_mm))
    return palette


def line_px(picture: np.ndarray) -> int:
    return 1 + int(max(picture.shape)) // 2500


def ink(marks: np.ndarray, palette: np.ndarray, line_px: int) -> np.ndarray:
    """The marks as a clear RGBA sheet, whose colours are already multiplied by their opacity."""
    pen = cv2.getStructuringElement(cv2.MORPH_CROSS, (2 * line_px + 1,) * 2)
    rim = (cv2.morphologyEx(marks.astype(np.float32), cv2.MORPH_GRADIENT, pen) > 0) & (marks > 0)
    solid = np.column_stack([palette, 255 * palette.any(axis=1)]).astype(np.uint8)
    faint = (TINT * solid).round().astype(np.uint8)
    faint[LEFT_OUT, 3] = SHADE
    sheet = faint.view(np.uint32).take(marks)
    sheet[rim] = solid.view(np.uint32).take(marks[rim])
    return sheet[..., None].view(np.uint8)


def lay(picture: np.ndarray, sheet: np.ndarray) -> None:
    clear = cv2.cvtColor(255 - cv2.extractChannel(sheet, 3), cv2.COLOR_GRAY2RGB)
    seen = cv2.multiply(picture, clear, scale=1 / 255)
    cv2.add(seen, cv2.cvtColor(sheet, cv2.COLOR_RGBA2RGB), picture)


def size_key(width: int, smallest_mm: float, largest_mm: float) -> np.ndarray:
    height = max(width // 28, 16)
    strip = np.full((height, width, 3), 255, np.uint8)
    strip[: height // 3] = _colours(np.linspace(0, 1, width))
    font = cv2.FONT_HERSHEY_SIMPLEX
    scale = cv2.getFontScaleFromHeight(font, height // 3)
    for position in np.linspace(0.1, 0.9, 5):
        size_mm = smallest_mm * (largest_mm / smallest_mm) ** position
        text = f"{size_mm:.0f} mm" if size_mm >= 10 else f"{size_mm:.2g} mm"
        left = int(position * width - cv2.getTextSize(text, font, scale, 1)[0][0] / 2)
        cv2.putText(strip, text, (left, height * 17 // 20), font, scale, (0, 0, 0), 1, cv2.LINE_AA)
    return strip


def outlined(rgb: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each label in a colour of its own, for judging outlines and not sizes."""
    colour = _colours(np.arange(256) * 0.618 % 1).take(labels & 255, axis=0)
    rim = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
    tinted = cv2.addWeighted(rgb, 1 - TINT, colour, TINT, 0)
    return np.where(rim[..., None], np.uint8(255), np.where(labels[..., None], tinted, rgb))
