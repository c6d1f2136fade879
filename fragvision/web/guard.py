"""Who may ask, and how much they may send."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from fragvision.live.site import is_loopback

UPLOAD_MB, OTHER_MB = 200, 2
UPLOADS = "/api/photos", "/api/blasts", "/api/specification"
COOKIE = "fragvision"
POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def matches(offered: str, token: str) -> bool:
    return hmac.compare_digest(offered.encode(), token.encode())


def cookie_for(token: str) -> str:
    """Any token then suits a cookie, and the cookie does not give the token away."""
    return hmac.new(token.encode(), b"cookie", "sha256").hexdigest()


@dataclass
class Guard:
    app: Callable[..., Awaitable[None]]
    token: str | None

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self.token and not is_loopback(name):  # a stranger's name that leads here
            return 400, "this server answers only to localhost"
        api = request.scope["path"].startswith("/api/")
        foreign = api and request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign or (origin is not None and origin.partition("://")[2] != host):
            return 403, "another site may not use this server"
        if self.token and api and request.scope["path"] != "/api/login":
            bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
            if not (
                matches(bearer, self.token)
                or matches(request.cookies.get(COOKIE, ""), cookie_for(self.token))
            ):
                return 401, "the token is needed"
        return None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, received = Request(scope), 0
        limit_mb = UPLOAD_MB if scope["path"] in UPLOADS else OTHER_MB
        too_large = 413, f"larger than the limit of {limit_mb} MB"

        async def counted() -> Any:
            nonlocal received
            received += len((message := await receive()).get("body", b""))
            if received > limit_mb * 10**6:
                raise HTTPException(*too_large)
            return message

        async def sealed(message: Any) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        stated = int(request.headers.get("content-length", 0))
        refusal = self._refusal(request) or (too_large if stated > limit_mb * 10**6 else None)
        app = JSONResponse({"detail": refusal[1]}, refusal[0]) if refusal else self.app
        return await app(scope, counted, sealed)
