"""Frames as they arrive: from a stream, a USB camera, a folder, or a file in real time."""

import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import av

from fragvision.errors import InputError
from fragvision.frames.photos import is_photo, read_photo
from fragvision.frames.video import Frame, Video, decode
from fragvision.live.secrets import expanded
from fragvision.live.site import Camera

log = logging.getLogger(__name__)
DEPTH = 4  # frames that may wait
LOST_S, FOLDER_LOST_S = 3.0, 900.0
OPEN_S, RETRY_S, REFUSED_S = 10, 0.5, 30  # a camera may lock an account that keeps failing
SETTLED_S = 0.5  # a photo that has not changed for this long is taken as whole
SILENT = "it sends nothing"
OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "100000", "fpsprobesize": "0"}


class Mailbox:
    """When it is full, the oldest frame makes way."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque(maxlen=DEPTH)
        self._change = threading.Condition()
        self.received = self.dropped = 0

    def put(self, frame: Frame, patience_s: float = 0.0) -> None:
        with self._change:
            room = self._change.wait_for(lambda: len(self._frames) < DEPTH, patience_s)
            self.received, self.dropped = self.received + 1, self.dropped + (not room)
            self._frames.append(frame)
            self._change.notify_all()

    def take(self, patience_s: float) -> Frame | None:
        with self._change:
            self._change.wait_for(lambda: self._frames, patience_s)
            self._change.notify_all()
            return self._frames.popleft() if self._frames else None


class Source:
    """Fills a mailbox for as long as the service runs. Frames bear the monotonic clock's time."""

    def __init__(self, camera: Camera, stop: threading.Event) -> None:
        self._camera, self._stop, self.mailbox = camera, stop, Mailbox()
        self.is_folder = "://" not in camera.source and Path(camera.source).is_dir()
        self.lost_s = camera.lost_s or (FOLDER_LOST_S if self.is_folder else LOST_S)
        self._newest_s = math.nan  # when the last photo of a folder arrived

    def run(self) -> None:
        source, complaint = self._camera.source, None
        read = self._stream if "://" in source or source.startswith("/dev/") else self._replay
        while not self._stop.is_set():
            pause_s = RETRY_S
            try:
                for frame in self._photos() if self.is_folder else read():
                    self.mailbox.put(frame, patience_s=10 * self.is_folder)
                    complaint = None
                    if self._stop.is_set():
                        return
            except (av.FFmpegError, InputError, OSError) as error:
                # Only the cause: an error's own text holds the address.
                cause = getattr(error, "strerror", None) or str(error)
                cause = SILENT if isinstance(error, av.ExitError) else cause
                if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
                    pause_s = REFUSED_S
                if cause != complaint:
                    log.warning("%s: %s; trying again", self._camera.name, cause)
                complaint = cause
            self._stop.wait(pause_s)

    def _stream(self) -> Iterator[Frame]:
        """An address that gives one still and ends is simply opened again."""
        address = expanded(self._camera.source, in_url=True)
        with av.open(
            address,
            format="v4l2" if address.startswith("/dev/") else None,
            options=OPTIONS | self._camera.options,
            timeout=(OPEN_S, self.lost_s),
        ) as container:
            # A run of JPEGs has no times of its own, and FFmpeg makes some up.
            last_s, stamped = math.inf, container.format.name not in ("mjpeg", "mpjpeg")
            for picture, shared in decode(container):
                # When a read times out, FFmpeg first hands over the frame that it was holding.
                if (now := time.monotonic()) - last_s > self.lost_s:
                    raise InputError(SILENT)
                yield Frame(picture, last_s := now, shared, picture.time if stamped else None)

    def _replay(self) -> Iterator[Frame]:
        video, started_s = Video.scan(Path(self._camera.source)), time.monotonic()
        for lap in count():
            frame = None
            for frame in video.frames():
                due_s = started_s + lap * video.duration_s + frame.time_s
                self._stop.wait(due_s - time.monotonic())
                yield replace(frame, time_s=due_s)
            if frame is None:
                raise InputError("none of its frames can be decoded")

    def _photos(self) -> Iterator[Frame]:
        """Those that have arrived since the last call. At the start, only a recent last one."""
        folder, now = Path(self._camera.source), time.time()
        folder.stat()
        first = math.isnan(self._newest_s)
        since_s = now - self.lost_s if first else self._newest_s
        arrivals = sorted(
            (arrived_s, path)
            for inside, _, names in os.walk(folder)
            for path in (Path(inside, name) for name in names if not name.startswith("."))
            if is_photo(path) and since_s < (arrived_s := _arrived_s(path)) < now - SETTLED_S
        )
        self._newest_s, listed_s = max([since_s, *(s for s, _ in arrivals)]), time.time() - now
        for _, path in arrivals[-1:] if first else arrivals:
            try:
                yield Frame.of(read_photo(path), time.monotonic())
            except InputError as error:  # if it is still being written, it will arrive again
                log.warning("%s: %s", self._camera.name, error)
        self._stop.wait(5 * listed_s)  # so that listing a huge folder cannot take a whole core


def _arrived_s(path: Path) -> float:
    """A copy may keep the camera's own time as its modification time, and that may be wrong."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return -math.inf
    return status.st_ctime if os.name == "posix" else max(status.st_ctime, status.st_mtime)
