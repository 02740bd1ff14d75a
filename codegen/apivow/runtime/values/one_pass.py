"""Parses, checks and builds a body in one call to pydantic-core, where its schema is simple.

This is only a shortcut. It refuses nothing, and what it accepts the codec would accept too, with
an equal result. So it may be narrower than the schema, but never wider.
"""

import math
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, core_schema

from apivow.runtime.values.json_text import most_keys_in
from apivow.runtime.values.registry import Registry
from apivow.runtime.values.scalars import is_moment
from apivow.runtime.values.schema_graph import choice_in, map_subschemas
from apivow.runtime.values.unions import TAG

_INWARD = frozenset({"properties", "additionalProperties", "items"})
_KEYWORDS = (
    _INWARD
    | {"$ref", "allOf", "if", "then", "else", "type", "enum", "const", "required"}
    | {"minItems", "maxItems", "minLength", "maxLength", "pattern", "format"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
)
_LARGEST_INT, _LARGEST_FLOAT = 2**63 - 1, 2**53 - 1
_MOST_PLACES, _MOST_LEVELS = 1000, 16
_fields_set = attrgetter("__pydantic_fields_set__")


class _UnsupportedError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _UnsupportedError


def one_pass_reader(registry: Registry, schema: Any, core: Any) -> Callable[[bytes], Any] | None:
    """None if the schema is not simple. The reader gives None for a body that it is unsure of.

    It counts no values, so it must be given only a body that is too short to have too many.
    """
    narrower, levels = _Narrower(registry), min(registry.settings.max_nesting, _MOST_LEVELS)
    try:
        narrowed = narrower.narrowed(core, [schema], levels)
        _require(narrowed["type"] in ("model", "list", "dict", "tagged-union"))
    except _UnsupportedError:
        return None
    # Each model's own validator, which would be reused, has no constraints.
    validator = SchemaValidator(narrowed, {"cache_strings": False}, _use_prebuilt=False)
    holding = narrower.holding
    flat = {model for model, names in holding.items() if not names}

    def keys_in(value: Any) -> int:
        if type(value) is list:
            if flat.issuperset(map(type, value)):
                return sum(map(len, map(_fields_set, value)))
            return sum(map(keys_in, value))
        if type(value) is dict:
            return len(value) + keys_in(list(value.values()))
        if (names := holding.get(type(value))) is None:
            return 0
        total = len(sent := value.__pydantic_fields_set__)
        for name in names & sent:
            total += keys_in(getattr(value, name))
        return total

    def read(data: bytes) -> Any:
        if (keys := most_keys_in(data)) is None:
            return None
        try:
            typed = validator.validate_json(data, by_name=False)
        except ValidationError:
            return None
        # If fewer were built, one was repeated or undeclared, and its value has had no check.
        return typed if keys_in(typed) == keys else None

    return read


class _Narrower:
    """Copies a type's core schema, and adds what the JSON schemas of each place demand."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._definitions: dict[str, Any] = {}
        self._places = self._objects = 0
        self.holding: dict[type, set[str]] = {}
        """For each model, the fields that may hold objects."""

    def narrowed(self, core: Any, schemas: list[Any], levels: int) -> Any:
        """`levels` is how many containers may yet nest, which also ends a recursive type."""
        self._places += 1
        _require(self._places <= _MOST_PLACES)
        match core["type"]:
            case "definitions":
                self._definitions |= {own["ref"]: own for own in core["definitions"]}
                return self.narrowed(core["schema"], schemas, levels)
            case "definition-ref":
                return self.narrowed(self._definitions[core["schema_ref"]], schemas, levels)
            case "nullable":
                inner = self.narrowed(core["schema"], schemas, levels)
                return core_schema.nullable_schema(inner) if self._fits(schemas, None) else inner
            case "model" | "tagged-union" | "dict" | "list":
                _require(levels > 0)
                return self._container(core, schemas, levels - 1)
            case "union" if not is_moment(core):
                return self._union(core["choices"], schemas, levels)
        return self._scalar(core, schemas)

    def _fits(self, schemas: list[Any], value: Any) -> bool:
        """For a scalar."""
        schema = {"allOf": [True, *map(self._for_scalars, schemas)]}
        return self._registry.compiler.validator(schema).is_valid(value)

    def _for_scalars(self, schema: Any) -> Any:
        """It has no reference, so that compiling it reads no other definition."""
        if not isinstance(schema, dict):
            return schema
        _require(schema.keys() <= _KEYWORDS | {"anyOf", "oneOf"})
        own = {word: schema[word] for word in schema.keys() - _INWARD - {"$ref"}}
        if "$ref" in schema:
            own["allOf"] = [*own.get("allOf", ()), self._registry.target(schema)]
        return map_subschemas(own, lambda _, child: self._for_scalars(child))

    def _parts(self, schemas: list[Any], kind: str, tagged: Any = None) -> list[Any]:
        """All that apply to a value of a JSON type. `tagged` is a property and its tag."""
        parts = []
        for schema in schemas:
            if schema is not True:
                _require(schema is not False and schema.keys() <= _KEYWORDS)
                kinds = schema.get("type", kind)
                kinds = [kinds] if isinstance(kinds, str) else kinds
                _require(kind in kinds or (kind == "integer" and "number" in kinds))
                _require(kind == "string" or schema.keys().isdisjoint(("enum", "const")))
                parts += [schema, *self._parts(list(self._in_place(schema, tagged)), kind, tagged)]
        return parts

    def _in_place(self, schema: dict[str, Any], tagged: Any) -> Iterator[Any]:
        yield from schema.get("allOf", ())
        if "$ref" in schema:
            yield self._registry.target(schema)
        if choice := choice_in(schema):
            branches = [own for own in next(iter(choice.values())) if own != {"type": "null"}]
            _require(len(branches) == len(schema["if"]) == 1 and "then" not in schema)
            yield branches[0]
        elif "if" in schema:
            _require(tagged)
            yield schema.get("then" if _holds(schema["if"], *tagged) else "else", True)

    def _container(self, core: Any, schemas: list[Any], levels: int) -> Any:
        if core["type"] == "list":
            parts = self._parts(schemas, "array")
            items = self.narrowed(core["items_schema"], _values(parts, "items"), levels)
            return core_schema.list_schema(items, fail_fast=True, **_lengths(parts, "Items"))
        self._objects += 1
        if core["type"] == "dict":
            parts = self._parts(schemas, "object")
            _require(core["keys_schema"] == {"type": "str"})
            _require(not any(_values(parts, "properties") + _values(parts, "required")))
            further = _values(parts, "additionalProperties")
            values = self.narrowed(core["values_schema"], further, levels)
            return core_schema.dict_schema(core["keys_schema"], values, fail_fast=True)
        if core["type"] == "model":
            return self._model(core, self._parts(schemas, "object"), levels)
        _require((name := core.get("metadata", {}).get(TAG)) is not None)
        members = {
            tag: self._model(member, self._parts(schemas, "object", (name, tag)), levels)
            for tag, member in core["choices"].items()
            if isinstance(tag, str)
        }
        _require(members)
        return core_schema.tagged_union_schema(members, name)

    def _model(self, core: Any, parts: list[Any], levels: int) -> Any:
        core = self._definitions.get(core.get("schema_ref"), core)
        _require(core["type"] == "model" and core["schema"]["type"] == "model-fields")
        _require("extra_fields_behavior" not in core["config"])
        required = set().union(*_values(parts, "required"))
        fields, holding = {}, self.holding.setdefault(core["cls"], set())
        for name, field in core["schema"]["fields"].items():
            key, own, objects = field.get("validation_alias", name), field["schema"], self._objects
            schemas = [
                part.get("properties", {}).get(key, part.get("additionalProperties", True))
                for part in parts
            ]
            has_default = own["type"] == "default"
            narrowed = self.narrowed(own["schema"] if has_default else own, schemas, levels)
            if has_default and key not in required:
                narrowed = own | {"schema": narrowed}
            fields[name] = field | {"schema": narrowed}
            required.discard(key)
            if self._objects > objects:
                holding.add(name)
        _require(not required)
        unnamed = {word: value for word, value in core.items() if word != "ref"}
        return unnamed | {"schema": core["schema"] | {"fields": fields}}

    def _union(self, choices: list[Any], schemas: list[Any], levels: int) -> Any:
        _require(all(isinstance(choice, dict) for choice in choices))
        choices = [choice for choice in choices if choice["type"] != "is-instance"]  # `ABSENT`
        if len(choices) == 1:
            return self.narrowed(choices[0], schemas, levels)
        _require(choices == [{"type": "int"}, {"type": "float"}])
        numbers = [self._scalar(choice, schemas) for choice in choices]
        return core_schema.union_schema(numbers, mode="left_to_right")

    def _scalar(self, core: Any, schemas: list[Any]) -> Any:
        match core["type"]:
            case "bool":
                self._parts(schemas, "boolean")
                return core_schema.bool_schema(strict=True)
            case "int":
                low, high = _bounds(self._parts(schemas, "integer"), _LARGEST_INT)
                return core_schema.int_schema(strict=True, ge=math.ceil(low), le=math.floor(high))
            case "float":
                low, high = _bounds(self._parts(schemas, "number"), _LARGEST_FLOAT)
                return core_schema.float_schema(strict=True, ge=low, le=high, allow_inf_nan=False)
            case "literal":
                values = [value for value in core["expected"] if self._fits(schemas, value)]
                _require(len(kinds := set(map(type, values))) == 1 and kinds <= {str, int, bool})
                literal = core_schema.literal_schema(values)
                if (kind := kinds.pop()) is str:
                    return literal
                strict = core_schema.int_schema if kind is int else core_schema.bool_schema
                return core_schema.chain_schema([strict(strict=True), literal])
            case "str":
                return self._text(schemas)
        _require(core["type"] in ("uuid", "date") or is_moment(core))
        return core_schema.chain_schema([self._text(schemas), core])

    def _text(self, schemas: list[Any]) -> Any:
        """pydantic has another dialect of patterns and other formats, so the validator is asked."""
        parts = self._parts(schemas, "string")
        text = core_schema.str_schema(strict=True, **_lengths(parts, "Length"))
        words = ("pattern", "format", "enum", "const")
        if not (rules := [{word: rule} for word in words for rule in _values(parts, word)]):
            return text
        is_valid = self._registry.compiler.validator({"allOf": rules}).is_valid

        def checked(value: str) -> str:
            if is_valid(value):
                return value
            raise ValueError

        return core_schema.no_info_after_validator_function(checked, text)


def _holds(condition: Any, name: str, tag: str) -> bool:
    """For the conditions that generation writes to find a tagged object's branch."""
    match condition:
        case {"properties": {**properties}} if isinstance(own := properties.get(name), dict):
            tags = own.get("enum", ())
            _require(condition == {"required": [name], "properties": {name: {"enum": tags}}})
            return tag in tags
    _require(condition == {"type": "object"})
    return True


def _values(parts: list[Any], keyword: str) -> list[Any]:
    return [part[keyword] for part in parts if keyword in part]


def _lengths(parts: list[Any], unit: str) -> dict[str, Any]:
    bounds = {
        "min_length": max(_values(parts, f"min{unit}"), default=None),
        "max_length": min(_values(parts, f"max{unit}"), default=None),
    }
    return {word: int(min(n, _LARGEST_INT)) for word, n in bounds.items() if n is not None}


def _bounds(parts: list[Any], largest: int) -> tuple[float, float]:
    """Both are inclusive."""
    lows, highs = _values(parts, "minimum"), _values(parts, "maximum")
    above, below = _values(parts, "exclusiveMinimum"), _values(parts, "exclusiveMaximum")
    for bound in (*lows, *highs, *above, *below):  # A large float is not quite what it spells.
        _require(abs(bound) <= (_LARGEST_FLOAT if isinstance(bound, float) else 2**64))
    return (
        max([-largest, *lows, *(math.nextafter(bound, math.inf) for bound in above)]),
        min([largest, *highs, *(math.nextafter(bound, -math.inf) for bound in below)]),
    )
