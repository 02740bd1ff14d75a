"""The `x-` keys by which Swagger's schemas say what OpenAPI 3 has keywords for."""

from apivow.contract.grammar import objects
from apivow.contract.nodes import Node, reference, referenced_name, to_node
from apivow.contract.schemas import descendants

_TAG_KEYS = ("x-ms-discriminator-value", "x-discriminator-value")


def respell_extensions(document: Node) -> None:
    """For a bundled document, whose schemas are all in reach."""
    for schema in descendants(*objects(document, "schema")):
        if "x-nullable" in schema:
            schema.put("nullable", schema.pop("x-nullable"), schema.at("x-nullable"))
    components = document.child("components").child("schemas")
    for name in components:
        subtype = components.child(name)
        for key in (key for key in _TAG_KEYS if key in subtype):
            if base := _discriminated_base(name, components):
                if isinstance(tag := base["discriminator"], str):
                    base["discriminator"] = to_node({"propertyName": tag}, base.at("discriminator"))
                discriminator = base.child("discriminator")
                mapping = discriminator["mapping"] = discriminator.child("mapping")
                mapping.put(str(subtype.pop(key)), reference(name), subtype.at(key))


def _discriminated_base(name: str, components: Node) -> Node | None:
    """The nearest with a discriminator that the schema extends, or else the schema itself."""
    lineage = [name]
    for member in lineage:
        parts = components.child(member).get("allOf")
        for part in parts if isinstance(parts, list) else ():
            if isinstance(part, Node) and "$ref" in part:
                parent = referenced_name(part["$ref"])
                lineage += [] if parent in lineage else [parent]
    bases = (components.child(member) for member in (*lineage[1:], name))
    return next((base for base in bases if "discriminator" in base), None)
