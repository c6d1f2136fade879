"""Corrected photos as a labelled set, which `fragvision train` reads."""

import re
import tempfile
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from fragvision.errors import InputError
from fragvision.segment.grid import BACKDROP, IGNORED, on_pixels
from fragvision.store.database import open_store
from fragvision.training.labelled import NOT_ROCK, UNJUDGED, Labelled, write_labelled
from fragvision.workbench.library import Library
from fragvision.workbench.opened import Opened

CARD = "Model-labelled by fragvision, and then corrected in its workbench by this many edits:\n\n"


def _labelled(opened: Opened) -> Labelled:
    labels, seen = opened.editor.labels, opened.editor.cover.seen
    numbers = np.zeros(labels.max() + 1, np.uint16)
    if (count := len(opened.editor.fragments)) >= NOT_ROCK:
        raise InputError(f"{opened.name}: a label image holds at most {NOT_ROCK - 1:,} fragments")
    numbers[opened.editor.fragments.label] = 1 + np.arange(count)
    around = np.select([seen == IGNORED, seen == BACKDROP], [UNJUDGED, NOT_ROCK], 0).astype(
        np.uint16
    )
    return Labelled(
        opened.photo.rgb, np.where(labels, numbers[labels], on_pixels(around, labels.shape))
    )


def write_training_data(library: Library, file: IO[bytes]) -> None:
    """A ZIP of the photos that have been edited. The others would teach the model nothing new."""
    with open_store(library.path) as store:
        counts = store.execute("SELECT photo, count(*) FROM edits GROUP BY photo").fetchall()
    if not counts:
        raise InputError("no photo has been corrected yet")
    with zipfile.ZipFile(file, "w") as archive, tempfile.TemporaryDirectory() as folder:
        card = CARD
        for number, count in counts:
            with library.opened(number) as (opened, _):
                stem = re.sub(r"[^\w-]+", "-", opened.name.rpartition(".")[0]).strip("-")[:60]
                write_labelled(_labelled(opened), Path(folder, f"{number}-{stem}.jpg"))
            for path in list(Path(folder).iterdir()):
                archive.write(path, path.name)
                path.unlink()
            card += f"{number}-{stem}.jpg: {count}\n"
        archive.writestr("README.txt", card)
