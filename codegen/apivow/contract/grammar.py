"""Which OpenAPI object holds which. `[kind]` is a list of that kind, and `{kind}` a map."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from apivow.contract.nodes import Node

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
SECTIONS = {
    "schema": "schemas",
    "response": "responses",
    "parameter": "parameters",
    "example": "examples",
    "requestBody": "requestBodies",
    "header": "headers",
    "securityScheme": "securitySchemes",
    "link": "links",
    "callback": "callbacks",
}
"""The kinds that stay references in a bundled document, and where under `components` they live."""

SET_ASIDE = "x-apivow-set-aside"
"""In a document that is loaded to be compared: the keys of an object that had a harmless flaw cut
out of them, or were cut out themselves, with their values as written."""

_VALUE = {"schema": "schema", "content": "{mediaType}", "examples": "{example}"}
_FIELDS = {
    "document": {
        "info": "info",
        "paths": "paths",
        "webhooks": "{pathItem}",
        "components": "components",
    },
    "components": {
        **{section: f"{{{kind}}}" for kind, section in SECTIONS.items()},
        "pathItems": "{pathItem}",
        "mediaTypes": "{mediaType}",
    },
    "pathItem": {
        **dict.fromkeys(METHODS, "operation"),
        "additionalOperations": "{operation}",
        "parameters": "[parameter]",
    },
    "operation": {
        "parameters": "[parameter]",
        "requestBody": "requestBody",
        "responses": "responses",
        "callbacks": "{callback}",
    },
    "parameter": _VALUE,
    "header": _VALUE,
    "requestBody": {"content": "{mediaType}"},
    "response": {"headers": "{header}", "content": "{mediaType}", "links": "{link}"},
    "mediaType": {
        "schema": "schema",
        "itemSchema": "schema",
        "examples": "{example}",
        "encoding": "{encoding}",
    },
    "encoding": {"headers": "{header}"},
}
_EXTENSIBLE_MAPS = {"paths": "pathItem", "callback": "pathItem", "responses": "response"}


def as_written(node: Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(node, Node) and SET_ASIDE in node:
        return node.derive(node.without(SET_ASIDE) | node.child(SET_ASIDE))
    return node


@lru_cache(maxsize=4096)
def kind_under(kind: str, key: str | int) -> str | None:
    if kind[0] in "[{":
        return kind[1:-1] if isinstance(key, int) == (kind[0] == "[") else None
    if kind in _EXTENSIBLE_MAPS:
        return None if str(key).startswith("x-") else _EXTENSIBLE_MAPS[kind]
    return _FIELDS.get(kind, {}).get(str(key))


def children(kind: str, holder: Any) -> Iterator[tuple[Any, str]]:
    """The keys of an object that hold other objects, each with their kind."""
    for key in list(holder) if isinstance(holder, Node) else range(len(holder)):
        if isinstance(holder[key], (Node, list)) and (child_kind := kind_under(kind, key)):
            yield key, child_kind


def places(kind: str, holder: Any) -> Iterator[tuple[Any, Any, str]]:
    """The holder, key and kind of every object below, down to the top of each schema."""
    # Not by recursion, which would pass each place up through a generator for each level.
    levels = [(holder, children(kind, holder))]
    while levels:
        holder, remaining = levels[-1]
        for key, child_kind in remaining:
            if isinstance(holder[key], Node):
                yield holder, key, child_kind
            if child_kind != "schema":
                levels.append((holder[key], children(child_kind, holder[key])))
                break
        else:
            levels.pop()


def operations_of(item: Node) -> list[Node]:
    usual = [item[method] for method in METHODS if method in item]
    return [*usual, *item.child("additionalOperations").values()]


def objects(document: Node, *kinds: str) -> Iterator[Node]:
    return (holder[key] for holder, key, kind in places("document", document) if kind in kinds)
