"""`forven-tui mcp`."""

import sys

import click

from forven_tui.cli import output
from forven_tui.cli.extras import needing_extra
from forven_tui.cli.kit import Invocation, home_option, pass_invocation


@click.command()
@home_option
@pass_invocation
def mcp(invocation: Invocation) -> None:
    """Serve the lab to an agent over MCP, on standard input and output.

    An MCP client starts this command. No tool approves, forces a stage or resets the kill switch.
    """
    with needing_extra("mcp"):
        from forven_tui.server.mcp.serving import serve_mcp

    lab = invocation.lab
    if sys.stdin.isatty():
        output.warn("Waiting for an MCP client, which usually starts this command itself. Ctrl+D stops it.")
    serve_mcp(lab)
