"""The routes for live cameras, which `fragvision watch` follows in a process of its own."""

import time
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import PositiveInt

from fragvision.errors import InputError, NotFoundError
from fragvision.live.aiming import aim, aim_of
from fragvision.live.window import Window
from fragvision.store.database import setting
from fragvision.store.readings import Choice, camera_names, trend
from fragvision.survey.scaling import Scaling
from fragvision.web.context import Context, Here, answer
from fragvision.web.photos import Number, Points, Strict

router = APIRouter(tags=["Cameras"])


def _known(here: Context, camera: str) -> str:
    with here.store() as store:
        Choice(camera=camera).check(store)
    return camera


@router.get("/cameras")
def list_cameras(here: Here) -> Response:
    """Each camera's state and values. `watched` is false while no service speaks for it."""
    (window := Window(here.library.path)).ask("json")
    with here.store() as store:
        names = setting(store, "cameras") or camera_names(store)  # without any that were removed
    return answer(
        [{"camera": name, "editable": bool(here.site)} | window.status(name) for name in names]
    )


@router.get("/cameras/{camera}/{kind}.jpg", response_class=Response)
def get_frame(here: Here, camera: str, kind: Literal["outlined", "still"]) -> Response:
    """The latest frame. The service makes these only while they are being asked for."""
    (window := Window(here.library.path)).ask(kind)
    if not (path := window.file(_known(here, camera), kind)).exists():
        raise NotFoundError("no frame has come yet")
    age = {"X-Age-Seconds": f"{time.time() - path.stat().st_mtime:.1f}"}
    return Response(path.read_bytes(), media_type="image/jpeg", headers=age)


@router.get("/cameras/{camera}/trend")
def get_trend(
    here: Here, camera: str, hours: Annotated[float, Query(gt=0, le=1e6)] = 1
) -> Response:
    """Up to 400 points, each the mean of its readings, with the range of their P80."""
    start_s, end_s = (now := time.time()) - 3600 * hours, now
    with here.store() as store:
        points = trend(store, _known(here, camera), start_s, end_s)
    return answer({"start_s": start_s, "end_s": end_s, "points": points})


@router.get("/alarms")
def list_alarms(here: Here, count: Annotated[int, Query(ge=1, le=1000)] = 30) -> Response:
    """The latest that were raised."""
    columns = "id, camera, time_s, alarm, detail, snapshot IS NOT NULL AS pictured"
    with here.store() as store:
        rows = store.execute(
            f"SELECT {columns} FROM alarms WHERE active ORDER BY id DESC LIMIT ?", [count]
        )
        return answer(list(map(dict, rows)))


@router.get("/alarms/{number}.jpg", response_class=Response)
def get_snapshot(here: Here, number: Number) -> Response:
    with here.store() as store:
        row = store.execute("SELECT snapshot FROM alarms WHERE id = ?", [number]).fetchone()
    if not row or not row[0]:
        raise NotFoundError("there is no such snapshot")
    return Response(row[0], media_type="image/jpeg")


class Aim(Strict):
    """Drawn on a still of this width and height. An empty region is the whole frame."""

    resolution: tuple[PositiveInt, PositiveInt]
    scale: Scaling | None = None
    region: Points | None = None


def _site(here: Context) -> Path:
    if not here.site:
        raise InputError("start the server with --site FILE to change a camera")
    return here.site


@router.get("/cameras/{camera}/aim")
def get_aim(here: Here, camera: str) -> Response:
    """Its scale and region, as the site file has them."""
    return answer(aim_of(_site(here), camera))


@router.put("/cameras/{camera}/aim", status_code=204)
def set_aim(here: Here, camera: str, given: Aim) -> None:
    """Write them to the site file. A running service takes them up within seconds."""
    aim(_site(here), camera, given.resolution, given.scale, given.region)
