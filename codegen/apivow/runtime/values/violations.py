"""Finds every bad field of a value, where a validator stops at the first.

The validator's own `iter_errors` gathers all errors before it gives one, each with a copy of its
value, so a small body could cost seconds.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from apivow.common.schemas import flatten, referenced_key
from apivow.runtime.errors import Invalid
from apivow.runtime.values.schema_graph import choice_in, key_token

MAX_STEPS = 10_000
"""How many parts of a value are looked at."""
_CONTAINER_KEYWORDS = ("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties")


class Part(NamedTuple):
    """A part of a value, with one schema that applies to it."""

    key: str
    schema: Any
    value: Any
    path: tuple[str | int, ...] = ()

    def under(self, *steps: str | int) -> "Part":
        schema = self.schema
        for step in steps:
            schema = schema[step]
        return Part("/".join([self.key, *map(key_token, steps)]), schema, self.value, self.path)

    def at(self, step: str | int) -> "Part":
        return Part(self.key, self.schema, self.value[step], (*self.path, step))


class ViolationSearch:
    def __init__(
        self,
        definitions: dict[str, Any],
        fits: Callable[[Any, Any], bool],
        explain: Callable[[str, Any], Invalid | None],
        explain_keyword: Callable[[str, int, Any], Invalid | None],
    ) -> None:
        self._definitions = definitions
        self._fits = fits
        self._explain = explain
        self._explain_keyword = explain_keyword
        self._steps = 0

    def violations(self, part: Part) -> Iterator[Invalid]:
        self._steps += 1
        if self._fits(part.schema, part.value):
            return
        is_explained = False
        for violation in self._within(part) if isinstance(part.value, dict | list) else ():
            is_explained = True
            yield violation
        is_left = not is_explained and self._steps < MAX_STEPS
        if is_left and (own := self._explain(part.key, part.value)):
            yield own.within(*part.path)

    def _within(self, part: Part) -> Iterator[Invalid]:
        if not isinstance(schema := part.schema, dict):
            return
        for word in _CONTAINER_KEYWORDS:
            if word in schema and (own := self._explain_keyword(word, schema[word], part.value)):
                yield own.within(*part.path)
        if isinstance(part.value, dict):
            for name in schema.get("required", ()):
                if name not in part.value:
                    yield Invalid("it is required", *part.path, name, keyword="required")
        for inner in self._parts(part):
            if self._steps >= MAX_STEPS:
                return
            if inner.schema is False and inner.key.endswith("/additionalProperties"):
                yield Invalid("it is not allowed", *inner.path, keyword="additionalProperties")
            else:
                yield from self.violations(inner)

    def _parts(self, part: Part) -> Iterator[Part]:
        schema, value = part.schema, part.value
        if "$ref" in schema:
            key = referenced_key(schema)
            yield Part(key, self._definitions[key], value, part.path)
        yield from (part.under("allOf", n) for n in range(len(schema.get("allOf", ()))))
        if choice := choice_in(schema):
            # Such as an object or null. Between real rivals, `explain` chooses.
            branches = [part.under("if", w, n) for w in choice for n in range(len(choice[w]))]
            if len(rivals := list(filter(self._has_its_type, branches))) == 1:
                yield rivals[0]
        elif "if" in schema:
            word = "then" if self._fits(schema["if"], value) else "else"
            if word in schema:
                yield part.under(word)
        yield from _items(part) if isinstance(value, list) else _properties(part)

    def _has_its_type(self, part: Part) -> bool:
        kind = "array" if isinstance(part.value, list) else "object"
        schemas = flatten([part.schema], lambda schema: self._definitions[referenced_key(schema)])
        return all(kind in schema.get("type", kind) for schema in schemas)


def _items(part: Part) -> Iterator[Part]:
    fixed = min(len(part.schema.get("prefixItems", ())), len(part.value))
    yield from (part.under("prefixItems", n).at(n) for n in range(fixed))
    if "items" in part.schema:
        yield from map(part.under("items").at, range(fixed, len(part.value)))


def _properties(part: Part) -> Iterator[Part]:
    declared = part.schema.get("properties", {})
    yield from (part.under("properties", name).at(name) for name in declared if name in part.value)
    if "additionalProperties" in part.schema and "patternProperties" not in part.schema:
        further = (name for name in part.value if name not in declared)
        yield from map(part.under("additionalProperties").at, further)
