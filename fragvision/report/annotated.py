"""Frames of a video or camera with the outlines of the last look on them."""

import io
import math
from dataclasses import replace

import cv2
import numpy as np

from fragvision.frames.video import Frame
from fragvision.frames.video_writing import video_writer
from fragvision.pipeline import Pipeline
from fragvision.report.overlay import ink, lay, line_px, size_key, size_palette
from fragvision.survey.footage import Footage, Part, measure_part
from fragvision.survey.sample import LEFT_OUT, marked
from fragvision.tracking.looks import Follower, Look

SMALLEST_PX, LARGEST_SHARE = 8, 0.4  # the ends of the colours, which are the same in every frame


class Annotation:
    """What one look adds to its own frame and those after it: outlines, a caption and a key."""

    def __init__(self, look: Look | None, frame: Frame) -> None:
        (height, width), result = frame.size, look and look.result
        mm_per_px = result.scale.central_mm_per_px(height, width) if result else 1.0
        ends_mm = SMALLEST_PX * mm_per_px, LARGEST_SHARE * max(height, width) * mm_per_px
        self.size, self._caption = frame.size, str(look.state) if look else ""
        self._key, self._sheet = size_key(width, *ends_mm), None
        if not result:
            self._key[:] = 255
        if look and result and not look.state.is_fault and result.labels.shape == frame.size:
            marks, curve = marked(result, fines=True), result.curve
            palette = size_palette(
                result.fragments.label, curve.calibrated(curve.size_mm), *ends_mm
            )
            marks *= marks < len(palette) - 2  # spillage has an outline, but no size
            self._sheet = ink(marks, palette, line_px(frame.rgb))
            self._left_out = (marks == LEFT_OUT).view(np.uint8)
            self._rock = cv2.copyTo(self._sheet, (marks > 0).view(np.uint8))
            if not math.isnan(p80_mm := curve.percentile(80)):
                self._caption += f"   P80 in view {p80_mm:.0f} mm"

    def on(self, frame: Frame, carried: np.ndarray | None = None) -> np.ndarray:
        """`carried` moves the outlines to where the belt has taken them."""
        picture = np.concatenate([frame.rgb, self._key])
        if (sheet := self._sheet) is not None:
            if carried is not None:
                moved = cv2.warpPerspective(
                    self._rock, carried, self.size[::-1], None, cv2.INTER_NEAREST
                )
                sheet = cv2.copyTo(sheet, self._left_out, moved)
            lay(picture[: len(sheet)], sheet)
        _write(picture, self._caption)
        return picture


def _write(picture: np.ndarray, caption: str) -> None:
    font, high = cv2.FONT_HERSHEY_SIMPLEX, max(picture.shape[1] // 60, 9)
    scale = cv2.getFontScaleFromHeight(font, high)
    (wide, _), _ = cv2.getTextSize(caption, font, scale, 1)
    picture[: 2 * high, : wide + high] //= 4
    cv2.putText(
        picture, caption, (high // 2, 3 * high // 2), font, scale, (255,) * 3, 1, cv2.LINE_AA
    )


def annotate_part(pipeline: Pipeline, part: Part) -> Footage:
    """Measure a part, and film it with its outlines as well."""
    file, times_s = io.BytesIO(), list[float]()
    latest: Annotation | None = None
    with video_writer(file) as write:

        def listener(frame: Frame, look: Look | None, follower: Follower) -> None:
            nonlocal latest
            times_s.append(frame.time_s)
            carried = None
            if look or not latest or latest.size != frame.size:
                latest = Annotation(look, frame)
            else:
                carried = follower.carried()
            write(latest.on(frame, carried), frame.time_s - times_s[0])

        footage = measure_part(pipeline, part, listener)
    return replace(footage, annotated=file.getvalue(), annotated_s=min(times_s, default=0))
