"""Schemas for a response that has lost a key that decided a `oneOf`, or that counted.

Such a value was valid when it arrived. If it could not be sent, whoever stored it would break
every response that lists it.
"""

from collections.abc import Hashable
from typing import Any

from apivow.common.schema_marks import ONCE_WITHHELD
from apivow.common.schemas import OPENING, referenced_key
from apivow.runtime.values.schema_graph import choice_in, map_subschemas, subschemas

_REFUSING_ANY_KEY = (*OPENING, "propertyNames", "maxProperties")


def with_overlaps(definitions: dict[str, Any]) -> dict[str, Any]:
    """A `oneOf` becomes an `anyOf` if one branch could refuse a key that another would drop."""

    def relaxed(keyword: str, schema: Any) -> Any:
        if not isinstance(schema, dict) or keyword in ("not", "if"):
            return schema
        result = map_subschemas(schema, relaxed)
        for word, rest in schema.get(ONCE_WITHHELD, {}).items():
            del result[word]
            result["allOf"] = [*result.get("allOf", ()), rest]
        for word, branches in choice_in(schema).items():
            may_overlap = len({_judged_keys(branch, definitions) for branch in branches}) > 1
            result["if"] = {"anyOf" if may_overlap else word: [relaxed("", b) for b in branches]}
        return result

    return {key: relaxed("", schema) for key, schema in definitions.items()}


def _judged_keys(branch: Any, definitions: dict[str, Any]) -> frozenset[Hashable]:
    """Each key whose value the branch may refuse, with its depth."""
    found: set[Hashable] = set()
    seen: set[int] = set()
    pending = [(branch, 0)]
    for schema, depth in pending:
        if not isinstance(schema, dict) or id(schema) in seen:
            continue
        seen.add(id(schema))
        properties = schema.get("properties", {})
        found.update((name, depth) for name in properties)
        found.update((word, depth) for word in _REFUSING_ANY_KEY if word in schema)
        inner = set(map(id, properties.values()))
        pending += [(child, depth + (id(child) in inner)) for child in subschemas(schema)]
        if "$ref" in schema:
            pending.append((definitions[referenced_key(schema)], depth))
    return frozenset(found)
