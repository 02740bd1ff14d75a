"""A major's schemas as they bind a request or a response: plain JSON Schema, no OpenAPI left."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from apivow.common.schema_marks import HIDDEN_PROPERTIES
from apivow.contract.memo import Table
from apivow.contract.nodes import Node, Schema, cached_by_id, to_node
from apivow.contract.schemas import (
    APPLICATORS,
    CHOICES,
    IN_PLACE,
    Schemas,
    declared_types,
    map_subschemas,
    subschemas,
)

Direction: TypeAlias = Literal["request", "response"]

HIDING_KEYWORD: dict[Direction, str] = {"request": "readOnly", "response": "writeOnly"}
_INTEGER_BITS = {"int32": 32, "int64": 64}
BASE64 = "^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
_SPELLED_OUT = {"discriminator", "format"}
_KEYED = frozenset({"properties", "patternProperties", "additionalProperties", "allOf"})


class View:
    """Spells out `readOnly` or `writeOnly`, discriminators, and OpenAPI's own formats."""

    def __init__(self, source: Schemas, direction: Direction) -> None:
        self.direction = direction
        self._source = source
        self._hiding_keyword = HIDING_KEYWORD[direction]
        self._hidden_properties = cached_by_id(self._find_hidden_properties)
        self._partly_hidden = cached_by_id(self._find_partly_hidden)
        self.shared = cached_by_id(self.of)
        """As `of`, for callers that will not change the result."""
        self.schemas = Schemas(Table(source.components, self.of))
        """What the references in a viewed schema lead to."""

    def of(self, schema: Schema, hidden: frozenset[str] = frozenset()) -> Schema:
        if not isinstance(schema, Node):
            return schema
        if not _KEYED.isdisjoint(schema) or ("$ref" in schema and "required" in schema):
            hidden |= self._hidden_properties(schema)
        elif "$ref" in schema:
            hidden |= self._hidden_properties(self._source.target(schema))
        elif APPLICATORS.isdisjoint(schema) and not (hidden or schema.keys() & _SPELLED_OUT):
            return schema.derive(schema)
        result = map_subschemas(
            schema, lambda key, child: self.of(child, hidden if key in IN_PLACE else frozenset())
        )
        if hidden:
            self._hide(result, hidden)
        if self.direction == "response" and (names := self._partly_hidden(schema)):
            self._make_optional(result, names)
            hidden |= names
        if "discriminator" in schema:
            self._pin_tags(schema, result)
        elif blurred := self._blurred_branches(schema, hidden):
            if self.direction == "request":
                self._rank_last(blurred, schema, result)
            elif "anyOf" not in schema:
                result["anyOf"] = result.pop("oneOf")
        if "prefixItems" in schema:
            self._allow_placeholders(schema, result)
        if "format" in schema:
            _spell_out_format(result)
        return result

    def _allow_placeholders(self, schema: Node, result: Node) -> None:
        """Null stands for a hidden item of a tuple."""
        for index, item in enumerate(schema["prefixItems"]):
            if withheld_items(self._source, schema, [item], self.direction):
                either = {"anyOf": [result["prefixItems"][index], {"type": "null"}]}
                result["prefixItems"][index] = to_node(either, schema.at("prefixItems"))

    def _find_hidden_properties(self, schema: Schema) -> frozenset[str]:
        return self._source.names_with(self._hiding_keyword, schema)

    def _find_partly_hidden(self, schema: Schema) -> frozenset[str]:
        """The properties that are hidden only when they fit some members of their unions."""
        if isinstance(schema, Node) and "$ref" in schema and len(schema) == 1:
            return self._partly_hidden(self._source.target(schema))
        return frozenset(
            name
            for name, children in self._source.properties(schema).items()
            if self._source.members_with(self._hiding_keyword, *children)
        )

    def _make_optional(self, result: Node, names: frozenset[str]) -> None:
        if "required" in result:
            result["required"] = [name for name in result["required"] if name not in names]
        if "$ref" in result:
            target = self._source.target(result)
            if (names - self._partly_hidden(target)) & self._source.required(target):
                del result["$ref"]
                hidden = frozenset(result.get(HIDDEN_PROPERTIES, ()))
                result["allOf"] = [self.of(target, hidden), *result.get("allOf", ())]
        for keyword, child in subschemas(result):
            if keyword in IN_PLACE - {"if", "not"}:
                self._make_optional(child, names)

    def _blurred_branches(self, schema: Node, hidden: frozenset[str]) -> list[int]:
        """Those of a `oneOf` that require a property that may not be sent."""
        return [
            index
            for index, branch in enumerate(schema.get("oneOf", ()))
            if isinstance(branch, Node)
            and self._source.required(branch) & (hidden | self._unsent(branch))
        ]

    def _unsent(self, schema: Node) -> frozenset[str]:
        hidden = self._hidden_properties(schema)
        return hidden | self._partly_hidden(schema) if self.direction == "response" else hidden

    def _rank_last(self, blurred: list[int], schema: Node, result: Node) -> None:
        """Without its `readOnly` key, such a branch would also fit the values of the others."""
        rivals = [
            result["oneOf"][index]
            for index, branch in enumerate(schema["oneOf"])
            if index not in blurred and "object" in self._source.types(branch)
        ]
        if rivals and not self._source.tags(schema):
            for index in blurred:
                last = {"allOf": [result["oneOf"][index]], "not": {"anyOf": rivals}}
                result["oneOf"][index] = to_node(last, schema.at("oneOf"))

    def _hide(self, result: Node, hidden: frozenset[str]) -> None:
        result[HIDDEN_PROPERTIES] = sorted(hidden)
        if properties := result.child("properties"):
            properties.update(dict.fromkeys(hidden & properties.keys(), False))
        if "required" in result:
            result["required"] = [name for name in result["required"] if name not in hidden]
        if "$ref" in result:
            target = self._source.target(result)
            # A base may require what only this schema hides, so it needs a copy of its own.
            if (hidden - self._hidden_properties(target)) & self._source.required(target):
                del result["$ref"]
                result["allOf"] = [self.of(target, hidden), *result.get("allOf", ())]

    def _pin_tags(self, schema: Node, result: Node) -> None:
        if tags := self._source.tags(schema):
            keyword = next(keyword for keyword in CHOICES if keyword in schema)
            for index, values in enumerate(tags.values):
                branch = schema[keyword][index]
                own = self._source.properties(branch).get(tags.property, ())
                pin: dict[str, Any] = {"properties": {tags.property: {"enum": list(values)}}}
                if index == tags.default:
                    taken = [tag for others in tags.values for tag in others]
                    pin = {"properties": {tags.property: {"not": {"enum": taken}} if taken else {}}}
                elif values and tags.default is not None:
                    pin["required"] = [tags.property]
                elif not values or self._source.values(*own) == list(values):
                    continue
                pinned = {"allOf": [result[keyword][index]], **pin}
                result[keyword][index] = to_node(pinned, schema.at(keyword))


