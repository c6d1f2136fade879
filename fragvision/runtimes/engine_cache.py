"""Keep built TensorRT engines on disk, since a build takes minutes."""

import hashlib
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Engine = TypeVar("Engine")
DIGEST_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("FRAGVISION_CACHE") or Path.home() / ".cache" / "fragvision")


def cached_engine(
    key: tuple[object, ...], build: Callable[[], bytes], load: Callable[[bytes], Engine | None]
) -> Engine:
    """The engine stored under the key, or a new one if it is absent, damaged or will not load.

    A checksum comes first in the file, so that damaged bytes never reach the loader.
    """
    path = cache_folder() / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.engine"
    stored = path.read_bytes() if path.exists() else b""
    checksum, plan = stored[:DIGEST_BYTES], stored[DIGEST_BYTES:]
    if checksum == hashlib.sha256(plan).digest() and (engine := load(plan)) is not None:
        return engine

    path.parent.mkdir(parents=True, exist_ok=True)
    plan = build()
    if (engine := load(plan)) is None:
        raise RuntimeError("TensorRT could not load the engine that it has just built")
    partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")  # another process may be building
    partial.write_bytes(hashlib.sha256(plan).digest() + plan)
    partial.replace(path)
    return engine
