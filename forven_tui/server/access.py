"""Who may call over HTTP: the rules for hosts, origins, keys and sizes, and the middleware that applies them."""

import asyncio
import hmac
import os
import socket
import struct
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from itertools import combinations
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from forven_tui.core.addresses import is_loopback
from forven_tui.core.errors import InvalidInputError, UnavailableError
from forven_tui.core.permissions import Actor
from forven_tui.core.values import as_float
from forven_tui.lab.settings import ServerSettings

_KEY_NAMES = ("FORVEN_API_KEY", "FORVEN_OPERATOR_KEY", "FORVEN_BOT_KEY")
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_EVERY_ADDRESS = ("", "0.0.0.0", "::")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")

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

Address = tuple[str, int]

TCP_TABLES = Path("/proc/net")
#: The tables are not read atomically, so a row can be missed while other connections come and go.
_TABLE_READINGS = 3
_NOT_OUR_USER = (
    "This server has no key, so it admits only the user who started it. Ask that user to set FORVEN_API_KEY."
)


class Access:
    """The rules for one server. The keys are read once, and are in no message."""

    def __init__(self, settings: ServerSettings, environ: Mapping[str, str]) -> None:
        keys = {name: environ.get(name, "").strip().encode(errors="surrogateescape") for name in _KEY_NAMES}
        for one, other in combinations(keys, 2):
            if keys[one] and keys[one] == keys[other]:
                raise InvalidInputError(
                    f"{one} and {other} are the same, so whoever holds one holds both. Give each a value of its own."
                )
        self._api_key, self._operator_key, self._bot_key = keys.values()
        self.is_keyless = not any(keys.values())
        self._key_required = environ.get("FORVEN_AUTH_REQUIRED", "").strip().lower() in ("1", "true", "yes", "on")
        self._address = settings.host
        named = [settings.host, *settings.allowed_hosts, *environ.get("FORVEN_ALLOWED_HOSTS", "").split(",")]
        self._hosts = {*_LOOPBACK_NAMES, *map(_host_name, named)}.difference(_EVERY_ADDRESS)

    @property
    def summary(self) -> str:
        bots = " Bots report with the bot key." if self._bot_key else ""
        if self._operator_key:
            return f"Every route but health needs {'both keys' if self._api_key else 'the operator key'}.{bots}"
        if self._api_key:
            bots = bots or " Without FORVEN_BOT_KEY, no trades, equity or regime can be reported."
            callers = f"Every route but health needs the API key.{bots}"
        else:
            callers = (
                "Only bots are admitted, with the bot key." if bots else "Only your user is admitted, with no key."
            )
        return f"{callers} Without FORVEN_OPERATOR_KEY, nothing can be approved over HTTP."

    def check_address(self) -> None:
        if self.is_keyless and not is_loopback(self._address):
            raise InvalidInputError(
                f"Listening on {self._address or 'every address'} would open the lab to the network without a key. "
                "Set FORVEN_OPERATOR_KEY (or FORVEN_API_KEY for agents only), or stay on 127.0.0.1 and use ssh -L."
            )

    def knows_host(self, headers: Headers) -> bool:
        """A web page can point its own name at loopback, and then sends that name as the host."""
        return _host_name(headers.get("host", "")) in self._hosts

    def check_origin(self, method: str, headers: Headers) -> None:
        reading = method in _READING_METHODS
        source = headers.get("origin", None if reading else headers.get("referer"))
        if source is not None and source.partition("://")[2].partition("/")[0].lower() != headers["host"].lower():
            raise HTTPException(403, f"Cross-origin {'' if reading else 'state-changing '}request rejected")

    def actor(self, headers: Headers) -> Actor:
        """Who is calling, going by the keys alone."""
        if self._key_required and self.is_keyless:
            raise HTTPException(503, "API key not configured")
        missing = [
            name
            for key, header, name in (
                (self._api_key, "x-api-key", "API"),
                (self._operator_key, "x-operator-key", "operator"),
            )
            if key and not hmac.compare_digest(_offered(headers, header), key)
        ]
        if not missing and self._operator_key:
            return Actor.API
        if not missing and (self._api_key or self.is_keyless):
            return Actor.AGENT
        if self._bot_key and hmac.compare_digest(_offered(headers, "x-api-key"), self._bot_key):
            return Actor.BOT
        name = missing[0] if missing else "bot"
        raise HTTPException(401, f"Invalid or missing {name} key", {"WWW-Authenticate": "Bearer"})


def _offered(headers: Headers, name: str) -> bytes:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return headers.get(name, token if scheme.lower() == "bearer" else "").strip(" \t").encode("latin-1")


def _host_name(text: str) -> str:
    """Without its port and brackets; empty if it is malformed."""
    text = text.strip().lower()
    if text.count(":") > 1 and not text.startswith("["):
        return text
    try:
        return "" if "@" in text else urlsplit(f"//{text}").hostname or ""
    except ValueError:
        return ""


class AccessCheck:
    """ASGI middleware that checks a request before its body is read, and leaves the caller's `Actor` in its state."""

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


class OwnUserOnly:
    """ASGI middleware that keeps a keyless server to its own user, by Linux's tables of who owns each connection.

    The server must not let forwarding headers replace the client's address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_admitted = scope["path"] in OPEN_PATHS or await _owner(scope) == os.geteuid()
        await (self._app if is_admitted else JSONResponse({"detail": _NOT_OUR_USER}, 403))(scope, receive, send)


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
    for table in ("tcp", "tcp6") * _TABLE_READINGS:
        with suppress(OSError), (TCP_TABLES / table).open() as rows:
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
