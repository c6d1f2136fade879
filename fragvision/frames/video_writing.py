"""Write H.264 video, whole or in parts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import IO

import av
import numpy as np

TICK = Fraction(1, 90_000)
SETTINGS = {"preset": "superfast", "crf": "23", "bf": "0", "g": "50"}


@contextmanager
def video_writer(file: Path | IO[bytes]) -> Iterator[Callable[[np.ndarray, float], None]]:
    """Gives a function that takes each RGB frame and its time. All get the first one's size."""
    target = f"file:{file}" if isinstance(file, Path) else file
    with av.open(target, "w", None if isinstance(file, Path) else "mp4") as container:
        stream = container.add_stream("libx264", 25, options=SETTINGS)
        codec = stream.codec_context
        stream.time_base = codec.time_base = TICK

        def write(rgb: np.ndarray, time_s: float) -> None:
            if not codec.is_open:
                codec.height, codec.width = (side + side % 2 for side in rgb.shape[:2])
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            picture.pts, picture.time_base = round(time_s / TICK), TICK
            container.mux(stream.encode(picture))

        yield write
        if codec.is_open:
            container.mux(stream.encode())


@contextmanager
def video_joiner(path: Path) -> Iterator[Callable[[IO[bytes], float], None]]:
    """Gives a function that appends a part from `video_writer`, at the time when it starts."""
    with av.open(f"file:{path}", "w", options={"movflags": "faststart"}) as whole:

        def append(part: IO[bytes], start_s: float) -> None:
            with av.open(part, "r") as container:
                source = container.streams.video[0]
                if not whole.streams:
                    whole.add_stream_from_template(source)
                for packet in container.demux(source):
                    if packet.pts is not None:
                        packet.pts = packet.dts = packet.pts + round(start_s / TICK)
                        packet.stream = whole.streams.video[0]
                        whole.mux(packet)

        yield append
