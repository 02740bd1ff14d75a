"""An MCP server whose tools are skills. Run as a program, it speaks on standard input."""

import os

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError


def lamps(switched):
    server = MCPServer("lamps", log_level="WARNING")

    @server.tool()
    def switch(room: str, context: Context) -> str:
        """Switch on a room's lamp."""
        if room == "cellar":
            raise ToolError("The cellar has no lamp.")
        request = context.request_context.request
        switched.append((room, request and request.headers.get("Authorization")))
        return f"The {room} is lit{os.environ.get('LAMPS_SUFFIX', '.')}"

    return server


if __name__ == "__main__":
    lamps([]).run()
