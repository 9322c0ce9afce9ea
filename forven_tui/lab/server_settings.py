"""The `[server]` section: where `serve` listens and how much it accepts."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import Count, Section


class ServerSettings(Section, frozen=True):
    """The HTTP API."""

    #: The address to listen on. Anything but loopback needs a key.
    host: str = "127.0.0.1"
    #: The port to listen on.
    port: Annotated[int, Meta(ge=0, le=65535)] = 8003
    #: Host names that clients may use besides loopback. `FORVEN_ALLOWED_HOSTS` adds to them.
    allowed_hosts: tuple[str, ...] = ()
    #: The largest posted backtest or trade file, in megabytes. Every other body may have 1.
    max_upload_mb: Count = 64
