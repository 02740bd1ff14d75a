"""Respells schemas of any OpenAPI version as JSON Schema 2020-12."""

from typing import Any

from apivow.contract.diagnostics import Report, nearest
from apivow.contract.names import words
from apivow.contract.nodes import Node, to_node
from apivow.contract.schemas import (
    ANNOTATIONS,
    APPLICATORS,
    ASSERTIONS,
    CHOICES,
    IN_PLACE,
    map_subschemas,
)
from apivow.load.drafts import OLDER_KEYWORDS
from apivow.load.nulls import lift_nullable_branches, respell_nullable
from apivow.load.patterns import mend_patterns

_KEYWORDS = (
    ANNOTATIONS
    | APPLICATORS
    | ASSERTIONS
    | {"$ref", "nullable", "discriminator", "contentMediaType", "contentEncoding"}
)
# These bind in early drafts, in Swagger or in Ajv, so their author expects them to here.
_UNENFORCED = OLDER_KEYWORDS | (
    {"requires", "optional", "maxDecimal", "minimumCanEqual", "maximumCanEqual"}
    | {"formatMinimum", "formatMaximum", "formatExclusiveMinimum", "formatExclusiveMaximum"}
    | {"patternRequired", "propertyDependencies", "uniqueItemProperties", "collectionFormat"}
)
_FORMATS = {
    name.replace("-", ""): name
    for name in (
        *("date", "date-time", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri"),
        *("uri-reference", "uuid", "int32", "int64", "byte", "binary", "password", "decimal"),
    )
}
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

        return respell_nullable(map_subschemas(schema, upgrade_child))

    def _check_keywords(self, schema: Node) -> None:
        for key in schema.keys() - _KEYWORDS:
            if key == "$dynamicRef":
                message = "`$dynamicRef` is not supported."
                self._report.error("unsupported", schema.at(key), message, "Use `$ref`.")
            elif key in _UNENFORCED:
                message = f"`{key}` has no effect as it is written here."
                fix = "Say it in JSON Schema 2020-12, or remove it."
                self._report.warn("ignored-keyword", schema.at(key), message, fix)
            elif not key.startswith("x-") and (meant := nearest(key, _KEYWORDS)):
                message = f"`{key}` is not a schema keyword, so it has no effect."
                fix = f"Did you mean `{meant}`?"
                self._report.warn("unknown-keyword", schema.at(key), message, fix)
        if isinstance(name := schema.get("format"), str):
            meant = _FORMATS.get("".join(words(name)).lower(), name)
            if meant != name:
                message, fix = f"The format `{name}` has no effect.", f"Did you mean `{meant}`?"
                self._report.warn("unknown-format", schema.at("format"), message, fix)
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
        for keyword in ("allOf", *CHOICES, "prefixItems"):
            if schema.get(keyword) == []:
                del schema[keyword]
                message = f"`{keyword}` lists nothing, so it is left out."
                self._report.warn("blank", schema.at(keyword), message, "Remove it.")
        lift_nullable_branches(schema)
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
