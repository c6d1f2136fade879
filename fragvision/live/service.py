"""Start a site's threads, watch over them, and stop them in order."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.errors import InputError, naming
from fragvision.extras import needs_extra
from fragvision.live.channel import Channel, Shared
from fragvision.live.recorder import Recorder
from fragvision.live.signals import Signal
from fragvision.live.site import Site
from fragvision.live.site_file import read_site
from fragvision.live.status import STALE_S, Board
from fragvision.pipeline import Analyzer, Result
from fragvision.store.database import keep_setting, open_store, sole_service
from fragvision.survey.scaling import Scaling
from fragvision.survey.shots import Shot

log = logging.getLogger(__name__)
AIM = [*vars(Scaling()), "resolution", "region", "exclude"]
SERVERS = "modbus", "opcua", "http"
HUNG_S, PARTING_S = 30, 5


class SharedAnalyzer(Analyzer):
    """Cameras take turns at one model, which uses every core."""

    def __init__(self, site: Site) -> None:
        options = {"backend": site.backend, "device": site.device, "precision": site.precision}
        super().__init__(site.model, **options)
        self._turn = threading.Lock()
        self.warm_up()

    def analyze(self, rgb: np.ndarray, **options: Any) -> Result:
        with self._turn:
            return super().analyze(rgb, **options)


class Service:
    def __init__(self, path: Path) -> None:
        self._path, self._read_ns, site = path, path.stat().st_mtime_ns, read_site(path)
        self.site, self.board = site, Board([camera.name for camera in site.camera])
        self._recorder, self._failed = Recorder(site.store, self.board), False

    def interrupt(self) -> None:
        """Safe in a signal handler, which must not take a lock that its own thread may hold."""
        threading.Thread(target=self.board.stop.set).start()

    def run(self) -> bool:
        """Until it is interrupted. Gives whether all went well and all was stored."""
        with ExitStack() as stack:
            stack.callback(self.board.stop.set)
            channels = self._start(stack)
            log.info("watching %s", ", ".join(channel.camera.name for channel in channels))
            _notify("READY=1")
            while not self.board.stop.wait(1):
                self._reread(channels)
                silences = {s.camera: self.board.silent_s(s.camera) for s in self.board.statuses()}
                for status in self.board.statuses():
                    if silences[status.camera] > STALE_S:
                        self.board.announce(status)
                if max(silences.values()) < HUNG_S:
                    _notify("WATCHDOG=1")
            _notify("STOPPING=1")
        if self._recorder.lost:
            log.error("store: %d readings or alarms could not be stored", self._recorder.lost)
        return not self._failed and not self._recorder.lost

    def _reread(self, channels: list[Channel]) -> None:
        """A camera's scale and region may change as it runs."""
        try:
            if (changed_ns := self._path.stat().st_mtime_ns) == self._read_ns:
                return
            self._read_ns, cameras = changed_ns, {c.name: c for c in read_site(self._path).camera}
            for channel in channels:
                new = cameras.get(channel.camera.name, channel.camera)
                aimed = channel.camera.model_copy(update={key: getattr(new, key) for key in AIM})
                Shot(scaling=aimed.scaling, inside=aimed.region, outside=aimed.exclude).region()
                channel.aimed = aimed if aimed != channel.camera else channel.camera
            log.info(
                "%s: its scales and regions are taken up; all else needs a restart", self._path
            )
        except InputError as error:
            log.error("%s; going on as before", error)
        except OSError:
            pass  # an editor is just replacing it

    def _start(self, stack: ExitStack) -> list[Channel]:
        """The stack stops the cameras, then sends what they stored, and closes the store last."""
        site, board, path = self.site, self.board, self.site.store.path
        with needs_extra("plant"):
            modules = {
                n: import_module(f"fragvision.live.outputs.{n}")
                for n in (*SERVERS, "mqtt")
                if getattr(site, n)
            }
            for given in (v for c in site.camera for v in (c.belt_speed, c.tonnage) if v):
                import_module("pymodbus" if given.modbus else "asyncua" if given.opcua else "paho")
        with open_store(path, create=True) as store:
            stack.enter_context(sole_service(path))
            with store:
                shifts = [start.isoformat("minutes") for start in site.shifts]
                keep_setting(store, "calendar", [shifts, site.timezone])
                keep_setting(
                    store, "cameras", {c.name: [c.fines_mm, c.oversize_mm] for c in site.camera}
                )
            shared = Shared(site, SharedAnalyzer(site), board, self._recorder)
            log.info("%s", shared.pipeline.provenance)
            channels = []
            for camera in site.camera:
                with naming(f"camera {camera.name}"):
                    channels.append(Channel(camera, shared, store))
            signals = {
                f"{c.camera.name}: the plant's {name}": signal
                for c in channels
                for name, signal in (("speed", c.speed), ("tonnage", c.tonnage))
            }
            stack.enter_context(self._thread("store", self._recorder.run, self._recorder.close))
            if site.mqtt:
                mqtt = modules["mqtt"].MqttOutput(
                    site.mqtt, board, self._recorder, list(signals.values()), store
                )
                stack.enter_context(
                    self._thread("mqtt", partial(mqtt.run, path), mqtt.close, vital=False)
                )
        stack.callback(self._recorder.flush)
        for name in (name for name in SERVERS if name in modules):
            stack.enter_context(self._server(name, modules[name].serve))
        self._poll(signals.items())
        for channel in channels:
            self._spawn(channel.camera.name, channel.source.run, vital=True)
            stack.enter_context(self._thread(channel.camera.name, channel.run, board.stop.set))
        return channels

    def _spawn(self, name: str, work: Callable[[], object], *, vital: bool) -> threading.Thread:
        """If a vital thread fails, the service ends, for systemd or Docker to start afresh."""

        def guarded() -> None:
            try:
                work()
            except Exception:
                log.exception("%s has failed", name)
                self.board.working[name] = False
                if vital:
                    self._failed = True
                    self.board.stop.set()

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

    @contextmanager
    def _thread(
        self,
        name: str,
        work: Callable[[], object],
        close: Callable[[], None],
        *,
        vital: bool = True,
    ) -> Iterator[None]:
        thread = self._spawn(name, work, vital=vital)
        try:
            yield
        finally:
            close()
            thread.join(HUNG_S if vital else PARTING_S)

    @contextmanager
    def _server(self, name: str, serve: Callable[..., Any]) -> Iterator[None]:
        given, ready = getattr(self.site, name), Future[None]()

        async def serving() -> None:
            try:
                async with serve(given, self.board):
                    ready.set_result(None)
                    await _until(self.board.stop)
            except Exception as error:
                if ready.done():
                    raise
                ready.set_exception(error)

        with self._thread(name, lambda: asyncio.run(serving()), self.board.stop.set, vital=False):
            try:
                ready.result()
            except (InputError, OSError) as error:
                cause = getattr(error, "strerror", None) or error
                raise InputError(
                    f"{name}: cannot serve on {given.host}:{given.port}: {cause}"
                ) from None
            self.board.working[name] = True
            log.info("%s: serving on %s:%d", name, given.host, given.port)
            yield

    def _poll(self, signals: Iterable[tuple[str, Signal]]) -> None:
        for name, signal in signals:
            if signal.given and not signal.given.mqtt:
                polling = signal.poll(name, self.board.stop)
                self._spawn(name, partial(asyncio.run, polling), vital=False)


async def _until(event: threading.Event) -> None:
    while not event.is_set():
        await asyncio.sleep(0.1)


def _notify(message: str) -> None:
    """Tell systemd, if it is listening."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
            sock.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
