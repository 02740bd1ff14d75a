"""What schemas say of the types at each place in a value, which is what text is read by."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from apivow.common.schemas import OPENING, flatten

_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    list: "array",
    dict: "object",
    type(None): "null",
}


class Outline:
    """Goes by what any of some schemas may accept. A validator has the last word."""

    def __init__(
        self,
        schemas: list[Any],
        target: Callable[[Any], Any],
        known: dict[tuple[int, ...], Outline] | None = None,
    ) -> None:
        self.schemas = schemas = [schema for schema in schemas if isinstance(schema, dict)]
        self.parts = flatten(schemas, target, _branches)
        self.types = {name for part in self.parts for name in _types_named_by(part)}
        """Empty if the schemas say nothing of it."""
        self.may_take_others = bool(self.types) and not all("type" in s for s in schemas)
        """Whether a branch that names no type, as in `anyOf: [{}, ...]`, could be among them."""
        if not self.types and self.allows_other_keys:
            self.types = {"object"}
        self._target = target
        # Shared, so that a recursive schema has no more outlines than places.
        self._known = {} if known is None else known
        self._members: dict[str | None, Outline] = {}

    @cached_property
    def properties(self) -> set[str]:
        return {name for part in self.parts for name in part.get("properties", ())}

    @cached_property
    def allows_other_keys(self) -> bool:
        """In so many words."""
        return any(part.get(key, False) is not False for part in self.parts for key in OPENING)

    @cached_property
    def takes_any_key(self) -> bool:
        return self.allows_other_keys or not self.properties

    @cached_property
    def is_file(self) -> bool:
        return any(part.get("format") == "binary" for part in (*self.parts, *self.item().parts))

    @cached_property
    def max_length(self) -> int | None:
        """No longer string is accepted. None if a schema has no bound, or one only in a branch."""
        bounds = [
            [part["maxLength"] for part in flatten([schema], self._target) if "maxLength" in part]
            for schema in self.schemas
        ]
        return int(max(map(min, bounds))) if bounds and all(bounds) else None

    @cached_property
    def is_object(self) -> bool:
        return self.types - {"null"} == {"object"}

    @cached_property
    def may_nest(self) -> bool:
        return not self.types or not self.types.isdisjoint(("array", "object"))

    @cached_property
    def items(self) -> list[Outline]:
        """By position. The last is that of every later one."""
        count = max((len(part.get("prefixItems", ())) for part in self.parts), default=0)
        return [self._of([_item_of(part, n) for part in self.parts]) for n in range(count + 1)]

    def item(self, index: int = 0) -> Outline:
        return self.items[min(index, len(self.items) - 1)]

    def member(self, name: str | None) -> Outline:
        """None stands for any name that is not declared."""
        key = name if name in self.properties else None
        if key not in self._members:
            self._members[key] = self._of([s for part in self.parts for s in _members(part, key)])
        return self._members[key]

    def _of(self, schemas: list[Any]) -> Outline:
        target = self._target
        typed = [s for s in schemas if any(map(_types_named_by, flatten([s], target, _branches)))]
        typed = typed or [schema for schema in schemas if schema is not None]
        if (key := tuple(map(id, typed))) not in self._known:
            self._known[key] = Outline(typed, target, self._known)
        return self._known[key]


def _branches(schema: dict[str, Any]) -> Iterator[Any]:
    """The runtime's schemas have each union as `{"if": {"anyOf": [...]}, "else": false}`."""
    yield from (*schema.get("anyOf", ()), *schema.get("oneOf", ()))
    yield schema.get("if") if schema.get("else") is False else schema.get("else")
    yield schema.get("then")
    yield from schema.get("dependentSchemas", {}).values()


def _types_named_by(schema: dict[str, Any]) -> list[str]:
    if declared := schema.get("type"):
        return [declared] if isinstance(declared, str) else list(declared)
    values = [schema["const"]] if "const" in schema else schema.get("enum", ())
    return [
        "object" if isinstance(value, dict) else _JSON_TYPES.get(type(value), "number")
        for value in values
    ]


def _item_of(schema: dict[str, Any], index: int) -> Any:
    listed = schema.get("prefixItems", ())
    return listed[index] if index < len(listed) else schema.get("items")


def _members(schema: dict[str, Any], name: str | None) -> list[Any]:
    if name in schema.get("properties", ()):
        return [schema["properties"][name]]
    others = [schema.get("additionalProperties")]
    if name is None:
        others += [
            schema.get("unevaluatedProperties"),
            *schema.get("patternProperties", {}).values(),
        ]
    return others
