"""The paths that an OAuth client may name as its `resource`, and the audiences of each."""

import json

from generated.app import SERVICE
from handlers.core.access.audiences import EVERYWHERE, Audience

MCP_PATHS: list[str] = json.loads(SERVICE.mcp.read_bytes())["paths"] if SERVICE.mcp else []

_REST_MAJORS = (major for major in SERVICE.majors if major.name.lstrip("v").isdigit())
RESOURCES: dict[str, frozenset[Audience]] = {
    "": EVERYWHERE,
    **{prefix: frozenset(["api"]) for major in _REST_MAJORS for prefix in major.prefixes},
    **{path: frozenset(["mcp"]) for path in MCP_PATHS},
}


def audience_at(path: str) -> Audience:
    return "mcp" if path in MCP_PATHS else "api"
