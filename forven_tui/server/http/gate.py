"""The checks that every request passes before any of its body is read."""

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forven_tui.core.permissions import Actor
from forven_tui.core.values import as_float
from forven_tui.server.http.access import Access

MEGABYTE = 1_000_000
OPEN_PATHS = ("/health", "/api/health", "/api/health/status", "/api/health/alerts")
_UPLOAD_PATHS = ("/api/backtests", "/api/trades")
#: All that the bot key opens.
_BOT_ROUTES = (
    "POST /api/trades",
    "POST /api/risk/equity",
    "PUT /api/risk/regime",
    "GET /api/risk",
    "GET /api/risk/check",
)


class Gate:
    """ASGI middleware. It leaves the caller's `Actor` in the request's state."""

    def __init__(self, app: ASGIApp, access: Access, max_upload_mb: int) -> None:
        self._app = app
        self._access = access
        self._max_upload_mb = max_upload_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            megabytes = self._max_upload_mb if scope["path"] in _UPLOAD_PATHS else 1
            answer = self._refusal(scope, headers, megabytes) or answer
            receive = _limited(receive, megabytes)
        await answer(scope, receive, send)

    def _refusal(self, scope: Scope, headers: Headers, megabytes: int) -> ASGIApp | None:
        if not self._access.knows_host(headers):
            return PlainTextResponse("Invalid host header", 400)
        try:
            self._access.check_origin(scope["method"], headers)
            if scope["path"] not in OPEN_PATHS:
                actor = self._access.actor(headers)
                if actor is Actor.BOT and f"{scope['method']} {scope['path']}" not in _BOT_ROUTES:
                    raise HTTPException(403, f"The bot key opens only: {', '.join(_BOT_ROUTES)}.")
                scope["state"] = {**scope.get("state", {}), "actor": actor}
            _check_size(as_float(headers.get("content-length")) or 0, megabytes)
        except HTTPException as refused:
            return JSONResponse({"detail": refused.detail}, refused.status_code, refused.headers)
        return None


def _limited(receive: Receive, megabytes: int) -> Receive:
    """A chunked body states no length, so it is counted as it arrives."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size, megabytes)
        return message

    return counting


def _check_size(size: float, megabytes: int) -> None:
    if size > megabytes * MEGABYTE:
        raise HTTPException(413, f"The body is over this route's limit of {megabytes} MB. Nothing was stored.")
