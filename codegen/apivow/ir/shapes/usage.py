"""How a major's schemas are used, where that changes their types."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from apivow.common.graphs import closure
from apivow.contract.nodes import Node, Schema, cached_by_id, referenced_name
from apivow.contract.schemas import Schemas, declared_types, descendants, subschemas
from apivow.contract.views import HIDING_KEYWORD, withheld_items
from apivow.ir.shapes.declarations import further_values, item_schemas
from apivow.ir.shapes.model import ANY, EXACT_ANY, Scalar


class Usage:
    def __init__(self, schemas: Schemas, request_schemas: list[Schema]) -> None:
        self._schemas = schemas
        sent = [*request_schemas, *map(schemas.components.get, schemas.reachable(request_schemas))]
        self._sent = {id(node) for node in descendants(*filter(None, sent))}
        self._is_directional = self.holding(self._hides_a_member)
        self._has_decimals = self.holding(is_decimal)

    def is_sent(self, schema: Node) -> bool:
        """Whether any request can hold it."""
        return id(schema) in self._sent

    def is_directional(self, schemas: Iterable[Schema]) -> bool:
        """Whether `readOnly` or `writeOnly` makes a request's type differ from a response's."""
        return any(map(self._is_directional, schemas))

    def has_decimals(self, schemas: Iterable[Schema]) -> bool:
        """Whether their values may hold a `format: decimal`, at any depth."""
        return any(map(self._has_decimals, schemas))

    def untyped(self, schemas: Iterable[Schema]) -> Scalar:
        return EXACT_ANY if self.has_decimals(schemas) else ANY

    def _hides_a_member(self, schema: Node) -> bool:
        """Only a tuple's type changes when a list loses an item."""
        items = item_schemas(schema) if "prefixItems" in schema else ()
        if withheld_items(self._schemas, schema, items, "request"):
            return True
        children = [*schema.get("properties", {}).values(), *further_values([schema])]
        return any(
            part.get(keyword)
            for part in self._schemas.possible_parts(children)
            for keyword in HIDING_KEYWORD.values()
        )

    def holding(self, test: Callable[[Node], bool]) -> Callable[[Schema], bool]:
        """Says whether a schema holds a node that passes the test, or refers to one that does."""
        holders = cache(lambda: self.holders(test))

        @cached_by_id
        def holds(schema: Schema) -> bool:
            return isinstance(schema, Node) and (
                test(schema)
                or ("$ref" in schema and referenced_name(schema["$ref"]) in holders())
                or any(holds(child) for _, child in subschemas(schema))
            )

        return holds

    def holders(self, test: Callable[[Node], bool]) -> set[str]:
        """The components that hold a node that passes the test, or refer to one that does."""
        users: defaultdict[str, set[str]] = defaultdict(set)
        pending = []
        for name, schema in self._schemas.components.items():
            for node in descendants(schema):
                if "$ref" in node:
                    users[referenced_name(node["$ref"])].add(name)
                if test(node):
                    pending.append(name)
        return set(closure(pending, users.__getitem__))


def is_decimal(schema: Node) -> bool:
    return schema.get("format") == "decimal" and "number" in declared_types(schema)


def is_wide(parts: Sequence[Node]) -> bool:
    """Whether an integer that fits them all is said to reach further than a double is exact."""
    formats = {str(part.get("format")) for part in parts}
    lows = [-bound for bound in _bounds(parts, "minimum", "exclusiveMinimum")]
    lows += [0] * any(name.startswith("uint") for name in formats)
    highs = _bounds(parts, "maximum", "exclusiveMaximum")
    unbounded = math.inf if formats & {"int64", "uint64", "int128", "uint128"} else 0
    return max(min(lows, default=unbounded), min(highs, default=unbounded)) >= 2**53


def _bounds(parts: Sequence[Node], *keywords: str) -> list[float]:
    return [part[keyword] for part in parts for keyword in keywords if keyword in part]
