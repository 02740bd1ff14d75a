"""Where an OAuth token is good: at the MCP endpoint, in the rest of the API, or both."""

from typing import Literal, TypeAlias

Audience: TypeAlias = Literal["api", "mcp"]

EVERYWHERE: frozenset[Audience] = frozenset(["api", "mcp"])
