"""`forven-tui serve` and `mcp`, whose packages are optional extras."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click
from msgspec.structs import replace

from forven_tui.cli import output
from forven_tui.cli.invocation import Invocation, home_option, lab_command, pass_invocation
from forven_tui.core.errors import UnavailableError, install_advice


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
    with _needing_extra("server"):
        from forven_tui.server.app import serve_http

    def announce(url: str, rule: str) -> None:
        invocation.show({"url": url, "home": lab.home}, f"Serving {lab.home} at {url}. Ctrl+C stops it.\n{rule}")
        sys.stdout.flush()

    lab = invocation.lab
    settings = lab.settings.server
    serve_http(
        lab, replace(settings, host=host or settings.host, port=settings.port if port is None else port), announce
    )


@click.command()
@home_option
@pass_invocation
def mcp(invocation: Invocation) -> None:
    """Serve the lab to an agent over MCP, on standard input and output.

    An MCP client starts this command. No tool approves, forces a stage or resets the kill switch.
    """
    with _needing_extra("mcp"):
        from forven_tui.server.mcp import serve_mcp

    lab = invocation.lab
    if sys.stdin.isatty():
        output.warn("Waiting for an MCP client, which usually starts this command itself. Ctrl+D stops it.")
    serve_mcp(lab)


@contextmanager
def _needing_extra(extra: str) -> Iterator[None]:
    """Turn a package that is missing, or too old to have what we import, into advice."""
    try:
        yield
    except ImportError as error:
        package = (error.name or "").partition(".")[0]
        if package in ("", "forven_tui"):
            raise
        raise UnavailableError(
            f"This command needs the {extra} extra: {package} is missing or too old. "
            f"To install it, {install_advice(extra)}"
        ) from error
