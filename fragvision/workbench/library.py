"""The workbench's photos. Rows are in the store, and pictures in a folder beside it."""

import hashlib
import json
import os
import shutil
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fragvision.errors import InputError, NotFoundError
from fragvision.frames.photos import open_photo
from fragvision.pipeline import Analyzer
from fragvision.report.folder import write_picture
from fragvision.report.overlay import shrunk
from fragvision.settings import PHOTO_MODEL, Scene, Stage
from fragvision.sizing.tally import Tally
from fragvision.store.database import Store, beside, insert, open_store, upsert
from fragvision.survey.scaling import Scaling
from fragvision.workbench.editor import Tool
from fragvision.workbench.opened import Edit, Opened, Segmented, Settings

LIMIT_MP = 110
UPLOADING = ".upload-"  # starts the name of a folder with a file on its way in
KEPT_OPEN = 3
VIEW_PX, THUMBNAIL_PX = 4096, 240


def settings_of(row: sqlite3.Row) -> Settings:
    own = json.loads(row["settings"])
    parts = {
        "scene": Scene(own["scene"]),
        "stage": Stage(own["stage"]),
        "scale": Scaling(**own["scale"]),
    }
    return Settings(**own | parts)


class Library:
    def __init__(self, store: Path, model: str = PHOTO_MODEL, **runtime: str) -> None:
        self.path, self.folder = store, beside(store, "photos")
        self._analyzer = cache(lambda: Analyzer(model, **runtime))  # a report needs none
        self._lock, self._opened = threading.RLock(), OrderedDict[int, Opened]()
        self._turn = threading.Lock()

    def start(self) -> None:
        """Before photos are added."""
        with open_store(self.path, create=True):
            self.folder.mkdir(exist_ok=True)
        for unfinished in self.folder.glob(f"{UPLOADING}*"):
            shutil.rmtree(unfinished, ignore_errors=True)
        self._analyzer().warm_up()

    def file(self, number: int, kind: str) -> Path:
        return self.folder / f"{number}.{kind}"

    @contextmanager
    def _changing(self, number: int | None = None) -> Iterator[Store]:
        """If anything fails, the photo is opened again from what was stored."""
        with self._lock, open_store(self.path) as store:
            try:
                with store:
                    yield store
            except InputError:
                raise
            except BaseException:
                self._opened.pop(number or 0, None)
                raise

    def add(self, upload: Path, name: str, settings: Settings) -> tuple[int, list[str]]:
        """Takes the file over. Gives its number, and notes. A file is only ever kept once."""
        with upload.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        with open_store(self.path) as store:
            if known := store.execute(
                "SELECT id FROM photos WHERE sha256 = ?", [digest]
            ).fetchone():
                return known[0], [f"{name} is already here."]
        try:
            photo, notes = open_photo(upload, limit_px=LIMIT_MP * 10**6), []
        except InputError as error:
            raise InputError(str(error).replace(str(upload), name)) from None
        with self._turn:
            segmented = Segmented.by(self._analyzer(), photo.rgb)
        try:
            opened = Opened(name, photo, segmented, settings, [])
        except InputError as error:
            notes.append(f"{name}: {error}")
            opened = Opened(name, photo, segmented, replace(settings, scale=Scaling()), [])
        row = {"name": name, "sha256": digest, "added_s": time.time(), "settings": ""}
        row["model"] = json.dumps(segmented.facts())
        with self._changing() as store:
            if not (number := insert(store, "photos", row)):
                raise InputError(f"{name} is already here")
            write_picture(view := shrunk(photo.rgb, VIEW_PX), self.file(number, "jpg"))
            write_picture(shrunk(view, THUMBNAIL_PX), self.file(number, "thumbnail.jpg"))
            segmented.save(outlines := self.file(number, "npz"))
            _flushed(outlines)
            self._keep(store, number, opened)
            _flushed(upload).replace(self.file(number, "original"))
        return number, notes

    def _keep(self, store: Store, number: int, opened: Opened) -> None:
        """Its settings, and the sample by which its blast knows it."""
        settings, curve, identity = opened.settings, opened.result().curve, f"photo {number}"
        own = "UPDATE photos SET settings = ?, p80_mm = ? WHERE id = ?"
        store.execute(
            own,
            [json.dumps(asdict(settings)), curve.percentile(80) if opened.scaled else None, number],
        )
        if opened.scaled and curve.trusted:
            sample = {
                "blast": settings.blast or None,
                "stage": settings.stage,
                "kind": settings.scene,
            }
            sample |= {"source": opened.name, "model": opened.segmented.provenance.model}
            more = {"identity": identity, "time_s": time.time(), "tally": Tally.of(curve).packed()}
            upsert(store, "samples", sample | more)
        else:
            store.execute("DELETE FROM samples WHERE identity = ?", [identity])
        self._hold(number, opened)

    def _hold(self, number: int, opened: Opened) -> None:
        self._opened[number] = opened
        self._opened.move_to_end(number)
        if len(self._opened) > KEPT_OPEN:
            self._opened.popitem(last=False)

    def row(self, store: Store, number: int) -> sqlite3.Row:
        if not (row := store.execute("SELECT * FROM photos WHERE id = ?", [number]).fetchone()):
            raise NotFoundError(f"there is no photo {number}")
        return row  # type: ignore[no-any-return]

    def _edits(self, store: Store, number: int) -> list[Edit]:
        rows = store.execute("SELECT tool, points FROM edits WHERE photo = ? ORDER BY id", [number])
        return [(Tool(tool), json.loads(points)) for tool, points in rows]

    @contextmanager
    def opened(self, number: int) -> Iterator[tuple[Opened, Store]]:
        """Nobody else can change it meanwhile."""
        with self._changing(number) as store:
            row = self.row(store, number)
            if not (opened := self._opened.get(number)):
                parts = (
                    open_photo(self.file(number, "original")),
                    Segmented.load(self.file(number, "npz"), json.loads(row["model"])),
                )
                opened = Opened(row["name"], *parts, settings_of(row), self._edits(store, number))
            self._hold(number, opened)
            yield opened, store

    def change(self, number: int, **changes: Any) -> None:
        """Some of its `Settings`."""
        with self.opened(number) as (old, store):
            settings = replace(old.settings, **changes)
            if (
                replace(settings, blast=old.settings.blast, stage=old.settings.stage)
                == old.settings
            ):
                old.settings, new = settings, old
            else:
                new = Opened(
                    old.name, old.photo, old.segmented, settings, self._edits(store, number)
                )
            self._keep(store, number, new)

    def edit(self, number: int, edit: Edit) -> np.ndarray:
        """Gives the labels that changed."""
        with self.opened(number) as (opened, store):
            touched = opened.editor.apply(*edit)
            opened.applied.append(True)
            insert(
                store, "edits", {"photo": number, "tool": edit[0], "points": json.dumps(edit[1])}
            )
            self._keep(store, number, opened)
            return touched

    def undo(self, number: int) -> np.ndarray:
        with self.opened(number) as (opened, store):
            applied = not opened.applied or opened.applied.pop()
            touched = opened.editor.undo() if applied else np.empty(0, int)
            store.execute(
                "DELETE FROM edits WHERE id = (SELECT max(id) FROM edits WHERE photo = ?)", [number]
            )
            self._keep(store, number, opened)
            return touched

    def delete(self, number: int) -> None:
        with self._changing(number) as store:
            self.row(store, number)
            store.execute("DELETE FROM photos WHERE id = ?", [number])
            store.execute("DELETE FROM samples WHERE identity = ?", [f"photo {number}"])
            self._opened.pop(number, None)
        for path in self.folder.glob(f"{number}.*"):
            path.unlink()


def _flushed(path: Path) -> Path:
    """On the disk before the row that speaks of it."""
    with path.open("r+b") as file:
        os.fsync(file)
    return path
