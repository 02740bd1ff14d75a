"""`readOnly` and `writeOnly`, where exporters write them inside a property's schema."""

from collections.abc import Iterable

from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import Schemas, branches_of, descendants


def lift_access_keywords(roots: Iterable[Schema], components: Node) -> None:
    """pydantic writes an optional secret as `anyOf: [{writeOnly: true}, {type: "null"}]`."""
    schemas = Schemas(components)
    nodes = [node for root in roots for node in descendants(root)]
    for keyword in ("readOnly", "writeOnly"):
        if not any(node.get(keyword) for node in nodes):
            continue
        holders = [(node, held) for node in nodes if (held := _held(node, keyword))]
        while marked := [
            node
            for node, held in holders
            if keyword not in node and _all_have(keyword, held, schemas)
        ]:
            for node in marked:
                node[keyword] = True


def _all_have(keyword: str, held: list[Schema], schemas: Schemas) -> bool:
    """Null needs none."""
    return any(part.get(keyword) for part in schemas.parts(*held)) and all(
        schemas.annotation(keyword, schema) or schemas.types(schema) == {"null"} for schema in held
    )


def _held(schema: Node, keyword: str) -> list[Schema]:
    """The schemas of all that it can hold. A list of `readOnly` items may be sent."""
    if branches := branches_of(schema):
        return branches
    if keyword == "readOnly" or not schema.keys().isdisjoint(("properties", "allOf", "$ref")):
        return []
    if "items" in schema:
        return [schema["items"], *schema.get("prefixItems", ())]
    if schema.get("additionalProperties"):
        return [schema["additionalProperties"], *schema.child("patternProperties").values()]
    return []
