"""Schemas with `$ref` and `allOf` taken out, as the parts that a value must all satisfy."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from apivow.contract.extensions import KNOWN_VALUES
from apivow.contract.nodes import Node, Position, Schema, referenced_name, to_node
from apivow.contract.schemas import (
    APPLICATORS,
    ASSERTIONS,
    CHOICES,
    JSON_TYPES,
    Schemas,
    declared_types,
    json_type,
)

Conjunction: TypeAlias = tuple["Part", ...]

UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
ANNOTATING = "annotations"
"""The role of a part that accepts every value, and is there for what else its node says."""
OWN_APPLICATORS = APPLICATORS - {"allOf", "contentSchema", *CHOICES, *UNEVALUATED}
_OWN = ASSERTIONS | OWN_APPLICATORS | {"default", KNOWN_VALUES}
_NOWHERE = Position("")


@dataclass(eq=False)
class Part:
    node: Node
    role: str
    """The one keyword of `node` that it stands for, or `own` for all that have no part."""
    label: str
    """How a reader would name it, such as `Order.lines[].quantity`."""
    space: Space
    _children: dict[Hashable, Conjunction] = field(default_factory=dict)

    def get(self, keyword: str, default: Any = None) -> Any:
        return self.node.get(keyword, default) if self.role == "own" else default

    def child(self, keyword: str, key: str | int | None = None) -> Conjunction:
        if (keyword, key) not in self._children:
            holder: Any = self.node if key is None else self.node[keyword]
            schema = holder[keyword if key is None else key]
            at = holder.at(key) if isinstance(key, str) else self.node.at(keyword)
            label = self.label + _suffix(keyword, key)
            self._children[keyword, key] = self.space.conjunction(schema, label, at)
        return self._children[keyword, key]

    @cached_property
    def branches(self) -> tuple[Conjunction, ...]:
        count = len(self.node[self.role]) if self.role in CHOICES else 0
        return tuple(self.child(self.role, index) for index in range(count))

    @cached_property
    def listed(self) -> dict[Hashable, Any] | None:
        """The values of `const` or `enum`, by their `identity`."""
        if self.role != "own" or not self.node.keys() & {"const", "enum"}:
            return None
        const = [self.node["const"]] if "const" in self.node else []
        values = {identity(value): value for value in self.node.get("enum", const)}
        return {key: v for key, v in values.items() if not const or key == identity(const[0])}

    @cached_property
    def kinds(self) -> frozenset[str]:
        """The JSON types that it may accept. `number` stands for those that are not integers."""
        if self.role in CHOICES:
            return frozenset().union(*map(kinds_of, self.branches))
        kinds = declared_types(self.node) if self.role == "own" else JSON_TYPES
        return kinds if self.listed is None else kinds & set(map(json_type, self.listed.values()))


class Space:
    """The conjunctions of one side's schemas. The same schema always gives the same parts."""

    def __init__(self, schemas: Schemas) -> None:
        self.schemas = schemas
        self._conjunctions: dict[int, tuple[Node, Conjunction]] = {}

    def conjunction(self, schema: Schema, label: str, at: Position = _NOWHERE) -> Conjunction:
        if not isinstance(schema, Node):
            return () if schema else (Part(Node({"enum": []}, at), "own", label, self),)
        if id(schema) not in self._conjunctions:
            self._conjunctions[id(schema)] = (
                schema,
                tuple(dict.fromkeys(self._parts(schema, label))),
            )
        return self._conjunctions[id(schema)][1]

    def _parts(self, node: Node, label: str) -> Iterator[Part]:
        if "$ref" in node:
            name = referenced_name(node["$ref"])
            yield from self.conjunction(self.schemas.target(node), name, node.position)
        for member in node.get("allOf", ()):
            yield from self.conjunction(member, label, node.position)
        if not _OWN.isdisjoint(node):
            yield Part(node, "own", label, self)
        for role in (*CHOICES, *UNEVALUATED):
            if role in node:
                yield Part(node, role, label, self)


def synthetic(schema: Any) -> Conjunction:
    """The conjunction of a schema that neither side wrote. It has no label."""
    return Space(Schemas({})).conjunction(to_node(schema, _NOWHERE), "")


_FAMILIES = (["string"], ["integer", "number"], ["boolean"], ["object"], ["array"], ["null"])
ONLY = {kind: part for kinds in _FAMILIES for part in synthetic({"type": kinds}) for kind in kinds}
"""For each JSON type, a part that accepts its family. Witnesses are sought in this order."""


def joined(*conjunctions: Conjunction) -> Conjunction:
    return tuple(dict.fromkeys(part for conjunction in conjunctions for part in conjunction))


def split_union(conjunction: Conjunction) -> list[Conjunction]:
    """With its first union replaced by each of its branches in turn. Empty if it has no union."""
    union = next((part for part in conjunction if part.role in CHOICES), None)
    rest = tuple(part for part in conjunction if part is not union)
    return [joined(rest, branch) for branch in union.branches] if union else []


def kinds_of(conjunction: Conjunction) -> frozenset[str]:
    return JSON_TYPES.intersection(*(part.kinds for part in conjunction))


def listed_by(conjunction: Conjunction) -> dict[Hashable, Any] | None:
    lists = [part.listed for part in conjunction if part.listed is not None]
    if not lists:
        return None
    return {key: v for key, v in lists[0].items() if all(key in other for other in lists)}


def identity(value: Any) -> Hashable:
    """Equal for equal JSON values: `1` is `1.0`, and is not `true`."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(identity, value))
    return (bool, value) if isinstance(value, bool) else value


def _suffix(keyword: str, key: str | int | None) -> str:
    match keyword:
        case "properties":
            return f".{key}"
        case "additionalProperties" | "patternProperties" | "unevaluatedProperties":
            return ".*"
        case "prefixItems":
            return f"[{key}]"
        case "items" | "unevaluatedItems" | "contains":
            return "[]"
        case "contentSchema":
            return " content"
    return ""
