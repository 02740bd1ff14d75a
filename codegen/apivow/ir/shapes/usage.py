"""How a major's schemas are used, where that changes their types."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from apivow.common.graphs import closure
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import APPLICATORS, Schemas, declared_types, descendants, subschemas
from apivow.contract.views import HIDING_KEYWORD, withheld_items
from apivow.ir.shapes.declarations import further_values, item_schemas
from apivow.ir.shapes.model import ANY, EXACT_ANY, Scalar


class Usage:
    def __init__(
        self, schemas: Schemas, sent: Sequence[Schema] = (), received: Sequence[Schema] = ()
    ) -> None:
        self._schemas = schemas
        self.nodes = list(descendants(*schemas.components.values(), *sent, *received))
        self._inside = {id(node): list(map(id, self._children(node))) for node in self.nodes}
        self._around: defaultdict[int, list[int]] = defaultdict(list)
        for holder, children in self._inside.items():
            for child in children:
                self._around[child].append(holder)
        self._sent = set(closure(map(id, sent), lambda key: self._inside.get(key, ())))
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
        if APPLICATORS.isdisjoint(schema):
            return False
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

        @cache
        def holders() -> set[int]:
            return set(closure(map(id, filter(test, self.nodes)), self._around.__getitem__))

        def holds(schema: Schema) -> bool:
            if id(schema) in self._inside:
                return id(schema) in holders()
            return isinstance(schema, Node) and (
                test(schema) or any(map(holds, self._children(schema)))
            )

        return holds

    def holders(self, test: Callable[[Node], bool]) -> set[str]:
        """The components that hold a node that passes the test, or refer to one that does."""
        holds = self.holding(test)
        return {name for name, schema in self._schemas.components.items() if holds(schema)}

    def _children(self, node: Node) -> list[Schema]:
        target = [self._schemas.target(node)] if "$ref" in node else []
        if APPLICATORS.isdisjoint(node):
            return target
        return [*target, *(child for _, child in subschemas(node))]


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
