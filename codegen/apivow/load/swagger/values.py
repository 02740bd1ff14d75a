"""Parameters, form fields and headers, which Swagger describes without a `schema`."""

from typing import Any

from apivow.contract.diagnostics import ARRAY_STYLE, Report
from apivow.contract.extensions import KNOWN_VALUES, REGISTRY_KEYS
from apivow.contract.nodes import Node

SCHEMA_KEYS = (
    *("type", "format", "items", "default", "enum", "pattern", "multipleOf", "uniqueItems"),
    *("maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum"),
    *("maxLength", "minLength", "maxItems", "minItems", "x-nullable"),
    *(KNOWN_VALUES, *REGISTRY_KEYS),
)
_QUERY_STYLES = {
    "csv": {"style": "form", "explode": False},
    "ssv": {"style": "spaceDelimited", "explode": False},
    "pipes": {"style": "pipeDelimited", "explode": False},
    "multi": {},
}


def parameter_of(node: Any, report: Report) -> Any:
    """Or a response's header."""
    if not isinstance(node, Node) or "$ref" in node:
        return node
    parameter = node.without(*SCHEMA_KEYS, "collectionFormat")
    if schema := schema_of(node):
        parameter.put("schema", schema, schema.position)
    for key, value in style_of(node, report).items():
        parameter.put(key, value, node.at("collectionFormat"))
    return parameter


def schema_of(node: Node) -> Node:
    """Some exporters write a `schema` too, as for a body. Then both hold."""
    schema = node.derive({key: value for key, value in node.items() if key in SCHEMA_KEYS})
    if isinstance(items := schema.get("items"), Node):
        schema["items"] = items.without("collectionFormat")
    if isinstance(stated := node.get("schema"), Node):
        return node.derive({"allOf": [stated, schema]}) if schema else stated
    return schema


def styles_for(node: Node) -> dict[str, Any]:
    """By `collectionFormat`, those that OpenAPI 3 has for its location."""
    return _QUERY_STYLES if node.get("in") in ("query", "formData") else {"csv": {}}


def style_of(node: Node, report: Report) -> dict[str, object]:
    """How an array is written. Swagger's default is commas, and OpenAPI 3's a repeated name."""
    if "array" not in (node.get("type"), node.child("schema").get("type")):
        return {}
    name, location = node.get("collectionFormat", "csv"), node.get("in", "header")
    styles = styles_for(node)
    if node.child("items").get("type") == "array":
        message = "OpenAPI 3 has no style for an array of arrays, so apivow cannot serve one."
        report.error(ARRAY_STYLE, node.at("items"), message, "Make each item a string.")
    if not isinstance(name, str) or name not in styles:
        message = f"OpenAPI 3 has no style for `collectionFormat: {name}` in a {location}."
        fix = f"Use {' or '.join(styles)}, or make it a string and split it in the handler."
        report.error(ARRAY_STYLE, node.at("collectionFormat"), message, fix)
        return {}
    return {key: node.get(key, value) for key, value in styles[name].items()}
