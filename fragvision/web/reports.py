"""The routes for reports, and for what the site asks of its curves."""

import time
from dataclasses import asdict, replace

from fastapi import APIRouter, Response

from fragvision.documents.formats import MEDIA, file_name, rendered
from fragvision.documents.subjects import blast_report, photo_report, shift_report
from fragvision.errors import InputError
from fragvision.report.preferences import keep_questions
from fragvision.settings import ReportFormat
from fragvision.sizing.sieves import read_envelope
from fragvision.store.calendar import Calendar
from fragvision.web.context import BINARY, Context, Here, Upload, answer
from fragvision.web.photos import Number, Strict

router = APIRouter(tags=["Reports"])


@router.get("/report.{kind}", response_class=Response)
def get_report(
    here: Here,
    kind: ReportFormat,
    photo: Number | None = None,
    blast: str | None = None,
    camera: str | None = None,
    at: str | None = None,
) -> Response:
    """Of a photo, a blast, or a camera's shift that holds the time `at`, or else now."""
    if [photo, blast, camera].count(None) != 2:
        raise InputError("give one of photo, blast and camera")
    questions = here.questions()
    with here.store() as store:
        if camera is not None:
            time_s = Calendar.of(store).parse(at) if at else time.time()
            report = shift_report(store, camera, time_s, questions)
        elif blast is not None:
            report = blast_report(store, here.library, blast, questions)
        else:
            report = photo_report(here.library, photo or 0, questions)
    headers = {"Content-Disposition": f'attachment; filename="{file_name(report, kind)}"'}
    return Response(rendered(report, kind), media_type=MEDIA[kind], headers=headers)


class Limits(Strict):
    fines_mm: float
    oversize_mm: float


def _kept(here: Context, **changes: object) -> Response:
    questions = replace(here.questions(), **changes)  # type: ignore[arg-type]
    with here.store() as store:
        keep_questions(store, questions)
    return get_limits(here)


@router.get("/limits")
def get_limits(here: Here) -> Response:
    """The sizes of fines and oversize, and the specification's envelope."""
    own = here.questions()
    envelope = [asdict(limit) for limit in own.envelope]
    return answer({"fines_mm": own.fines_mm, "oversize_mm": own.oversize_mm, "envelope": envelope})


@router.put("/limits")
def set_limits(here: Here, limits: Limits) -> Response:
    return _kept(here, **limits.model_dump())


@router.put("/specification", openapi_extra=BINARY)
def set_specification(here: Here, upload: Upload) -> Response:
    """A table of `size_mm`, `min_pct` and `max_pct`."""
    return _kept(here, envelope=read_envelope(upload))


@router.delete("/specification")
def drop_specification(here: Here) -> Response:
    return _kept(here, envelope=())
