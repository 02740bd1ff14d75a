"""What a place's schemas demand of a value of one JSON type, where that is simple to say."""

import math
import sys
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import Any

from apivow.common.formats import FORMATS
from apivow.common.schema_marks import HIDDEN_PROPERTIES, OVERLAPPING
from apivow.common.schemas import flatten
from apivow.runtime.values.registry import Registry
from apivow.runtime.values.schema_graph import choice_in, map_subschemas

_OF_CONTAINERS = frozenset(
    {"properties", "additionalProperties", "required", "minProperties", "maxProperties"}
    | {"items", "minItems", "maxItems", "uniqueItems", HIDDEN_PROPERTIES}
)
_KEYWORDS = (
    _OF_CONTAINERS
    | {"$ref", "allOf", "if", "then", "else", "type", "enum", "const", OVERLAPPING}
    | {"minLength", "maxLength", "pattern", "format"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
)
_OF_SCALARS = _KEYWORDS | {"anyOf", "oneOf", "not"}
"""The validator judges these by itself, and with no budget of time."""
_NUMBERS = {"integer", "number"}
LARGEST_FLOAT = 2.0**53 - 1
"""A larger one is not quite what it spells."""


class Unsupported(Exception):
    pass


def require(condition: object) -> None:
    if not condition:
        raise Unsupported


class Constraints:
    """Those of the schemas that all apply to a value of one JSON type."""

    def __init__(
        self,
        registry: Registry,
        schemas: list[Any],
        kind: str,
        tag: tuple[str, str] | None = None,
        keys: Collection[str] | None = None,
    ) -> None:
        """`tag` is a property of the object, and the text that it is known to have.

        `keys` are all that the object may have, if that is known.
        """
        self._registry, self._kind, self._tag, self.keys = registry, kind, tag, keys
        self._parts: dict[int, dict[str, Any]] = {}
        for schema in schemas:
            self._add(schema)

    def _add(self, schema: Any) -> None:
        if schema is True or id(schema) in self._parts:
            return
        require(schema is not False and schema.keys() <= _KEYWORDS)
        kinds = _types(schema, self._kind)
        require(self._kind in kinds or (self._kind == "integer" and "number" in kinds))
        require(self._kind == "string" or schema.keys().isdisjoint(("enum", "const")))
        self._parts[id(schema)] = schema
        for inner in self._in_place(schema):
            self._add(inner)

    def _in_place(self, schema: dict[str, Any]) -> Iterator[Any]:
        yield from schema.get("allOf", ())
        if "$ref" in schema:
            yield self._registry.target(schema)
        if choice := choice_in(schema):
            listed = next(iter(choice.values()))
            branches = list(filter(self._may_fit, listed))
            require(len(branches) == len(schema["if"]) == 1 and "then" not in schema)
            yield branches[0]
        elif "if" in schema:
            yield schema.get("then" if self._holds(schema["if"]) else "else", True)

    def _may_fit(self, branch: Any) -> bool:
        if self.keys is not None:
            for part in flatten([branch], self._registry.target):
                if any(key not in self.keys for key in part.get("required", ())):
                    return False
        return may_be(self._registry, [branch], self._kind)

    def _holds(self, condition: Any) -> bool:
        """For the conditions that generation writes to find a tagged object's branch."""
        if condition == {"type": "object"}:
            return self._kind == "object"
        if self._tag:
            name, tag = self._tag
            match condition:
                case {"properties": {**named}} if isinstance(own := named.get(name), dict):
                    tags = own.get("enum", ())
                    require(condition == {"required": [name], "properties": {name: {"enum": tags}}})
                    return tag in tags
        raise Unsupported

    def __getitem__(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self._parts.values() if keyword in part]

    def names(self, keyword: str) -> set[str]:
        return set().union(*self[keyword])

    @property
    def named(self) -> set[str]:
        """The properties of which anything is said."""
        return self.names("properties") | self.names("required") | self.names(HIDDEN_PROPERTIES)

    def of_property(self, name: str) -> list[Any]:
        require(name not in self.names(HIDDEN_PROPERTIES))
        return [
            part.get("properties", {}).get(name, part.get("additionalProperties", True))
            for part in self._parts.values()
        ]

    def sizes(self, unit: str) -> tuple[int | None, int | None]:
        """`unit` is `Length`, `Items` or `Properties`."""
        return max(self[f"min{unit}"], default=None), min(self[f"max{unit}"], default=None)

    def bounds(self) -> tuple[float | None, float | None]:
        """Both are inclusive."""
        lows, highs = self["minimum"], self["maximum"]
        above, below = self["exclusiveMinimum"], self["exclusiveMaximum"]
        for bound in (*lows, *highs, *above, *below):
            require(isinstance(bound, int) or abs(bound) <= LARGEST_FLOAT)
        if self._kind == "integer":
            lows = [*map(math.ceil, lows), *(math.floor(bound) + 1 for bound in above)]
            highs = [*map(math.floor, highs), *(math.ceil(bound) - 1 for bound in below)]
            return max(lows, default=None), min(highs, default=None)
        lows = [*map(_as_float, lows), *(math.nextafter(_as_float(n), math.inf) for n in above)]
        highs = [*map(_as_float, highs), *(math.nextafter(_as_float(n), -math.inf) for n in below)]
        return max([-LARGEST_FLOAT, *lows]), min([LARGEST_FLOAT, *highs])

    def multiples(self, value: str) -> Iterator[str]:
        """As Python source. A float passes if it is the nearest to a short decimal that does."""
        for step in (Decimal(repr(own)) for own in self["multipleOf"]):
            above, below = step.as_integer_ratio()
            digits = sys.float_info.dig + min(int(step.as_tuple().exponent), 0)
            require(digits > 0 and step < LARGEST_FLOAT)
            if self._kind == "integer":
                yield f"{value} * {below} % {above} == 0"
            else:
                yield f"abs({value}) < {10**digits}"
                yield f"round({value} * {below / above!r}) * {above} / {below} == {value}"

    def is_only_format(self, name: str) -> bool:
        others = ("pattern", "enum", "const", "minLength", "maxLength")
        return set(self["format"]) <= {name} and not any(self[word] for word in others)

    def text_test(self) -> Callable[[str], bool] | None:
        """Python has another dialect of patterns, and few formats, so the validator is asked."""
        words = ("pattern", "format", "enum", "const")
        rules = [{word: rule} for word in words for rule in self[word]]
        if len(rules) == 1 and (test := FORMATS.get(rules[0].get("format", ""))):
            return test  # The validator would only call back to it.
        schema = rules[0] if len(rules) == 1 else {"allOf": rules}
        return self._registry.compiler.validator(schema).is_valid if rules else None


def may_be(registry: Registry, schemas: list[Any], kind: str) -> bool:
    """By their `type` alone."""
    kinds = _NUMBERS if kind in _NUMBERS else {kind}
    return all(kinds & _types(part, kind) for part in flatten(schemas, registry.target))


def scalar_test(registry: Registry, schemas: list[Any]) -> Callable[[Any], bool]:
    """Its schema has no reference, so that compiling it reads no other definition."""

    def for_scalars(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        require(schema.keys() <= _OF_SCALARS)
        own = {word: schema[word] for word in schema.keys() - _OF_CONTAINERS - {"$ref"}}
        if "$ref" in schema:
            own["allOf"] = [*own.get("allOf", ()), registry.target(schema)]
        return map_subschemas(own, lambda _, child: for_scalars(child))

    return registry.compiler.validator({"allOf": [True, *map(for_scalars, schemas)]}).is_valid


def _types(schema: dict[str, Any], otherwise: str) -> set[str]:
    names = schema.get("type", otherwise)
    return {names} if isinstance(names, str) else set(names)


def _as_float(bound: float) -> float:
    """Beyond the floats that are taken, any bound is as good as another."""
    return float(min(max(bound, -2 * LARGEST_FLOAT), 2 * LARGEST_FLOAT))
