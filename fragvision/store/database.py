"""Open a store, and bring it up to date."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from fragvision.errors import InputError
from fragvision.store.schema import MIGRATIONS

APPLICATION_ID = int.from_bytes(b"frag")
Store = sqlite3.Connection


@contextmanager
def open_store(path: Path, *, create: bool = False) -> Iterator[Store]:
    """`with store:` is a transaction. Readers and one writer may have the file open together."""
    if not create and not path.is_file():
        raise InputError(f"{path}: no such store")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=10)) as store:
            store.row_factory = sqlite3.Row
            _migrate(store, path)
            store.execute("PRAGMA foreign_keys = ON")
            store.execute("PRAGMA synchronous = FULL")  # a stored reading survives a power cut
            store.execute("PRAGMA journal_size_limit = 4000000")
            yield store
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from error


def beside(path: Path, name: str) -> Path:
    """A file or folder that belongs to a store."""
    return path.with_name(f"{path.name}.{name}")


def pragma(store: Store, name: str) -> Any:
    return store.execute(f"PRAGMA {name}").fetchone()[0]


def _migrate(store: Store, path: Path) -> None:
    version, latest = pragma(store, "user_version"), len(MIGRATIONS)
    new = not store.execute("SELECT 1 FROM sqlite_master").fetchone()
    if not new and pragma(store, "application_id") != APPLICATION_ID:
        raise InputError(f"{path}: another program's database, and not a fragvision store")
    if version > latest:
        raise InputError(f"{path}: store version {version} needs a later fragvision")
    if version == latest:
        return
    if new:
        store.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
    else:
        with closing(sqlite3.connect(beside(path, f"version-{version}"))) as copy:
            store.backup(copy)
    marks = f"PRAGMA user_version = {latest}; PRAGMA application_id = {APPLICATION_ID}"
    try:
        store.executescript(f"BEGIN IMMEDIATE; {';'.join(MIGRATIONS[version:])}; {marks}; COMMIT")
    except sqlite3.Error:
        store.rollback()
        if pragma(store, "user_version") != latest:  # else another process has just done it
            raise


def insert(store: Store, table: str, row: Mapping[str, Any], conflict: str = "NOTHING") -> int:
    """The new row's id, or 0 if it was there already. Names come from our code, never a user."""
    marks = ", ".join(f":{name}" for name in row)
    values = f"({', '.join(row)}) VALUES ({marks}) ON CONFLICT DO {conflict}"
    cursor = store.execute(f"INSERT INTO {table} {values}", row)
    return (cursor.lastrowid or 0) * cursor.rowcount


def upsert(store: Store, table: str, row: Mapping[str, Any]) -> None:
    changes = ", ".join(f"{name} = excluded.{name}" for name in row)
    insert(store, table, row, f"UPDATE SET {changes}")


def setting(store: Store, key: str, default: Any = None) -> Any:
    row = store.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
    return json.loads(row[0]) if row else default


def keep_setting(store: Store, key: str, value: Any) -> None:
    upsert(store, "settings", {"key": key, "value": json.dumps(value)})


@contextmanager
def sole_service(path: Path) -> Iterator[None]:
    """Two services would store every reading twice. The lock ends with its process."""
    with closing(sqlite3.connect(beside(path, "lock"), timeout=1)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(f"{path}: another fragvision watch is writing to it") from error
        yield
