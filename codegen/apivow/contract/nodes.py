"""JSON values that remember where they were written."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote

from apivow.common.pointers import escaped_token, pointer_tokens

T = TypeVar("T")


@dataclass(frozen=True, order=True, slots=True)
class Position:
    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def under(self, start: str) -> Position:
        """With a folder and its slash, or a git ref and its colon, before the file."""
        return Position(posixpath.normpath(start + posixpath.normpath(self.file)), self.line)


class Node(dict[str, Any]):
    """A mapping that knows its own line and the line of each key.

    A key that was written in another file, such as an overlay, has a whole position for its line.
    """

    __slots__ = ("lines", "position")

    def __init__(
        self,
        items: Mapping[str, Any],
        position: Position,
        lines: Mapping[str, int | Position] | None = None,
    ) -> None:
        self.update(items)
        self.position = position
        self.lines = lines or {}

    def at(self, key: str) -> Position:
        line = self.lines.get(key, self.position.line)
        return Position(self.position.file, line) if isinstance(line, int) else line

    def put(self, key: str, value: Any, at: Position) -> None:
        """Sets a key that was written elsewhere."""
        self[key] = value
        self.lines = {**self.lines, key: at}  # Copies share the table.

    def derive(self, items: Mapping[str, Any]) -> Node:
        """Other contents at the same place."""
        return Node(items, self.position, self.lines)

    def without(self, *keys: str) -> Node:
        return self.derive({key: value for key, value in self.items() if key not in keys})

    def child(self, key: str) -> Node:
        """The mapping under `key`, or an empty one."""
        value = self.get(key)
        return value if isinstance(value, Node) else Node({}, self.at(key))


Schema: TypeAlias = Node | bool


def cached_by_id(question: Callable[..., T]) -> Callable[..., T]:
    """Asks once for each node and further arguments. What it reads must no longer change."""
    # Each entry holds its node, so that no id is used again.
    answers: dict[Hashable, tuple[T, object]] = {}

    def ask(node: object, *arguments: Hashable) -> T:
        key = (id(node), arguments) if arguments else id(node)
        if key not in answers:
            answers[key] = question(node, *arguments), node
        return answers[key][0]

    return ask


def copied(value: Any) -> Any:
    if isinstance(value, list):
        return [copied(item) for item in value]
    if isinstance(value, Node):
        value = value.derive(value)
        for key, item in value.items():
            if isinstance(item, (Node, list)):
                value[key] = copied(item)
    return value


def to_node(value: Any, position: Position) -> Any:
    """Plain JSON as nodes at one position. Nodes inside it keep their own."""
    if isinstance(value, dict) and not isinstance(value, Node):
        return Node({key: to_node(item, position) for key, item in value.items()}, position)
    if isinstance(value, list):
        return [to_node(item, position) for item in value]
    return value


def drop_empty(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def resolve(node: Node, document: Node) -> tuple[Node, str | None]:
    """What a reference leads to, and its component name. It is empty if an error was reported."""
    name = None
    while "$ref" in node:
        _, section, name = pointer_tokens(node["$ref"])
        node = document.child("components").child(section).child(name)
    return node, name


def reference(name: str, section: str = "schemas") -> str:
    return f"#/components/{section}/{quote(escaped_token(name))}"


@lru_cache(maxsize=16384)
def referenced_name(ref: str) -> str:
    """The component that a reference names. Once loaded, every reference is to a component."""
    return pointer_tokens(ref)[-1]
