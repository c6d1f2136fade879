"""The finished parts of a long job, kept on disk until all of it is done."""

import hashlib
import io
import pickle
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fragvision import __version__
from fragvision.segment.segmenter import Provenance
from fragvision.settings import State
from fragvision.sizing.tally import Tally
from fragvision.survey.footage import Footage, Part
from fragvision.tracking.looks import Look

FOLDER = ".unfinished"
NUMBERS = "time_s", "largest_mm", "travel_mm", "covered_mm", "speed_m_s", "unfollowed"


@dataclass(frozen=True)
class Progress:
    """A part is found again only if its file, its settings and the model are all unchanged."""

    out: Path
    provenance: Provenance
    annotated: bool

    def path(self, part: Part) -> Path:
        file = part.video.path.stat()
        job = __version__, self.provenance, self.annotated, part, file.st_size, file.st_mtime_ns
        pickler = pickle.Pickler(text := io.BytesIO())  # only to be hashed, and never loaded
        pickler.fast = True  # so that equal jobs give equal bytes
        pickler.dump(job)
        return self.out / FOLDER / f"{hashlib.sha256(text.getvalue()).hexdigest()[:32]}.npz"

    def keep(self, part: Part, footage: Footage) -> None:
        looks, path = footage.looks, self.path(part)
        arrays = {f"view{n}": look.view for n, look in enumerate(looks) if look.view is not None}
        arrays |= {f"bins{n}": look.tally.bins for n, look in enumerate(looks)}
        arrays["looks"] = np.array([[getattr(look, name) for name in NUMBERS] for look in looks])
        arrays["states"] = np.array([look.state.value for look in looks])
        arrays["part"] = np.array([footage.damaged, footage.annotated_s])
        arrays["annotated"] = np.frombuffer(footage.annotated, np.uint8)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(draft := path.with_suffix(".draft.npz"), allow_pickle=False, **arrays)
        draft.replace(path)

    def load(self, part: Part) -> Footage:
        with np.load(self.path(part)) as arrays:
            looks = [
                Look(
                    **dict(zip(NUMBERS, numbers, strict=True)),
                    state=State(state),
                    tally=Tally(arrays[f"bins{n}"]),
                    view=arrays.get(f"view{n}"),
                )
                for n, (numbers, state) in enumerate(
                    zip(arrays["looks"].tolist(), arrays["states"], strict=True)
                )
            ]
            damaged, annotated_s = arrays["part"].tolist()
            return Footage(looks, int(damaged), arrays["annotated"].tobytes(), annotated_s)

    def clear(self) -> None:
        shutil.rmtree(self.out / FOLDER, ignore_errors=True)
