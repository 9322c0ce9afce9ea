"""Keeping a keyless server to the user who started it. Linux lists the owner of each end of a loopback connection."""

import asyncio
import os
import socket
import struct
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from forven_tui.core.errors import UnavailableError
from forven_tui.server.http.gate import OPEN_PATHS

Address = tuple[str, int]

TABLES = Path("/proc/net")
#: The tables are not read atomically, so a row can be missed while other connections come and go.
_READINGS = 3
_REFUSAL = "This server has no key, so it admits only the user who started it. Ask that user to set FORVEN_API_KEY."


class OwnUserOnly:
    """ASGI middleware. The server must not let forwarding headers replace the client's address."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_admitted = scope["path"] in OPEN_PATHS or await _owner(scope) == os.geteuid()
        await (self._app if is_admitted else JSONResponse({"detail": _REFUSAL}, 403))(scope, receive, send)


def protocol_with_state(app_state: dict[str, Any], **arguments: Any) -> asyncio.Protocol:
    """uvicorn's protocol, with a `connection` dict that the requests of one connection share."""
    protocol: Any = AutoHTTPProtocol
    made: asyncio.Protocol = protocol(app_state=app_state | {"connection": {}}, **arguments)
    return made


def require_known_owners(listener: socket.socket) -> None:
    """Look up a connection of our own, since some systems lack the tables or leave them empty."""
    with suppress(OSError), socket.create_connection(listener.getsockname()[:2], timeout=5) as probe:
        if owner_of(probe.getsockname()[:2], probe.getpeername()[:2]) == os.geteuid():
            return
    raise UnavailableError(
        "This system does not tell which user makes a connection, so the server needs a key. Set FORVEN_OPERATOR_KEY "
        "for your own scripts, FORVEN_API_KEY for agents, or FORVEN_BOT_KEY for trading bots."
    )


def owner_of(client: Address, server: Address) -> int | None:
    """The user id behind the client's end. None if that end is closed or cannot be found."""
    wanted = [_spellings(client), _spellings(server)]
    for table in ("tcp", "tcp6") * _READINGS:
        with suppress(OSError), (TABLES / table).open() as rows:
            for row in rows:
                _, local, remote, *rest = row.split()
                # A closed socket lingers with no inode, and may then show user 0.
                if local in wanted[0] and remote in wanted[1] and rest[6] != "0":
                    return int(rest[4])
    return None


async def _owner(scope: Scope) -> int | None:
    """A look-up takes milliseconds. It is kept by connection, not by port, which another user may have next."""
    connection: dict[str, int | None] = scope.get("state", {}).get("connection", {})
    if connection.get("owner") is None and scope.get("client"):
        connection["owner"] = await asyncio.to_thread(owner_of, scope["client"], scope["server"])
    return connection.get("owner")


def _spellings(address: Address) -> set[str]:
    """As the tables write it, in words of the machine's byte order. An IPv6 socket can hold an IPv4 address."""
    host = ip_address(address[0])
    plain = getattr(host, "ipv4_mapped", None) or host
    forms = [plain, ip_address(f"::ffff:{plain}")] if plain.version == 4 else [plain]
    words = ("".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", each.packed)) for each in forms)
    return {f"{each}:{address[1]:04X}" for each in words}
