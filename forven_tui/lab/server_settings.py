"""The `[server]` section: where `serve` listens and how much it accepts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ServerSettings:
    """The HTTP API."""

    #: The address to listen on. Anything but loopback needs a key.
    host: str = "127.0.0.1"
    #: The port to listen on.
    port: int = 8003
    #: Host names that clients may use besides loopback. `FORVEN_ALLOWED_HOSTS` adds to them.
    allowed_hosts: tuple[str, ...] = ()
    #: The largest posted backtest or trade file, in megabytes. Every other body may have 1.
    max_upload_mb: int = 64

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise ValueError("port must be from 0 to 65535")
        if self.max_upload_mb < 1:
            raise ValueError("max_upload_mb must be 1 or more")
