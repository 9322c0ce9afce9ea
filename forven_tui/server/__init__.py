"""The servers for agents and bots: HTTP (`app`) and MCP (`mcp`)."""
