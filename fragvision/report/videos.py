"""Measure the videos of a run, taking up the parts that an earlier run finished."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fragvision.errors import InputError
from fragvision.frames.video_writing import video_joiner
from fragvision.pipeline import Method, Pipeline
from fragvision.report.annotated import annotate_part
from fragvision.survey.crews import Crew
from fragvision.survey.footage import Footage, Part, join_parts, measure_part, plan_parts
from fragvision.survey.progress import Progress
from fragvision.survey.sample import MeasuredPhoto
from fragvision.survey.shots import Shot


@dataclass(frozen=True, kw_only=True)
class VideoJob:
    crew: Crew
    method: Method
    period_s: float
    limits_mm: tuple[float, float]  # of fines and of oversize
    out: Path | None
    films: dict[Path, Path]  # where each video's annotated copy goes, if they are wanted
    warn: Callable[[str], None]
    progress: Callable[[Sequence[Any], str], Iterable[Any]]

    def measure(self, shots: list[Shot]) -> Iterator[MeasuredPhoto | InputError]:
        plan_of = partial(_plan, self.method, self.period_s)
        plans = list(self.crew.map(partial(plan_of, self.crew.reach(shot)) for shot in shots))
        parts = [part for plan in plans if isinstance(plan, list) for part in plan]
        saved = Progress(self.out, self.crew.provenance, bool(self.films)) if self.out else None
        footage = self._footage(parts, saved if len(parts) > 1 else None)
        for shot, plan in zip(shots, plans, strict=True):
            yield plan if isinstance(plan, InputError) else self._join(shot, plan, footage)
        next(footage, None)  # which ends the progress bar
        if saved:
            saved.clear()

    def _footage(self, parts: list[Part], saved: Progress | None) -> Iterator[Footage | InputError]:
        done = [bool(saved and saved.path(part).exists()) for part in parts]
        if any(done):
            self.warn(f"Resuming: {sum(done)} of {len(parts)} parts were already measured.")
        task = annotate_part if self.films else measure_part
        waiting = (part for part, finished in zip(parts, done, strict=True) if not finished)
        outcomes = self.crew.map(partial(task, part=part) for part in waiting)
        for part, finished in zip(self.progress(parts, "Video"), done, strict=True):
            outcome = saved.load(part) if saved and finished else next(outcomes)
            if saved and not finished and isinstance(outcome, Footage):
                saved.keep(part, outcome)
            yield outcome

    def _join(
        self, shot: Shot, plan: list[Part], outcomes: Iterator[Footage | InputError]
    ) -> MeasuredPhoto | InputError:
        own = (next(outcomes) for _ in plan)

        def footage(append: Callable[[io.BytesIO, float], None] | None) -> Iterator[Footage]:
            for outcome in own:
                if isinstance(outcome, InputError):
                    raise outcome
                if append and outcome.annotated:
                    append(io.BytesIO(outcome.annotated), outcome.annotated_s)
                yield outcome

        try:
            with ExitStack() as stack:
                film = self.films.get(shot.path)
                append = stack.enter_context(video_joiner(film)) if film else None
                return join_parts(shot, plan[0], footage(append), self.limits_mm)
        except InputError as error:
            for _ in own:  # its other parts must not be taken for the next video's
                pass
            return InputError(f"{shot.path}: {error}")


def _plan(method: Method, period_s: float, shot: Shot, pipeline: Pipeline) -> list[Part]:
    return plan_parts(shot, method, period_s)
