"""The MCP endpoint and its tools."""

from collections.abc import Mapping
from dataclasses import dataclass

from apivow.contract.model.operations import Content, Operation, Parameter
from apivow.contract.nodes import Node, Position, Schema


@dataclass(frozen=True, kw_only=True)
class Tool:
    """An operation as MCP clients call it."""

    name: str
    description: str
    """Empty where the operation's own is used."""
    major: str
    operation: Operation
    parameters: Mapping[str, Parameter]
    """By the name of their argument."""
    body: Content | None
    is_body_spread: bool
    """Whether the body's properties are arguments. If not, it is the argument `body`."""
    omitted: tuple[str, ...]
    arguments: Node
    """The schema of them all."""
    result: Schema | None
    """None unless every success is a JSON object."""
    position: Position


@dataclass(frozen=True, kw_only=True)
class Mcp:
    paths: tuple[str, ...]
    major: str
    instructions: str
    is_lenient: bool
    max_batch: int
    tools: Mapping[str, Tool]
    position: Position
