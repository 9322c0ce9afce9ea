"""The MCP server: what an agent may read and hand in. No tool decides anything."""
