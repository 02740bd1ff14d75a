"""Values to show in examples: the spec's own where it has them."""

from collections.abc import Sequence
from typing import Any

from apivow.contract.names import snake
from apivow.contract.nodes import Schema
from apivow.contract.schemas import Schemas, branches_of, json_type
from apivow.contract.views import HIDING_KEYWORD, Direction

_FORMATS = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T09:30:00Z",
    "time": "09:30:00Z",
    "email": "name@example.com",
    "uri": "https://example.com",
    "url": "https://example.com",
    "uuid": "3f2b8c1e-5d47-4a90-b6e3-7c1d9a0f4e52",
    "byte": "dGV4dA==",
}
_DEEPEST = {"request": 6, "response": 3}
_FEW_PROPERTIES = 12


def sample(
    schemas: Schemas, direction: Direction, *value: Schema, name: str = "text", depth: int = 0
) -> Any:
    """Free text is shown as its `name` in capitals."""
    parts = schemas.parts(*value)
    types = schemas.types(*value)
    for part in reversed(parts):
        listed = [each for key in ("examples", "enum") for each in part.get(key, [])[:1]]
        single = [part.get(key) for key in ("example", "const", "default")]
        for each in (*listed, *(each for each in single if each not in (None, ""))):
            if _has_its_types(each, value, schemas):
                return each
    if union := next((part for part in parts if branches_of(part)), None):
        rest = [part.without("$ref", "allOf", "oneOf", "anyOf") for part in parts if part is union]
        rest += [part.without("$ref", "allOf") for part in parts if part is not union]
        branch = min(branches_of(union), key=lambda each: schemas.types(each) == {"null"})
        return sample(schemas, direction, *rest, branch, name=name, depth=depth)

    def bound(keyword: str) -> int | None:
        given = schemas.annotation(keyword, *value)
        return None if given is None else int(given)

    if "string" in types:
        text = snake(name).upper().ljust(min(bound("minLength") or 1, 200), "X")
        text = text[: bound("maxLength")]
        return _FORMATS.get(schemas.annotation("format", *value), text)
    if "object" in types:
        return _object(schemas, direction, value, depth)
    if "array" in types:
        items = schemas.annotation("items", *value)
        is_shown = items and depth < _DEEPEST[direction]
        return [sample(schemas, direction, items, name=name, depth=depth + 1)] if is_shown else []
    if "integer" in types:
        low, high = bound("minimum"), bound("maximum")
        number = 1 if low is None else max(low, 1)
        return number if high is None else min(number, high)
    return True if "boolean" in types else None


def _has_its_types(example: Any, value: Sequence[Schema], schemas: Schemas) -> bool:
    properties = schemas.properties(*value) if isinstance(example, dict) else {}
    return json_type(example) in schemas.types(*value) and all(
        _has_its_types(example[name], own, schemas)
        for name, own in properties.items()
        if name in example
    )


def _object(
    schemas: Schemas, direction: Direction, value: tuple[Schema, ...], depth: int
) -> dict[str, Any]:
    """A request shows what it needs; a response shows all of a small object."""
    if depth >= _DEEPEST[direction]:
        return {}
    properties, required = schemas.properties(*value), schemas.required(*value)
    names = [name for name in properties if name in required]
    if direction == "response":
        is_small = len(properties) <= _FEW_PROPERTIES
        names = list(properties) if is_small else (names or list(properties))[:_FEW_PROPERTIES]
    elif not names and not depth:
        names = list(properties)[:1]
    return {
        name: sample(schemas, direction, *properties[name], name=name, depth=depth + 1)
        for name in names
        if not schemas.annotation(HIDING_KEYWORD[direction], *properties[name])
    }
