"""Who may call: hosts, origins and keys."""

import hmac
from collections.abc import Mapping
from itertools import combinations
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers

from forven_tui.core.addresses import is_loopback
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.lab.settings import ServerSettings

_KEY_NAMES = ("FORVEN_API_KEY", "FORVEN_OPERATOR_KEY", "FORVEN_BOT_KEY")
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_EVERY_ADDRESS = ("", "0.0.0.0", "::")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")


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
