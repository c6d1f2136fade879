"""Frames of a video file or stream, with their true times and the right way up."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from fragvision.errors import InputError

THUMBNAIL_PX = 300  # the side of a square of its area
REORDERED = 16  # frames by which a decoder may be behind its packets
SHORT_S = 0.5  # a file that ends this long before its stated length has been cut off


class Decoded:
    """What the frames of one stream share."""

    def __init__(self, pixel_aspect: float = 1.0) -> None:
        self.pixel_aspect = pixel_aspect
        self.converters = {"rgb24": VideoReformatter(), "gray": VideoReformatter()}


@dataclass(frozen=True, eq=False)
class Frame:
    """Its pixels are converted only if they are asked for. Most frames of a video never are."""

    picture: av.VideoFrame
    time_s: float
    stream: Decoded
    stamp_s: float | None = None  # by a live camera's own clock, which no network delay disturbs

    @classmethod
    def of(cls, rgb: np.ndarray, time_s: float) -> "Frame":
        return cls(av.VideoFrame.from_ndarray(rgb, "rgb24"), time_s, Decoded())

    @cached_property
    def _turns(self) -> int:
        return round(self.picture.rotation / 90) % 4

    @property
    def size(self) -> tuple[int, int]:
        """Height and width, as it is displayed."""
        height, width = self.picture.height, round(self.picture.width * self.stream.pixel_aspect)
        return (width, height) if self._turns % 2 else (height, width)

    @cached_property
    def rgb(self) -> np.ndarray:
        return self._converted("rgb24", 1, "BILINEAR")

    @cached_property
    def thumbnail(self) -> np.ndarray:
        """(h, w) uint8 grey."""
        shrink = min(THUMBNAIL_PX / math.sqrt(math.prod(self.size)), 1)
        return self._converted("gray", shrink, "AREA")

    def _converted(self, layout: str, shrink: float, interpolation: str) -> np.ndarray:
        sides = [max(round(side * shrink), 1) for side in self.size]
        height, width = sides[::-1] if self._turns % 2 else sides
        picture = self.stream.converters[layout].reformat(
            self.picture, width, height, layout, interpolation=interpolation, threads=1
        )
        return np.ascontiguousarray(np.rot90(picture.to_ndarray(), self._turns))


def decode(
    container: InputContainer, damaged: Callable[[], None] = lambda: None
) -> Iterator[tuple[av.VideoFrame, Decoded]]:
    """A damaged packet is passed over, and the decoder recovers by the next keyframe."""
    stream = _stream(container)
    shared = Decoded(float(stream.sample_aspect_ratio or 1))
    for packet in container.demux(stream):
        try:
            pictures = packet.decode()
        except av.InvalidDataError:
            damaged()
            continue
        for picture in pictures:
            if picture.is_corrupt:
                damaged()
            yield picture, shared


def _stream(container: InputContainer) -> Any:
    if (stream := container.streams.best("video")) is None:
        raise InputError("there is no video in it")
    return stream


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        if not path.stat().st_size:
            raise InputError("the file is empty")
        # A file may be a playlist in disguise, which must not reach the network.
        options = {"protocol_whitelist": "file"}
        with av.open(f"file:{path}", options=options) as container:
            yield container
    except av.InvalidDataError as error:
        raise InputError(
            "not a video in a known format, or cut off before its index was written"
        ) from error
    except (av.FFmpegError, OSError) as error:
        raise InputError(error.strerror or "it cannot be read") from error


@dataclass(frozen=True, kw_only=True)
class Video:
    """A file, and what its packets say without being decoded. Time runs from its first frame."""

    path: Path
    origin_s: float | None  # None if its timestamps are missing or start again midway
    duration_s: float
    keyframes_s: tuple[float, ...] = ()  # where reading may start
    missing: str = ""  # says so if it is truncated

    @classmethod
    def scan(cls, path: Path) -> "Video":
        with _opened(path) as container:
            stream = _stream(container)
            rows, cut = [], False
            try:
                for packet in container.demux(stream):
                    if packet.size and not packet.is_discard:
                        stamp = math.nan if packet.pts is None else packet.pts
                        rows.append((stamp, packet.duration or 0, packet.is_keyframe))
                        cut = packet.is_corrupt
            except av.FFmpegError:
                cut = True
            if not rows:
                raise InputError("it holds no frames")
            times_s, lengths_s, key = (np.array(rows) * ([float(stream.time_base)] * 2 + [1])).T
            stated_s, rate = _stated_s(container, stream), float(stream.guessed_rate or 25)
        latest_s = np.maximum.accumulate(times_s)
        if np.isnan(times_s).any() or (times_s[REORDERED:] < latest_s[:-REORDERED]).any():
            origin_s, duration_s, keyframes_s = None, len(rows) / rate, []
        else:
            origin_s = float(times_s.min())
            duration_s = float((times_s + lengths_s).max()) - origin_s
            keyframes_s = (times_s[key > 0] - origin_s).tolist()
        missing = f"truncated after {duration_s:.1f} s" * cut
        if stated_s - (origin_s or 0) > duration_s + max(SHORT_S, 2 * duration_s / len(rows)):
            missing = f"truncated: {duration_s:.1f} s of {stated_s:.1f} s could be read"
        return cls(
            path=path.resolve(),
            origin_s=origin_s,
            duration_s=duration_s,
            keyframes_s=tuple(keyframes_s),
            missing=missing,
        )

    def frames(
        self, keyframe_s: float = 0.0, damaged: Callable[[], None] = lambda: None
    ) -> Iterator[Frame]:
        """From this keyframe to the end, in rising order of time."""
        seek_s = keyframe_s
        while True:
            frames = self._frames(seek_s, damaged)
            first = next(frames, None)
            # Some containers can only seek by guesswork, and may land late.
            if seek_s <= 0 or (first and first.time_s <= keyframe_s + 1e-6):
                break
            seek_s -= 1 + keyframe_s - seek_s
        if first:
            yield first
            yield from frames

    def _frames(self, seek_s: float, damaged: Callable[[], None]) -> Iterator[Frame]:
        with _opened(self.path) as container:
            stream = _stream(container)
            stream.codec_context.thread_type = "AUTO"
            usual_s = 1 / float(stream.guessed_rate or 25)
            if seek_s > 0:
                offset = round((seek_s + (self.origin_s or 0)) / stream.time_base)
                container.seek(offset, stream=stream)
            origin_s, last_s = self.origin_s, -usual_s
            try:
                for picture, shared in decode(container, damaged):
                    stamp_s = picture.time
                    if stamp_s is None:
                        last_s += usual_s
                    else:
                        if origin_s is None or stamp_s - origin_s <= last_s:
                            origin_s = stamp_s - last_s - usual_s
                        last_s = stamp_s - origin_s
                    yield Frame(picture, last_s, shared)
            except av.FFmpegError:
                damaged()


def _stated_s(container: InputContainer, stream: Any) -> float:
    """The length in its header, if that is the picture's own and not the sound's."""
    if container.format.name == "avi":  # whose duration is guessed from the size of the file
        return float(stream.frames * stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if clock := stream.metadata.get("DURATION"):
        return sum(float(part) * 60**n for n, part in enumerate(clock.split(":")[::-1]))
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0
