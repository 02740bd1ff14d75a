"""MCP over Streamable HTTP: `transport` for HTTP, `eras` for each revision's rules, `server` for
the methods, and `tools` for the way to an operation."""

from apivow.runtime.mcp.transport import McpEndpoint

__all__ = ["McpEndpoint"]
