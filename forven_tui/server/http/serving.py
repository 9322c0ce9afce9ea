"""Running the application under uvicorn."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import cast

import uvicorn

from forven_tui.core.errors import UnavailableError
from forven_tui.lab.lab import Lab
from forven_tui.lab.settings import ServerSettings
from forven_tui.server.http.access import Access
from forven_tui.server.http.app import build_app
from forven_tui.server.http.own_user import OwnUserOnly, protocol_with_state, require_known_owners
from forven_tui.server.running import kept_current

_SECONDS_TO_FINISH = 10


def serve_http(lab: Lab, settings: ServerSettings, announce: Callable[[str, str], None]) -> None:
    """Serve until interrupted. `announce` gets the address and the rule for keys, once connections are taken."""
    if lab.attached:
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
