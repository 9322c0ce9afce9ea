"""`forven-tui serve`."""

import sys

import click
from msgspec.structs import replace

from forven_tui.cli.extras import needing_extra
from forven_tui.cli.kit import Invocation, lab_command


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8003. 0 picks a free one.")
@click.option("--host", metavar="ADDRESS", help="Default: 127.0.0.1. Any but loopback needs a key.")
@lab_command
def serve(invocation: Invocation, port: int | None, host: str | None) -> None:
    """Serve a standalone lab over HTTP, with Forven's routes and more.

    While it runs, the lab learns from what is posted and the brain moves strategies. Without a key, it admits only
    your user. FORVEN_API_KEY admits agents and FORVEN_BOT_KEY trading bots. Deciding an approval needs
    FORVEN_OPERATOR_KEY.
    """
    with needing_extra("server"):
        from forven_tui.server.http.serving import serve_http

    def announce(url: str, rule: str) -> None:
        invocation.show({"url": url, "home": lab.home}, f"Serving {lab.home} at {url}. Ctrl+C stops it.\n{rule}")
        sys.stdout.flush()

    lab = invocation.lab
    settings = lab.settings.server
    serve_http(
        lab, replace(settings, host=host or settings.host, port=settings.port if port is None else port), announce
    )
