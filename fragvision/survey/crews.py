"""Who runs the tasks of a job: this process, or the workers of a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from numba import config

from fragvision import __version__
from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.pipeline import Analyzer, Pipeline
from fragvision.segment.segmenter import Provenance
from fragvision.survey.shots import Shot

AHEAD = 4  # tasks under way for each of the cluster's threads, which bounds the results held
CONNECT_S = 10

Task = Callable[[Pipeline], Any]


class Crew(Protocol):
    provenance: Provenance

    def reach(self, shot: Shot) -> Shot:
        """As its workers can find it."""

    def map(self, tasks: Iterable[Task]) -> Iterator[Any]:
        """Each task's result in order, or the `InputError` that it raised."""


def _attempt(task: Task, pipeline: Pipeline) -> Any:
    try:
        return task(pipeline)
    except InputError as error:
        return InputError(str(error))


class Alone:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self.provenance = pipeline, pipeline.provenance

    def reach(self, shot: Shot) -> Shot:
        return shot

    def map(self, tasks: Iterable[Task]) -> Iterator[Any]:
        return (_attempt(task, self._pipeline) for task in tasks)


@dataclass(frozen=True)
class Engine:
    """What each worker is to load."""

    model: str
    backend: str
    device: str
    precision: str


@cache
def _analyzer(engine: Engine) -> Analyzer:
    return Analyzer(**vars(engine))


def _identify(engine: Engine) -> tuple[str, Provenance]:
    return __version__, _analyzer(engine).provenance


def _work(task: Task, engine: Engine, expected: tuple[str, Provenance]) -> Any:
    if (own := _identify(engine)) != expected:
        raise InputError(f"the workers differ: {expected[0]}, {expected[1]}; {own[0]}, {own[1]}")
    return _attempt(task, _analyzer(engine))


class Cluster:
    """The scheduler gives the tasks of a worker that dies to the others."""

    def __init__(self, client: Any, engine: Engine) -> None:
        if Path(engine.model).is_file():
            engine = replace(engine, model=str(Path(engine.model).absolute()))
        self._client, self._engine = client, engine
        version, self.provenance = client.submit(_identify, engine, pure=False).result()
        if version != __version__:
            raise InputError(f"the workers have fragvision {version}, and this is {__version__}")

    def reach(self, shot: Shot) -> Shot:
        return shot.absolute()

    def map(self, tasks: Iterable[Task]) -> Iterator[Any]:
        expected, futures = (__version__, self.provenance), deque[Any]()
        for task in tasks:
            futures.append(self._client.submit(_work, task, self._engine, expected, pure=False))
            if len(futures) > AHEAD * sum(self._client.nthreads().values()):
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()


@contextmanager
def cluster(
    engine: Engine, scheduler: str | None, workers: int | None, warn: Callable[[str], None]
) -> Iterator[Cluster]:
    """Of the scheduler at this address, or else of this many processes here."""
    with needs_extra("cluster"):
        import distributed
    with ExitStack() as stack:
        local = None
        if not scheduler:
            threads = str(max(config.NUMBA_NUM_THREADS // (workers or 1), 1))
            local = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.ERROR,
                env={"NUMBA_NUM_THREADS": threads},
            )
            stack.enter_context(local)
        try:
            client = stack.enter_context(distributed.Client(local or scheduler, timeout=CONNECT_S))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler} ({error})") from error
        if not client.nthreads():
            warn("The scheduler has no workers yet; waiting for one.")
        try:
            yield Cluster(client, engine)
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise InputError(f"the cluster could not finish the job: {error}") from error
