"""`readOnly` and `writeOnly`, where exporters write them inside a property's schema."""

import math
from collections.abc import Iterable

from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import APPLICATORS, Schemas, branches_of, descendants


def lift_access_keywords(roots: Iterable[Schema], components: Node) -> None:
    """pydantic writes an optional secret as `anyOf: [{writeOnly: true}, {type: "null"}]`."""
    schemas = Schemas(components)
    nodes = list(descendants(*roots))
    for keyword in ("readOnly", "writeOnly"):
        if not any(node.get(keyword) for node in nodes):
            continue
        holders = [
            (node, held, items)
            for node in nodes
            if not APPLICATORS.isdisjoint(node)
            for held, items in [(_held(node), _items(node, keyword))]
            if any(_may_have(keyword, inner) for inner in held + items)
        ]
        while marked := [
            node
            for node, held, items in holders
            if keyword not in node
            and (_all_have(keyword, held, schemas) or _any_has(keyword, items, schemas))
        ]:
            for node in marked:
                node[keyword] = True


def _may_have(keyword: str, schema: Schema) -> bool:
    return isinstance(schema, Node) and (
        keyword in schema or "$ref" in schema or not APPLICATORS.isdisjoint(schema)
    )


def _all_have(keyword: str, held: list[Schema], schemas: Schemas) -> bool:
    """Null needs none."""
    return any(part.get(keyword) for part in schemas.parts(*held)) and all(
        schemas.annotation(keyword, schema) or schemas.types(schema) == {"null"} for schema in held
    )


def _any_has(keyword: str, items: list[Schema], schemas: Schemas) -> bool:
    return any(
        schemas.annotation(keyword, item) or schemas.members_with(keyword, item) for item in items
    )


def _items(schema: Node, keyword: str) -> list[Schema]:
    """A list is withheld whole, since taking an item out would move the others."""
    if keyword == "readOnly":
        return []  # That would lose the items that may be written, so the others are pruned.
    rest = (schema[key] for key in ("items", "unevaluatedItems", "contains") if key in schema)
    return [*schema.get("prefixItems", ()), *rest]


def _held(schema: Node) -> list[Schema]:
    """The schemas of all that it can hold."""
    if branches := branches_of(schema):
        return branches
    if not schema.keys().isdisjoint(("properties", "allOf", "$ref")):
        return []
    if schema.get("additionalProperties"):
        return [schema["additionalProperties"], *schema.child("patternProperties").values()]
    prefix = schema.get("prefixItems", [])
    is_closed = schema.get("items") is False or schema.get("maxItems", math.inf) <= len(prefix)
    return list(prefix) if is_closed else [*prefix, schema.get("items", True)]
