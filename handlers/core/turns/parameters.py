"""A tool's JSON Schema, in a shape that providers take. One that they refuse fails every turn."""

import json
from collections.abc import Iterator
from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_COMBINATORS, "$ref", "not", "enum", "const")
_MAPS_OF_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_HOLDERS = (*_COMBINATORS, "items", "prefixItems", "additionalProperties")
# Where a keyword goes if a `$ref` points into it.
_MOVED = "original"
_BOUNDS = ("minItems", "maxItems", "maxLength", "pattern")


def reshaped(schema: Schema | None) -> Schema:
    """An object with properties, and no combinator at its top. It allows all that `schema` does."""
    schema = _with_items(schema or {})
    if not any(keyword in schema for keyword in _NOT_AT_THE_TOP):
        return {"properties": {}, **schema, "type": "object"}
    text = json.dumps(schema)
    parts = list(_parts(schema, schema, True, set()))
    removed = {keyword: schema[keyword] for keyword in _NOT_AT_THE_TOP if keyword in schema}
    rule = f"The arguments must also fit {json.dumps(removed, ensure_ascii=False)}"
    flat = {keyword: value for keyword, value in schema.items() if keyword not in removed} | {
        "type": "object",
        "properties": _properties(parts),
        "required": _required(parts),
        "description": f"{schema.get('description', '')} {rule}".strip(),
    }
    if not any(f'"$ref": "#/{keyword}/' in text for keyword in removed):
        return flat
    text = json.dumps(flat | {"$defs": _map(flat, "$defs") | {_MOVED: removed}})
    for keyword in removed:
        text = text.replace(f'"$ref": "#/{keyword}/', f'"$ref": "#/$defs/{_MOVED}/{keyword}/')
    return dict(json.loads(text))


def portable(schema: Schema) -> Schema:
    """For a schema of our own with no `$ref`: only keywords that every provider knows.

    Gemini refuses `oneOf` and `const`, and a server that compiles a grammar may refuse a long
    bound, so bounds go into the description.
    """
    if "oneOf" in schema:
        return {"anyOf": [*map(portable, schema["oneOf"])]}
    kept: Schema = {key: schema[key] for key in ("type", "required", "enum") if key in schema}
    bounds = [f"{keyword}: {schema[keyword]}" for keyword in _BOUNDS if keyword in schema]
    if description := f"{schema.get('description', '')} {', '.join(bounds)}".strip():
        kept["description"] = description
    if "const" in schema:
        kept["enum"] = [schema["const"]]
    if "items" in schema:
        kept["items"] = portable(schema["items"])
    if "properties" in schema:
        kept["properties"] = {name: portable(part) for name, part in schema["properties"].items()}
    return kept


def _parts(
    part: object, root: Schema, always: bool, seen: set[int]
) -> Iterator[tuple[Schema, bool]]:
    """Each schema that describes the arguments themselves, and whether it always applies."""
    if not isinstance(part, dict) or id(part) in seen:
        return
    seen.add(id(part))
    yield part, always
    match str(part.get("$ref")).split("/"):
        case ["#", section, name]:
            yield from _parts(_map(root, section).get(name), root, always, seen)
    for keyword in _COMBINATORS:
        for branch in _list(part, keyword):
            yield from _parts(branch, root, always and keyword == "allOf", seen)


def _properties(parts: list[tuple[Schema, bool]]) -> Schema:
    """A property that may be left to one branch takes the schema of any."""
    certain: Schema = {}
    choices: dict[str, dict[str, Any]] = {}
    for part, always in parts:
        for name, schema in _map(part, "properties").items():
            if always:
                certain.setdefault(name, schema)
            choices.setdefault(name, {})[json.dumps(schema)] = schema
    either = {name: [*schemas.values()] for name, schemas in choices.items()}
    return {
        name: {"anyOf": schemas} if len(schemas) > 1 else schemas[0]
        for name, schemas in either.items()
    } | certain


def _required(parts: list[tuple[Schema, bool]]) -> list[str]:
    names = (str(name) for part, always in parts if always for name in _list(part, "required"))
    return list(dict.fromkeys(names))


def _with_items(schema: Any) -> Any:
    """OpenAI refuses an array that has no `items`, at any depth."""
    if isinstance(schema, list):
        return [*map(_with_items, schema)]
    if not isinstance(schema, dict):
        return schema
    schema = schema.copy()
    for keyword, value in schema.items():
        if keyword in _HOLDERS:
            schema[keyword] = _with_items(value)
        elif keyword in _MAPS_OF_SCHEMAS and isinstance(value, dict):
            schema[keyword] = {name: _with_items(member) for name, member in value.items()}
    if schema.get("type") == "array" or "array" in _list(schema, "type"):
        schema.setdefault("items", {})
    return schema


# An app's schema is not checked, so a keyword may hold anything.
def _map(schema: Schema, keyword: str) -> Schema:
    return value if isinstance(value := schema.get(keyword), dict) else {}


def _list(schema: Schema, keyword: str) -> list[Any]:
    return value if isinstance(value := schema.get(keyword), list) else []
