"""Respells what only OpenAPI 3.2 allows, under `x-oai-` keys that 3.1 tools pass over."""

from typing import Any

from apivow.contract.grammar import places
from apivow.contract.nodes import Node

_ADDED = {
    "pathItem": ("query", "additionalOperations"),
    "mediaType": ("itemSchema", "description", "prefixEncoding", "itemEncoding"),
    "encoding": ("encoding", "prefixEncoding", "itemEncoding"),
    "example": ("dataValue", "serializedValue"),
    "response": ("summary",),
    "header": ("allowReserved",),
    "link": ("server",),
    "securityScheme": ("deprecated", "oauth2MetadataUrl"),
}


def backport(document: Node) -> None:
    document.pop("$self", None)
    for node, kind in [(holder[key], kind) for holder, key, kind in places("document", document)]:
        if "$ref" in node:
            continue
        if kind == "response":
            node.setdefault("description", node.get("summary", ""))
        elif kind == "example" and "dataValue" in node and "externalValue" not in node:
            node["value"] = node["dataValue"]
        elif kind == "parameter":
            _backport_parameter(node)
        elif kind == "securityScheme":
            _set_aside(node.child("flows"), "deviceAuthorization")
        elif kind in ("pathItem", "operation"):
            _backport_servers(node)
        _set_aside(node, *_ADDED.get(kind, ()))
    _backport_servers(document)
    for tag in document.get("tags", ()):
        _set_aside(tag, "summary", "parent", "kind")


def backport_schema(schema: Node) -> None:
    if "discriminator" in schema or "xml" in schema:
        _set_aside(schema.child("discriminator"), "defaultMapping")
        _set_aside(schema.child("xml"), "nodeType")


def _backport_parameter(node: Node) -> None:
    if node["in"] != "query":
        _set_aside(node, "allowReserved", "allowEmptyValue")
    if node.get("style") == "cookie":
        _set_aside(node, "style")
    if node["in"] == "querystring":
        # The nearest thing is an exploded object, which is what a query parameter defaults to.
        node["schema"] = next(iter(node["content"].values())).get("schema", {})
        _set_aside(node, "in", "content")
        node["in"] = "query"
    if "content" in node:
        _set_aside(node, "example", "examples")


def _backport_servers(holder: Node) -> None:
    for server in holder.get("servers", ()):
        _set_aside(server, "name")


def _set_aside(node: dict[str, Any], *keys: str) -> None:
    for key in keys:
        if key in node:
            node[f"x-oai-{key}"] = node.pop(key)
