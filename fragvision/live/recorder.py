"""The one thread that writes to the store. What a full disk refuses waits in memory."""

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable

from fragvision.live.site import Storage
from fragvision.live.status import Board
from fragvision.store.database import Store, open_store
from fragvision.store.retention import trim

log = logging.getLogger(__name__)
HELD = 50_000  # writes: about a month of one camera's readings
TRIM_S, RETRY_S, FLUSH_S = 60, 1.0, 5

Write = Callable[[Store], object]


class Recorder:
    def __init__(self, storage: Storage, board: Board) -> None:
        self._storage, self._board = storage, board
        self._waiting: deque[Write] = deque()
        self._wake, self._closing = threading.Event(), False
        self.written = threading.Event()
        self.lost = 0
        board.working["store"] = True

    def keep(self, write: Write) -> None:
        """Never waits. A write may be tried again, so it must be harmless twice."""
        if len(self._waiting) < HELD:
            self._waiting.append(write)
        else:
            self.lost += 1
            log.error("store: %d writes are already waiting, so one is lost", HELD)
        self._wake.set()

    def flush(self) -> None:
        """Wait for what has been handed over, unless the store is failing."""
        deadline_s = time.monotonic() + FLUSH_S
        while self._waiting and self._board.working["store"] and time.monotonic() < deadline_s:
            time.sleep(0.02)

    def close(self) -> None:
        self._closing = True
        self._wake.set()

    def run(self) -> None:
        with open_store(self._storage.path) as store:
            trim_s = 0.0
            while True:
                closing = self._closing
                self._wake.clear()
                try:
                    self._write(store)
                    if time.monotonic() > trim_s and not closing:
                        trim(store, keep_days=self._storage.keep_days, max_mb=self._storage.max_mb)
                        trim_s = time.monotonic() + TRIM_S
                    self._working(None)
                except sqlite3.OperationalError as error:
                    self._working(error)
                    time.sleep(RETRY_S * (not closing))
                if closing:
                    self.lost += len(self._waiting)
                    return
                self._wake.wait(RETRY_S)

    def _write(self, store: Store) -> None:
        while count := min(len(self._waiting), 100):
            with store:
                for n in range(count):
                    self._waiting[n](store)
            for _ in range(count):
                self._waiting.popleft()
            self.written.set()

    def _working(self, error: Exception | None) -> None:
        if error and self._board.working["store"]:
            log.error("store: %s; readings are held in memory until it can be written", error)
        elif not error and not self._board.working["store"]:
            log.info("store: writing again")
        self._board.working["store"] = not error
