"""The MCP server, through which coding agents look up errors."""
