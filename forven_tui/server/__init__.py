"""The doors for agents: HTTP and MCP."""
