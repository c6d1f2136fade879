"""The application."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from fragvision import __version__
from fragvision.errors import InputError, NotFoundError
from fragvision.web import blasts, cameras, photos, reports
from fragvision.web.context import Context
from fragvision.web.guard import COOKIE, UPLOAD_MB, Guard, cookie_for, matches

DESCRIPTION = f"""
A file is sent as the body of its request, with its name in `name`, and may be up to {UPLOAD_MB} MB.
Points are `[x, y]` in pixels of the upright photo. What is unknown is `null`. An error is
`{{"detail": "the cause"}}`. A server with a token wants `Authorization: Bearer TOKEN`.
"""


def create_app(context: Context) -> FastAPI:
    # The ready-made pages for an API load their scripts from the internet.
    options: dict[str, Any] = {"docs_url": None, "redoc_url": None}
    options["telemetry"] = dict.fromkeys(("auto_configure", "tracing", "metrics", "logs"), False)
    app = FastAPI(title="fragvision", description=DESCRIPTION, version=__version__, **options)
    app.state.context = context
    app.add_middleware(Guard, token=context.token)
    for module in (photos, blasts, cameras, reports):
        app.include_router(module.router, prefix="/api")

    @app.exception_handler(InputError)
    def refused(request: Request, error: InputError) -> Response:
        cause = str(error).replace(*getattr(request.state, "upload", ("", "")))
        return JSONResponse({"detail": cause}, 404 if isinstance(error, NotFoundError) else 422)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        causes = (
            f"{'.'.join(map(str, own['loc'][1:]))}: {own['msg']}" for own in error.errors()[:3]
        )
        return JSONResponse({"detail": "; ".join(causes)}, 422)

    @app.exception_handler(OSError)
    def failed(request: Request, error: OSError) -> Response:
        return JSONResponse({"detail": f"the server's disk: {error.strerror}"}, 507)

    @app.post("/api/login", status_code=204, tags=["Access"])
    def login(
        token: Annotated[str, Body(embed=True)], request: Request, response: Response
    ) -> None:
        """Trade the token for a cookie, as the page does."""
        if not context.token or not matches(token, context.token):
            raise HTTPException(401, "that is not the token")
        secure = request.url.scheme == "https"
        lasting = {"max_age": 30 * 86_400, "httponly": True, "samesite": "strict", "secure": secure}
        response.set_cookie(COOKIE, cookie_for(context.token), **lasting)  # type: ignore[arg-type]

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
