"""Measured photos and videos in the store."""

import hashlib
import time
from pathlib import Path

from fragvision.settings import Stage
from fragvision.sizing.tally import Tally
from fragvision.store.database import Store, upsert
from fragvision.survey.sample import Sample

ENDS_BYTES = 1 << 20


def keep_sample(store: Store, sample: Sample, stage: Stage) -> list[int]:
    """A row for each pooled file. One that is measured again, under any name, replaces itself."""
    numbers = []
    with store:
        for photo in sample.pooled:
            row = {
                "blast": photo.shot.blast,
                "stage": stage,
                "time_s": time.time(),
                "kind": sample.method.scene,
                "source": photo.shot.path.name.encode(errors="backslashreplace").decode(),
                "identity": f"{_identity(photo.shot.path)}/{(photo.shot.blast or '').casefold()}",
                "model": sample.provenance.model,
                "tally": Tally.of(photo.curve).packed(),
            }
            upsert(store, "samples", row)
            numbers += store.execute(
                "SELECT id FROM samples WHERE identity = :identity", row
            ).fetchone()
    return numbers


def _identity(path: Path) -> str:
    """From its length, its start and its middle, so that a long video is not read again."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (0, size // 2):
            file.seek(offset)
            digest.update(file.read(ENDS_BYTES))
    return digest.hexdigest()[:32]
