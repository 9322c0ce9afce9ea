"""What the tools share: how they are registered, and how they answer and refuse."""

from collections.abc import Callable
from functools import wraps
from inspect import getdoc
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool as ListedTool
from mcp.types import ToolAnnotations

from forven_tui.core.errors import LabError
from forven_tui.core.values import jsonable

Reply = dict[str, Any]
Tool = Callable[..., Any]


class StrictServer(MCPServer[Any]):
    """The SDK drops an unknown argument, so a misspelt `role` or `cost_usd` would be lost without a word."""

    async def list_tools(self) -> list[ListedTool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = tool.input_schema | {"additionalProperties": False}
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if tool := next((tool for tool in await self.list_tools() if tool.name == name), None):
            known = tool.input_schema["properties"]
            if unknown := [argument for argument in arguments if argument not in known]:
                takes = ", ".join(known) or "none"
                raise ToolError(f"{name} has no argument {unknown[0][:80]!r}, so nothing was done. It takes: {takes}.")
        return await super().call_tool(name, arguments, context)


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
