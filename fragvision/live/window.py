"""What the service shows the workbench, through files beside the store, while anyone is looking."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from fragvision.live.status import STALE_S, Status
from fragvision.report.summary import without_nan
from fragvision.settings import State
from fragvision.store.database import beside

WANTED_S, PICTURE_S = 20, 1.0


class Window:
    def __init__(self, store: Path) -> None:
        self.folder = beside(store, "live")

    def file(self, camera: str, kind: str) -> Path:
        return self.folder / f"{camera}.{kind}"

    def ask(self, kind: str) -> None:
        self.folder.mkdir(exist_ok=True)
        (self.folder / f".{kind}").touch()

    def is_wanted(self, kind: str) -> bool:
        with suppress(OSError):
            return time.time() - (self.folder / f".{kind}").stat().st_mtime < WANTED_S
        return False

    def show(self, camera: str, kind: str, contents: bytes) -> None:
        with suppress(OSError):  # a full disk is reported by the store, and this is only a view
            (draft := self.file(camera, "draft")).write_bytes(contents)
            draft.replace(self.file(camera, kind))

    def show_status(self, status: Status) -> None:
        fields = {"state": status.state, "time_s": status.time_s, "alarms": sorted(status.alarms)}
        fields |= status.values | {"dropped": status.dropped, "shown_s": time.time()}
        self.show(status.camera, "json", json.dumps(without_nan(fields)).encode())

    def status(self, camera: str) -> dict[str, Any]:
        """If the service has not spoken lately, the camera is lost and has no values."""
        with suppress(OSError, ValueError):
            fields: dict[str, Any] = json.loads(self.file(camera, "json").read_bytes())
            if abs(time.time() - fields["shown_s"]) < STALE_S:
                return fields | {"watched": True}
        return {"state": State.LOST, "alarms": [], "watched": False}