def withheld_wholes(schemas: Schemas, schema: Schema, direction: Direction) -> list[Schema]:
    """The schemas of the values that may not travel, where there is no key to leave out.

    An operation that asks for a `readOnly` object or scalar as its body is taken at its word.
    """
    if direction == "request" and schemas.types(schema) - {"null"} != {"array"}:
        return []
    return _withheld(schemas, schema, direction)


def withheld_items(
    schemas: Schemas, holder: Node, items: Iterable[Schema], direction: Direction
) -> list[Schema]:
    """The schemas of the items that a list loses. One that has the keyword goes or stays whole."""
    if HIDING_KEYWORD[direction] in holder:
        return []
    return [own for item in items for own in _withheld(schemas, item, direction)]


def _withheld(schemas: Schemas, schema: Schema, direction: Direction) -> list[Schema]:
    keyword = HIDING_KEYWORD[direction]
    is_hidden = schemas.annotation(keyword, schema)
    return [schema] if is_hidden else [*schemas.members_with(keyword, schema)]


def _spell_out_format(schema: Node) -> None:
    if (bits := _INTEGER_BITS.get(schema["format"])) and "integer" in declared_types(schema):
        bound = 2 ** (bits - 1)
        schema["minimum"] = max(schema.get("minimum", -bound), -bound)
        schema["maximum"] = min(schema.get("maximum", bound - 1), bound - 1)
    elif schema["format"] == "byte":
        schema.setdefault("pattern", BASE64)
