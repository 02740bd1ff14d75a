"""How generation and the runtime both read a schema."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

OPENING = ("additionalProperties", "patternProperties", "unevaluatedProperties")
"""Keywords that allow keys beyond `properties`."""
UNEVALUATED = frozenset({"unevaluatedProperties", "unevaluatedItems"})
NAMING = ("properties", "required", "dependentRequired", "dependentSchemas")
DECLARING = frozenset({*OPENING, *NAMING, "items", "prefixItems", "contains", "unevaluatedItems"})
"""Keywords that say which keys or items a value holds."""
BOUND_TESTS = {
    "minimum": (operator.ge, "less than the minimum of"),
    "maximum": (operator.le, "greater than the maximum of"),
    "exclusiveMinimum": (operator.gt, "less than or equal to the minimum of"),
    "exclusiveMaximum": (operator.lt, "greater than or equal to the maximum of"),
}
"""By keyword, the comparison that a number must pass, and what it is if it fails."""


def referenced_key(schema: dict[str, Any]) -> str:
    """What a generated schema refers to. Its keys need no escaping."""
    return str(schema["$ref"]).rpartition("/")[2]


def flatten(
    schemas: Iterable[Any],
    target: Callable[[Any], Any] | None,
    branches: Callable[[Any], Iterable[Any]] | None = None,
) -> list[Any]:
    """The schemas that all apply to a value, each once, and bases first.

    `target` gives what a schema's `$ref` leads to; without it, references are not followed.
    `branches` adds those that only may apply, such as the members of a union.
    """
    found: dict[int, Any] = {}
    _collect(schemas, target, branches, found)
    return list(found.values())


def _collect(
    schemas: Iterable[Any],
    target: Callable[[Any], Any] | None,
    branches: Callable[[Any], Iterable[Any]] | None,
    found: dict[int, Any],
) -> None:
    """Not a closure: one that calls itself leaves a cycle for the collector at every use."""
    for schema in schemas:
        if isinstance(schema, dict) and id(schema) not in found:
            if target and "$ref" in schema:
                _collect((target(schema),), target, branches, found)
            if "allOf" in schema:
                _collect(schema["allOf"], target, branches, found)
            found[id(schema)] = schema
            if branches:
                _collect(branches(schema), target, branches, found)
