"""The MCP server, on standard input and output."""

from contextlib import suppress

from mcp.server import MCPServer

from forven_tui import __version__
from forven_tui.lab.lab import Lab
from forven_tui.server.mcp.reading import ReadingTools
from forven_tui.server.mcp.tools import StrictServer, add_tools
from forven_tui.server.mcp.writing import WritingTools
from forven_tui.server.running import kept_current

_INSTRUCTIONS = "A quant research lab that learns from backtests. Call forven_get_context before you design a strategy."
_STANDALONE = (
    "Register the strategy with the skills that you used, run its backtests yourself, and submit them. "
    "The lab applies the gates. Only the operator can decide an approval: when one is open, tell the user."
)
_ATTACHED = "This is a Forven home, which can only be read from here."


def build_server(lab: Lab) -> MCPServer:
    instructions = f"{_INSTRUCTIONS} {_ATTACHED if lab.attached else _STANDALONE}"
    server = StrictServer("forven-tui", version=__version__, instructions=instructions, log_level="WARNING")
    add_tools(server, ReadingTools(lab), read_only=True)
    if not lab.attached:
        add_tools(server, WritingTools(lab), read_only=False)
    return server


def serve_mcp(lab: Lab) -> None:
    """Serve until the client closes standard input."""
    with suppress(KeyboardInterrupt), kept_current(lab):
        build_server(lab).run()
