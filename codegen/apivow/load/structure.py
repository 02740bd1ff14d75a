"""Holds a document to the OpenAPI and JSON Schema meta-schemas."""

import json
from collections.abc import Iterable
from functools import cache, partial
from importlib.resources import files
from typing import Any

from jsonschema_rs import Draft202012Validator, Validator

from apivow.contract.diagnostics import Report
from apivow.contract.extensions import ERROR_ROLE, REGISTRY_KEYS, RENAMED_FROM, RENAMED_VALUES
from apivow.contract.grammar import METHODS, SET_ASIDE, kind_under
from apivow.contract.nodes import Node, copied
from apivow.contract.schemas import descendants
from apivow.load.conformance import Violation, conform, format_schemas, property_names, value_at

# 3.2 takes all that 3.0 and 3.1 do. The OpenAPI Initiative's: see licenses/openapi-schema.txt.
_META_SCHEMA = files("apivow.load") / "openapi-3.2.json"
_FOR_READERS = frozenset(
    {"info", "title", "summary", "description", "externalDocs", "tags", "servers", "links"}
    | {"example", "examples", "flows", "bearerFormat", "xml", "$comment", "jsonSchemaDialect"}
)
_BINDING = {*METHODS, "security", "parameters", "requestbody", "responses", "content", "schema"}
_ERROR_ROLES = [
    *("message", "code", "status", "field", "retry_after", "request_id"),
    *("path", "violations"),
]
SCHEMA_KEYS: dict[str, Any] = {
    **{key: {"type": "string"} for key in REGISTRY_KEYS},
    RENAMED_FROM: {"type": "string"},
    RENAMED_VALUES: {"type": "object", "additionalProperties": {"type": "string"}},
    ERROR_ROLE: {"enum": _ERROR_ROLES},
}
_SCHEMA_RULES = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$id": "urn:apivow:schema",
    "$dynamicAnchor": "meta",
    "$ref": "https://json-schema.org/draft/2020-12/schema",
    "properties": {
        "nullable": {"type": "boolean"},
        **SCHEMA_KEYS,
        "discriminator": {
            "type": "object",
            "required": ["propertyName"],
            "properties": {"propertyName": {"type": "string"}, "mapping": {"type": "object"}},
        },
    },
}


def check_document(document: Node, report: Report, *, to_compare: bool = False) -> None:
    def is_harmless(violation: Violation) -> bool:
        place = _harmless_place(document, violation)
        if place and to_compare:
            holder, key = place
            holder.setdefault(SET_ASIDE, holder.derive({})).setdefault(key, copied(holder[key]))
        return place is not None

    validator, keys = _document_rules()
    conform(document, validator, report, is_harmless, keys)


def check_schemas(roots: Iterable[Node], report: Report) -> None:
    rules = Draft202012Validator(_SCHEMA_RULES, offline=True)
    for schema in roots:
        conform(schema, rules, report, partial(_is_note, schema))


@cache
def _document_rules() -> tuple[Validator, frozenset[str]]:
    schema = json.loads(_META_SCHEMA.read_bytes())
    del schema["properties"]["openapi"]["pattern"], schema["anyOf"]
    del schema["$defs"]["components"]["patternProperties"]
    extensions = format_schemas()["operation"]
    schema["$defs"]["operation"]["properties"] |= extensions["properties"]
    return Draft202012Validator(schema, offline=True), frozenset(property_names(schema))


def _harmless_place(document: Node, violation: Violation) -> tuple[Node, str] | None:
    """The object and the key that the violation lies under, if it leaves the contract clear."""
    kind = "document"
    value: Any = document
    for depth, key in enumerate(violation.path):
        holder, value = value, value[key]
        is_field = kind[0] not in "[{" and kind not in ("paths", "responses", "callback")
        if is_field and key in _FOR_READERS:
            return holder, str(key)
        if not (inner := kind_under(kind, key)):
            # An unknown key changes nothing, unless it is a slip for one that would.
            is_stray = is_field and violation.meant is not None and depth == len(violation.path) - 1
            # A security scheme has no optional key that binds, so a slip there leaves a gap.
            is_slip = violation.meant not in {"", *_FOR_READERS} and kind != "securityScheme"
            is_harmless = is_stray and not is_slip and not _binds(key, value)
            return (holder, str(key)) if is_harmless else None
        kind = inner
    return None


def _binds(key: str | int, value: Any) -> bool:
    """Whether ignoring a misspelled or misplaced key would lose an operation or a rule."""
    holds_rules = isinstance(value, Node) and not _BINDING.isdisjoint(value)
    return holds_rules or str(key).startswith("/") or str(key).lower() in _BINDING


def _is_note(schema: Node, violation: Violation) -> bool:
    holder = value_at(schema, violation.path[:-1])
    is_keyword = any(node is holder for node in descendants(schema))
    return is_keyword and bool(_FOR_READERS.intersection(violation.path[-1:]))
