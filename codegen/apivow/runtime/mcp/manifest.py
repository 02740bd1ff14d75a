"""What a generated `mcp.json` holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class ToolEntry:
    major: str
    operation: str
    definition: dict[str, Any]
    """As `tools/list` gives it."""
    parameters: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The location and name of each argument that is a parameter."""
    body_type: str | None = None
    is_body_spread: bool = False
    """Whether the other arguments are the body's properties. If not, it is the argument `body`."""
    omitted: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Manifest:
    paths: Sequence[str]
    major: str
    server: dict[str, str]
    instructions: str
    is_lenient: bool
    max_batch: int
    scopes: Sequence[str]
    """What a client with no token is told to ask for."""
    tools: Sequence[ToolEntry]
