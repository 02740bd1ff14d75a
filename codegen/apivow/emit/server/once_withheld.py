"""What a response can still be held to, where a valid value may have lost keys that counted.

A `writeOnly` key is always gone. A `readOnly` one is gone unless the handler has supplied it.
"""

from typing import Any

from apivow.common.schema_marks import HIDDEN_PROPERTIES
from apivow.contract.nodes import Node
from apivow.contract.schemas import Schemas, descendants, subschemas

_ITEMS = ("items", "prefixItems", "unevaluatedItems")


def once_withheld(schemas: Schemas, schema: Node, holder: Node) -> dict[str, Any]:
    """By keyword, the schema that takes its place. All are of a response's view."""
    rest = {}
    if least := schema.get("minProperties"):
        rest["minProperties"] = _least_properties(schemas, holder, least)
    if schema.get("uniqueItems"):
        rest["uniqueItems"] = _uniqueness(schemas, holder)
    return {keyword: own for keyword, own in rest.items() if own is not None}


def _least_properties(schemas: Schemas, holder: Node, least: int) -> Any:
    parts = schemas.possible_parts([holder])
    write_only = {name for part in parts for name in part.get(HIDDEN_PROPERTIES, ())}
    read_only = sorted(schemas.names_with("readOnly", *parts))
    if not (write_only or read_only):
        return None
    return {
        "if": {"required": read_only},
        "then": {"minProperties": max(0, least - len(write_only))},
        "else": {"minProperties": max(0, least - len(write_only) - len(read_only))},
    }


def _uniqueness(schemas: Schemas, holder: Node) -> Any:
    parts = schemas.possible_parts([holder])
    items = [child for part in parts for keyword, child in subschemas(part) if keyword in _ITEMS]
    roots = [*items, *(schemas.components[name] for name in schemas.reachable(items))]
    nodes = list(descendants(*roots))
    if any(HIDDEN_PROPERTIES in node or node.get("writeOnly") for node in nodes):
        return True
    if not any(node.get("readOnly") for node in nodes):
        return None
    read_only = sorted(schemas.names_with("readOnly", *schemas.possible_parts(items)))
    return not read_only or {
        "if": {"items": {"required": read_only}},
        "then": {"uniqueItems": True},
    }
