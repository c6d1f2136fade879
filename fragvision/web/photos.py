"""The routes for photos."""

import base64
import tempfile
from dataclasses import asdict
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from fragvision.measure.polygons import trace
from fragvision.report.summary import curve_sketch
from fragvision.segment.grid import IGNORED
from fragvision.settings import Scene, Stage
from fragvision.survey.scaling import Scaling
from fragvision.web.context import BINARY, Context, Here, Upload, answer
from fragvision.workbench.editor import Tool
from fragvision.workbench.library import settings_of
from fragvision.workbench.opened import Opened, Settings
from fragvision.workbench.training_data import write_training_data

router = APIRouter(tags=["Photos"])
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
Points = list[tuple[Coordinate, Coordinate]]
Number = Annotated[int, Field(lt=2**63)]
COVER_BGRA = np.array([[0, 0, 0, 0], [255, 0, 255, 80], [20, 14, 10, 165]], np.uint8)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Changes(Strict):
    """Those that are given replace the photo's own. An empty `scale` takes its scale away."""

    blast: Name | None = None
    scene: Scene | None = None
    stage: Stage | None = None
    fines: bool | None = None
    keep_flagged: bool | None = None
    scale: Scaling | None = None


class Stroke(Strict):
    tool: Tool
    points: Annotated[Points, Field(min_length=1, max_length=20_000)]


def _outlines(opened: Opened, changed: np.ndarray | None) -> dict[int, list[list[float]]]:
    editor, corner = opened.editor, np.zeros(2)
    labels, numbers = editor.labels, editor.fragments.label
    if changed is not None:
        if not len(numbers := np.intersect1d(numbers, changed)):
            return {}
        rows, columns = editor.box_around(np.empty((0, 2)), numbers)
        labels, corner = labels[rows, columns], np.array([columns.start, rows.start])
    traced = zip(numbers.tolist(), trace(labels, numbers.tolist(), 1.0), strict=True)
    return {n: [(ring + corner).ravel().tolist() for ring in rings] for n, rings in traced}


def _cover(opened: Opened) -> str:
    cover = opened.editor.cover
    kinds = np.where(cover.seen == IGNORED, 2, cover.fines * opened.method.fines)
    png = cv2.imencode(".png", COVER_BGRA.take(kinds, axis=0))[1]
    return f"data:image/png;base64,{base64.b64encode(png.data).decode()}"


def _state(here: Context, number: int, changed: np.ndarray | None = None, **more: Any) -> Response:
    questions = here.questions()
    with here.library.opened(number) as (opened, _):
        result, (height, width) = opened.result(), opened.editor.labels.shape
        state = {
            "id": number,
            "name": opened.name,
            "width": width,
            "height": height,
            "model": result.provenance.model,
            "settings": asdict(opened.settings),
            "mm_per_px": result.scale.central_mm_per_px(height, width) if opened.scaled else None,
            "balls": [[ball.x_px, ball.y_px, ball.radius_px] for ball in result.scale.balls],
            "flags": result.flags,
            "edits": len(opened.applied),
            "sizes": curve_sketch(result.curve, questions) if opened.scaled else None,
            "labels": result.fragments.label.tolist(),
            "size_mm": result.curve.size_mm.round(2).tolist(),
            "changed": None if changed is None else changed.tolist(),
            "outlines": _outlines(opened, changed),
            "cover": _cover(opened),
        }
    return JSONResponse(state | more)


@router.get("/photos")
def list_photos(here: Here) -> Response:
    """Every photo, the newest first."""
    with here.store() as store:
        rows = store.execute("SELECT * FROM photos ORDER BY id DESC").fetchall()
    keys = "id", "name", "p80_mm"
    return answer(
        [{key: row[key] for key in keys} | {"blast": settings_of(row).blast} for row in rows]
    )


@router.post("/photos", openapi_extra=BINARY)
def add_photo(
    here: Here,
    upload: Upload,
    name: Annotated[Name, Query()],
    blast: Annotated[Name, Query()] = "",
    ball_mm: float | None = None,
    mm_per_px: float | None = None,
) -> Response:
    """Outline a photo and keep it. Gives its `id`, and `notes` such as that no ball was found."""
    settings = Settings(blast=blast, scale=Scaling(ball_mm=ball_mm, mm_per_px=mm_per_px))
    number, notes = here.library.add(upload, name, settings)
    return answer({"id": number, "notes": notes})


@router.get("/photos/{number}")
def get_photo(here: Here, number: Number) -> Response:
    """Its settings, `sizes` and `outlines`, and each of its `labels` with its `size_mm`.

    Without a scale `sizes` is null, and `size_mm` is in pixels. `cover` shows fines and what is
    left out, at a quarter of the photo's size.
    """
    return _state(here, number)


@router.patch("/photos/{number}")
def change_photo(here: Here, number: Number, changes: Changes) -> Response:
    """Set its scale, blast or scene. Its edits stay. Gives the photo."""
    given = {key: value for key, value in changes if value is not None}
    if changes.scene and not changes.stage:
        given["stage"] = Stage.usual(changes.scene)
    here.library.change(number, **given)
    return _state(here, number, np.empty(0, int) if given.keys() <= {"blast", "stage"} else None)


@router.delete("/photos/{number}", status_code=204)
def delete_photo(here: Here, number: Number) -> None:
    """With its edits, and its part in its blast."""
    here.library.delete(number)


@router.post("/photos/{number}/edits")
def edit_photo(here: Here, number: Number, stroke: Stroke) -> Response:
    """Correct the outlines. Gives the photo, with only the outlines of the `changed` labels."""
    return _state(here, number, here.library.edit(number, (stroke.tool, stroke.points)))


@router.delete("/photos/{number}/edits/last")
def undo_edit(here: Here, number: Number) -> Response:
    """Undo. Gives the photo, as an edit does."""
    return _state(here, number, here.library.undo(number))


@router.get("/photos/{number}/{size}.jpg", response_class=FileResponse)
def get_picture(here: Here, number: Number, size: Literal["view", "thumbnail"]) -> Response:
    """The upright photo, at up to 4,096 or 240 px."""
    with here.store() as store:
        here.library.row(store, number)
    return FileResponse(here.library.file(number, "jpg" if size == "view" else "thumbnail.jpg"))


@router.get("/training-data.zip", response_class=StreamingResponse)
def get_training_data(here: Here) -> Response:
    """The corrected photos with their label images, for `fragvision train`."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    write_training_data(here.library, file)
    file.seek(0)
    headers = {"Content-Disposition": 'attachment; filename="training-data.zip"'}
    return StreamingResponse(
        iter(lambda: file.read(1 << 20), b""), headers=headers, media_type="application/zip"
    )
