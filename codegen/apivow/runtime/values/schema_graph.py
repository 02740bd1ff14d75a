"""How generated schemas hang together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from apivow.common.graphs import closure
from apivow.common.pointers import escaped_token, pointer_tokens
from apivow.common.schemas import flatten, referenced_key

_MAPS = ("properties", "patternProperties", "dependentSchemas")
_DATA = ("enum", "const", "dependentRequired")


@lru_cache(4096)
def key_token(step: str | int) -> str:
    """One step of such a key as `subschema_at` takes."""
    return quote(escaped_token(str(step)), safe="")


def subschema_at(definitions: dict[str, Any], key: str) -> Any:
    """`key` is that of a definition, and may go on as a JSON pointer in a URL does."""
    found: Any = definitions
    for step in pointer_tokens(f"/{key}"):
        found = found[int(step) if isinstance(found, list) else step]
    return found


def choice_in(schema: Any) -> dict[str, list[Any]]:
    """Generation writes each union as `{"if": {"anyOf": [...]}, "else": false}`."""
    condition = schema.get("if") if schema.get("else") is False else None
    keywords = ("anyOf", "oneOf") if isinstance(condition, dict) else ()
    return {word: schema["if"][word] for word in keywords if word in schema["if"]}


def may_be_container(schema: Any, definitions: dict[str, Any]) -> bool:
    parts = flatten([schema], lambda part: definitions[referenced_key(part)])
    types = (part.get("type") for part in parts)
    return all(not isinstance(name, str) or name in ("object", "array") for name in types)


def schemas_for_key(
    schema: dict[str, Any], key: str, matches: Callable[[str, str], bool]
) -> list[Any]:
    patterns = schema.get("patternProperties", {}).items()
    found = [child for pattern, child in patterns if matches(pattern, key)]
    if key in schema.get("properties", ()):
        return [*found, schema["properties"][key]]
    return found or ([schema["additionalProperties"]] if "additionalProperties" in schema else [])


def holders(
    definitions: dict[str, Any], test: Callable[[dict[str, Any]], bool], roots: Iterable[Any] = ()
) -> dict[int, dict[str, Any]]:
    """By id, the schemas that pass a test, or that hold or refer to one that does."""
    parents: defaultdict[int, list[int]] = defaultdict(list)
    unvisited = [schema for schema in (*definitions.values(), *roots) if isinstance(schema, dict)]
    schemas, passing = {}, []
    while unvisited:
        schema = unvisited.pop()
        schemas[own := id(schema)] = schema
        if test(schema):
            passing.append(own)
        if "$ref" in schema:
            parents[id(definitions[referenced_key(schema)])].append(own)
        for child in subschemas(schema):
            parents[id(child)].append(own)
            unvisited.append(child)
    return {found: schemas[found] for found in closure(passing, parents.__getitem__)}


def subschemas(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for keyword, value in schema.items():
        if keyword not in _DATA:
            listed = value if isinstance(value, list) else [value]
            children = value.values() if keyword in _MAPS else listed
            yield from (child for child in children if isinstance(child, dict))


def map_subschemas(schema: dict[str, Any], function: Callable[[str, Any], Any]) -> dict[str, Any]:
    """`function` is also given a keyword's other values, such as the names in `required`."""

    def mapped(keyword: str, value: Any) -> Any:
        if keyword in _MAPS:
            return {key: function(keyword, child) for key, child in value.items()}
        if isinstance(value, list):
            return [function(keyword, child) for child in value]
        return function(keyword, value)

    return {word: value if word in _DATA else mapped(word, value) for word, value in schema.items()}
