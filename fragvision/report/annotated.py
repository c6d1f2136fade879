"""Frames of a video or camera with the outlines of the last look on them."""

import io
import math
from dataclasses import replace

import cv2
import numpy as np

from fragvision.frames.video import Frame
from fragvision.frames.video_writing import video_writer
from fragvision.pipeline import Pipeline
from fragvision.report.overlay import paint, size_key, size_palette
from fragvision.survey.footage import Footage, Part, measure_part
from fragvision.survey.sample import marked
from fragvision.tracking.looks import Follower, Look

SMALLEST_PX, LARGEST_SHARE = 8, 0.4  # the ends of the colours, which are the same in every frame


def annotated(frame: Frame, look: Look | None, carried: np.ndarray | None = None) -> np.ndarray:
    """With a key below. `carried` moves the look's outlines to where the belt has taken them."""
    picture, (height, width) = frame.rgb.copy(), frame.size
    caption, mm_per_px = "", 1.0
    if look and (result := look.result):
        mm_per_px = 1 / result.scale.nearness(width / 2, height / 2)
    ends_mm = SMALLEST_PX * mm_per_px, LARGEST_SHARE * max(height, width) * mm_per_px
    if look:
        caption = str(look.state)
    if look and result and not look.state.is_fault and result.labels.shape == frame.size:
        marks = marked(result, fines=True).astype(np.float32)
        if carried is not None:
            moving = np.where(marks > 0, marks, 0)
            moving = cv2.warpPerspective(moving, carried, (width, height), flags=cv2.INTER_NEAREST)
            marks = np.where(marks < -1, marks, moving)
        sizes = result.curve.calibrated(result.curve.size_mm)
        palette = size_palette(result.fragments.label, sizes, *ends_mm)
        known = np.r_[palette[:-2].any(axis=1), np.zeros(int(marks.max()), bool), True, True]
        marks = marks.astype(np.int32)
        paint(picture, marks * known[marks], palette)
        if not math.isnan(p80_mm := result.curve.percentile(80)):
            caption += f"   P80 in view {p80_mm:.0f} mm"
    _write(picture, caption)
    key = size_key(width, *ends_mm)
    return np.concatenate([picture, key if look and look.result else np.full_like(key, 255)])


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
    file, times_s, latest = io.BytesIO(), list[float](), list[Look | None]([None])
    with video_writer(file) as write:

        def listener(frame: Frame, look: Look | None, follower: Follower) -> None:
            latest[0] = look or latest[0]
            times_s.append(frame.time_s)
            carried = None if look or not latest[0] else follower.carried()
            write(annotated(frame, latest[0], carried), frame.time_s - times_s[0])

        footage = measure_part(pipeline, part, listener)
    return replace(footage, annotated=file.getvalue(), annotated_s=min(times_s, default=0))
