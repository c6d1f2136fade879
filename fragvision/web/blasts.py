"""The routes for blasts. A name goes in the query, so that it may hold any character."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Response

from fragvision.blast.columns import LOGGED
from fragvision.blast.design import predicted_curves, predicted_sizes
from fragvision.blast.feedback import History, open_log
from fragvision.blast.forecast import Forecaster
from fragvision.blast.log import find_blast, import_blasts, is_empty
from fragvision.blast.metrics import measured_curve
from fragvision.blast.optimise import CRITERIA, SHOWN, STEPS, Brief, optimise
from fragvision.blast.ranking import given_weights
from fragvision.errors import InputError
from fragvision.report.summary import curve_sketch
from fragvision.settings import DESIGN_WEIGHTS, PERCENTILES, DateOrder
from fragvision.sizing.comparison import difference
from fragvision.tabular.sheets import Options, Values, read_sheet
from fragvision.tabular.tasks import rows_of
from fragvision.web.context import BINARY, Context, Here, Upload, answer, records
from fragvision.web.photos import Strict

router = APIRouter(tags=["Blasts"])


def _log(here: Context) -> Values:
    questions = here.questions()
    with here.store() as store:
        log = open_log(store, questions.fines_mm, questions.oversize_mm)
    return log | predicted_sizes(log, questions.fines_mm, questions.oversize_mm)


@router.get("/blasts")
def list_blasts(here: Here) -> Response:
    """The log with each blast's measured and predicted sizes, the latest first."""
    with here.store() as store:
        if is_empty(store):
            return answer([])
    log = _log(here)
    return answer(records(rows_of(log, History(log).order[::-1])))


@router.post("/blasts", openapi_extra=BINARY)
def import_table(
    here: Here,
    upload: Upload,
    update: bool = False,
    skip_bad: bool = False,
    sheet: str | None = None,
    dates: DateOrder | None = None,
) -> Response:
    """Import a CSV file or workbook, as `fragvision blast import` does."""
    own = read_sheet(upload, LOGGED, Options(sheet=sheet, skip_bad=skip_bad, dates=dates))
    with here.store() as store:
        counts = import_blasts(store, own, update=update)
    return answer({"blasts": counts, "columns": own.read_as, "notes": own.notes})


@router.get("/blasts/curves")
def get_curves(here: Here, name: Annotated[list[str], Query(max_length=12)]) -> Response:
    """Each blast's measured and predicted curves, and how each differs from the first."""
    log, questions, found, first = _log(here), here.questions(), [], None
    found_at = ""  # only samples of one stage are tested against each other
    for own in (rows_of(log, [find_blast(log, blast)]) for blast in name):
        with here.store() as store:
            curve, stage = measured_curve(store, own["blast"][0]) or (None, "")
        entry = {"blast": own["blast"][0], "sizes": curve and curve_sketch(curve, questions)}
        entry["predicted"] = [
            {"name": model, "size_mm": sizes.tolist(), "passing_pct": passing.tolist()}
            for model, sizes, passing in predicted_curves(own)
        ]
        if curve and first and stage == found_at:
            entry["change"] = {
                f"p{p}": asdict(
                    difference(
                        first.percentile(p), first.spread(p), curve.percentile(p), curve.spread(p)
                    )
                )
                for p in PERCENTILES
            }
        first, found_at = (first, found_at) if first else (curve, stage)
        found.append(entry)
    return answer(found)


@router.get("/blasts/forecast")
def get_forecast(
    here: Here, name: str, limit_m: float | None = None, fired: bool = False
) -> Response:
    """Backbreak with its 90% interval, from the blasts fired earlier."""
    log = _log(here)
    forecaster = Forecaster.of(log, find_blast(log, name), fired=fired)
    return answer(records(forecaster.report(limit_m, here.questions().oversize_mm))[0])


class Request(Strict):
    name: str
    p80_mm: float
    oversize_pct: float = Brief.oversize_pct
    bounds: dict[str, tuple[float, float]] = {}  # noqa: RUF012
    delay_charge_kg: float | None = None
    per_metre: float = Brief.per_metre
    per_kg: float = Brief.per_kg
    per_hole: float = Brief.per_hole
    weights: str = DESIGN_WEIGHTS


@router.post("/blasts/designs")
def find_designs(here: Here, request: Request) -> Response:
    """The trade-off `front` around one blast, from the best, as `fragvision blast optimize`."""
    if unknown := request.bounds.keys() - STEPS.keys():
        raise InputError(f"bounds has {unknown.pop()!r}; it takes {', '.join(STEPS)}")
    weights = given_weights(request.weights, list(CRITERIA))
    given = request.model_dump(exclude={"name", "weights"})
    brief, log = (
        Brief(**given, weights=weights, oversize_mm=here.questions().oversize_mm),
        _log(here),
    )
    found = optimise(log, find_blast(log, request.name), brief)
    front, (current,) = (
        records({name: own[name] for name in SHOWN}) for own in (found.front, found.current)
    )
    return answer({"front": front, "current": current, "basis": found.basis, "notes": found.notes})
