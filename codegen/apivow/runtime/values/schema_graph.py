"""How generated schemas hang together."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

_MAPS = ("properties", "patternProperties", "dependentSchemas")
_DATA = ("enum", "const", "dependentRequired")


def referenced_key(schema: dict[str, Any]) -> str:
    return str(schema["$ref"]).rpartition("/")[2]


def choice_in(schema: Any) -> dict[str, list[Any]]:
    """Generation writes each union as `{"if": {"anyOf": [...]}, "else": false}`."""
    condition = schema.get("if") if schema.get("else") is False else None
    keywords = ("anyOf", "oneOf") if isinstance(condition, dict) else ()
    return {word: schema["if"][word] for word in keywords if word in schema["if"]}


def holders(
    definitions: dict[str, Any], test: Callable[[dict[str, Any]], bool]
) -> dict[int, dict[str, Any]]:
    """By id, the schemas that pass a test, or that hold or refer to one that does."""
    parents: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    unvisited = [schema for schema in definitions.values() if isinstance(schema, dict)]
    pending = []
    while unvisited:
        if test(schema := unvisited.pop()):
            pending.append(schema)
        if "$ref" in schema:
            parents[id(definitions[referenced_key(schema)])].append(schema)
        for child in _subschemas(schema):
            parents[id(child)].append(schema)
            unvisited.append(child)
    found: dict[int, dict[str, Any]] = {}
    while pending:
        if id(schema := pending.pop()) not in found:
            found[id(schema)] = schema
            pending += parents[id(schema)]
    return found


def _subschemas(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for keyword, value in schema.items():
        if keyword not in _DATA:
            listed = value if isinstance(value, list) else [value]
            children = value.values() if keyword in _MAPS else listed
            yield from (child for child in children if isinstance(child, dict))
