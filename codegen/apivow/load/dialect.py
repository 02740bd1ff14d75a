"""Respells schemas of any OpenAPI version as JSON Schema 2020-12."""

from typing import Any

from apivow.contract.diagnostics import Report, nearest
from apivow.contract.nodes import Node, to_node
from apivow.contract.schemas import APPLICATORS, ASSERTIONS, CHOICES, IN_PLACE, map_subschemas
from apivow.load.patterns import mend_patterns

ANNOTATIONS = frozenset(
    {"title", "description", "example", "examples", "externalDocs", "xml", "$comment"}
    | {"default", "deprecated", "readOnly", "writeOnly"}
)
_KEYWORDS = (
    ANNOTATIONS
    | APPLICATORS
    | ASSERTIONS
    | {"$ref", "nullable", "discriminator", "contentMediaType", "contentEncoding"}
)
_IDENTIFIERS = ("$id", "$schema", "$anchor", "$recursiveAnchor", "$dynamicAnchor")
_PLAIN_KEYWORDS = ANNOTATIONS | {"type", "enum", "minimum", "maximum", "minLength", "maxLength"}
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "null")
_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}


class Dialect:
    def __init__(self, openapi_version: str, report: Report) -> None:
        self._is_3_0 = openapi_version.startswith("3.0")
        self._report = report

    def upgrade(self, schema: Any, *, is_fragment: bool = False) -> Any:
        """`is_fragment`: the schema only adds conditions to one that settles the type."""
        if not isinstance(schema, Node) or _is_plain(schema):
            return schema
        schema = schema.without(*_IDENTIFIERS)
        self._check_keywords(schema)
        self._respell(schema)
        if "properties" in schema and "type" not in schema and not is_fragment:
            schema["type"] = "object"
        is_settled = is_fragment or "type" in schema

        def upgrade_child(keyword: str, child: Any) -> Any:
            is_condition = keyword in IN_PLACE and keyword not in ("allOf", *CHOICES)
            return self.upgrade(
                child, is_fragment=is_condition or (keyword in IN_PLACE and is_settled)
            )

        schema = map_subschemas(schema, upgrade_child)
        if isinstance(schema.get("nullable"), bool) and schema.pop("nullable"):
            return _or_null(schema)
        return schema

    def _check_keywords(self, schema: Node) -> None:
        for key in schema.keys() - _KEYWORDS:
            if key == "$dynamicRef":
                message = "`$dynamicRef` is not supported."
                self._report.error("unsupported", schema.at(key), message, "Use `$ref`.")
            elif not key.startswith("x-") and (meant := nearest(key, _KEYWORDS)):
                message = f"`{key}` is not a schema keyword, so it has no effect."
                fix = f"Did you mean `{meant}`?"
                self._report.warn("unknown-keyword", schema.at(key), message, fix)
        if self._is_3_0 and "$ref" in schema:
            for key in schema.keys() & (APPLICATORS | ASSERTIONS):
                del schema[key]
                message = f"OpenAPI 3.0 ignores `{key}` beside `$ref`."
                fix = "Put the reference in an `allOf`."
                self._report.warn("ignored-keyword", schema.at(key), message, fix)

    def _respell(self, schema: Node) -> None:
        for exclusive, inclusive in _BOUNDS.items():
            is_flag = isinstance(schema.get(exclusive), bool)
            if is_flag and schema.pop(exclusive) and inclusive in schema:
                schema[exclusive] = schema.pop(inclusive)
        if isinstance(schema.get("items"), list):
            schema["prefixItems"] = schema.pop("items")
            if "additionalItems" in schema:
                schema["items"] = schema.pop("additionalItems")
        if schema.get("type") == "file":
            schema.update(type="string", format="binary")
        if schema.get("format") == "int-or-string":
            schema["type"] = ["integer", "string"]
        if isinstance(tag := schema.get("discriminator"), str):
            schema["discriminator"] = to_node({"propertyName": tag}, schema.at("discriminator"))
        if isinstance(types := schema.get("type"), list):
            schema["type"] = ["null" if name is None else name for name in types]
        if isinstance(names := schema.get("required"), list):
            schema["required"] = list({repr(name): name for name in names}.values())
        if "properties" in schema:
            self._gather_required(schema)
        mend_patterns(schema, self._report)

    def _gather_required(self, schema: Node) -> None:
        for name, child in schema.child("properties").items():
            if isinstance(child, Node) and isinstance(child.get("required"), bool):
                message = "`required` on a property is read as an entry in its object's list."
                fix = f"List `{name}` in the object's `required` if it is required."
                self._report.warn("required-flag", child.at("required"), message, fix)
                if child.pop("required") and isinstance(schema.setdefault("required", []), list):
                    schema["required"] += [] if name in schema["required"] else [name]


def _is_plain(schema: Node) -> bool:
    """Whether it is spelled alike in every version, as most are."""
    if "$ref" in schema:
        return len(schema) == 1
    return schema.keys() <= _PLAIN_KEYWORDS and schema.get("type") in _PLAIN_TYPES


def _or_null(schema: Node) -> Node:
    if schema.keys() & {"$ref", "const", *IN_PLACE}:
        notes = {k: v for k, v in schema.items() if k in ANNOTATIONS or k.startswith("x-")}
        null = to_node({"type": "null"}, schema.at("nullable"))
        return schema.derive({**notes, "anyOf": [schema.without(*notes), null]})
    types = schema.get("type", "null")
    types = [types] if isinstance(types, str) else types
    if isinstance(types, list) and "null" not in types:
        schema["type"] = [*types, "null"]
    if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema
