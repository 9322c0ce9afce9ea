"""Parses the host of a URL, tells a loopback one, and masks a key that a server echoes."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

#: A shorter key, such as the stand-in that a local server takes, also occurs inside ordinary words.
_UNMISTAKABLE_KEY_LENGTH = 12


def host_of(url: str) -> str | None:
    """The host of an http or https address. None if the address, or its port, is malformed."""
    try:
        parts = urlsplit(url)
        return parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        return None


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return (host or "").lower() == "localhost"


def without_key(text: str, key: str) -> str:
    """Text from a server, which may echo the key."""
    if len(key) >= _UNMISTAKABLE_KEY_LENGTH:
        return text.replace(key, "[key]")
    return re.sub(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])", "[key]", text) if key else text
