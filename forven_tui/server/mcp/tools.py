"""What the tools share: how they are registered, and how they answer and refuse."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from forven_tui.domain.errors import LabError
from forven_tui.domain.values import jsonable

Reply = dict[str, Any]
Tool = Callable[..., Any]


def add_tools(server: MCPServer, tools: object, *, read_only: bool) -> None:
    """Each method named `forven_...` is a tool, and its docstring is what the agent reads."""
    hints = ToolAnnotations(read_only_hint=read_only, open_world_hint=False)
    for name in vars(type(tools)):
        if name.startswith("forven_"):
            tool = getattr(tools, name)
            server.add_tool(_answering(tool), description=getdoc(tool), annotations=hints)


def _answering(tool: Tool) -> Tool:
    @wraps(tool)
    def answer(**arguments: Any) -> Any:
        try:
            return jsonable(tool(**arguments))
        except LabError as error:
            # The SDK keeps the message of any other exception from the client.
            raise ToolError(str(error)) from error

    return answer
