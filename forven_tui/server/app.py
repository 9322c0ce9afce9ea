"""The FastAPI application, with Forven's routes and ours, and running it under uvicorn."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import uvicorn
from fastapi import Depends, FastAPI

from forven_tui import __version__
from forven_tui.core.errors import UnavailableError
from forven_tui.core.permissions import Action
from forven_tui.lab.lab import Lab
from forven_tui.lab.settings import ServerSettings
from forven_tui.server.access import Access, AccessCheck, OwnUserOnly, protocol_with_state, require_known_owners
from forven_tui.server.operations import kept_current
from forven_tui.server.parameters import refuse_unknown_parameters
from forven_tui.server.replies import Json, explain_errors
from forven_tui.server.routes import approvals, brain, evidence, health, pipeline, risk, skills

_DESCRIPTION = """A quant research lab's skills, memory, pipeline and approvals.

A refusal is `{"detail": ...}`: 400 not acceptable, 401 a key is missing, 403 not for this caller, 404 not found,
409 the record's state forbids it, 413 too large, 422 malformed, 429 the daily cost cap,
503 the database is busy or cannot be written."""
_KEYS = {"api_key": "X-API-Key", "operator_key": "X-Operator-Key"}
_ROUTERS = (
    health.router,
    skills.router,
    brain.memory_router,
    brain.lessons_router,
    brain.router,
    approvals.router,
    evidence.router,
    pipeline.strategies_router,
    pipeline.tasks_router,
    risk.router,
)

_SECONDS_TO_FINISH = 10


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Keys are checked by the middleware, which FastAPI cannot see."""
        described = super().openapi()
        schemes = {name: {"type": "apiKey", "in": "header", "name": header} for name, header in _KEYS.items()}
        described["components"]["securitySchemes"] = schemes
        described["security"] = [{}, *({name: []} for name in _KEYS), {name: [] for name in _KEYS}]
        return described


def build_app(lab: Lab, access: Access) -> FastAPI:
    app = _Api(
        title="forven-tui",
        version=__version__,
        description=_DESCRIPTION,
        default_response_class=Json,
        dependencies=[Depends(refuse_unknown_parameters)],
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
    )
    app.state.lab, app.state.access = lab, access
    app.add_middleware(AccessCheck, access=access, max_upload_mb=lab.settings.server.max_upload_mb)
    explain_errors(app)
    for router in _ROUTERS:
        app.include_router(router)
    return app


def serve_http(lab: Lab, settings: ServerSettings, announce: Callable[[str, str], None]) -> None:
    """Serve until interrupted. `announce` gets the address and the rule for keys, once connections are taken."""
    if not lab.permissions.allows(Action.CHANGE):
        raise UnavailableError("This is a Forven home, which Forven's own API serves. For agents, use forven-tui mcp.")
    access = Access(settings, lab.environ)
    access.check_address()
    server = build_server(lab, access)
    with suppress(KeyboardInterrupt), _listen(settings) as listener, kept_current(lab):
        if access.is_keyless:
            require_known_owners(listener)
        # uvicorn raises the signal again once it has drained, which would otherwise skip closing the lab.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        host, port = listener.getsockname()[:2]
        announce(f"http://{f'[{host}]' if ':' in host else host}:{port}", access.summary)
        server.run([listener])


def build_server(lab: Lab, access: Access) -> uvicorn.Server:
    app = build_app(lab, access)
    # The access log is off, since a caller may put anything, a key included, in an address.
    config = uvicorn.Config(
        OwnUserOnly(app) if access.is_keyless else app,
        http=cast("type[asyncio.Protocol]", protocol_with_state),
        # Or any caller on loopback could name another's address as its own.
        proxy_headers=False,
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    # asyncio turns Nagle's algorithm off only where the protocol is named; left on, it adds 40 ms to a reply.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((settings.host, settings.port))
        listener.listen()
    except (OSError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", None) or error
        raise UnavailableError(
            f"Cannot listen on {settings.host} port {settings.port}: {cause}. Choose another with --host or --port."
        ) from error
    return listener
