"""What the routes share."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import JSONResponse

from fragvision.report.preferences import site_questions
from fragvision.report.summary import Questions, without_nan
from fragvision.store.database import Store, open_store
from fragvision.tabular.grids import WORKBOOKS
from fragvision.tabular.sheets import Values
from fragvision.workbench.library import UPLOADING, Library

BINARY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


@dataclass(frozen=True)
class Context:
    library: Library
    site: Path | None
    token: str | None

    def store(self) -> AbstractContextManager[Store]:
        return open_store(self.library.path)

    def questions(self) -> Questions:
        with self.store() as store:
            return site_questions(store)


def _context(request: Request) -> Context:
    return request.app.state.context  # type: ignore[no-any-return]


Here = Annotated[Context, Depends(_context)]


async def _upload(request: Request, here: Here, name: str) -> AsyncIterator[Path]:
    """The request's body as a file. Its own name only tells a workbook from text."""
    suffix = next((own for own in WORKBOOKS if name.lower().endswith(own)), "")
    with tempfile.TemporaryDirectory(prefix=UPLOADING, dir=here.library.folder) as folder:
        with (path := Path(folder, f"upload{suffix}")).open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        request.state.upload = str(path), name
        yield path


Upload = Annotated[Path, Depends(_upload)]


def answer(value: Any) -> JSONResponse:
    """FastAPI's own encoder is slow on long lists, and JSON has no NaN."""
    return JSONResponse(without_nan(value))


def records(values: Values) -> list[dict[str, Any]]:
    lists = [own.tolist() for own in values.values()]
    return [dict(zip(values, row, strict=True)) for row in zip(*lists, strict=True)]
