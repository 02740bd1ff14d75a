"""Subtypes of a closed base, which by the letter of JSON Schema could add no property.

NSwag and Swashbuckle write `additionalProperties: false` at every level of a hierarchy.
"""

from apivow.common.schemas import flatten
from apivow.contract.nodes import Node, copied, to_node
from apivow.contract.schemas import Schemas
from apivow.load.nulls import notes_of


def open_closed_bases(components: Node) -> None:
    """Such a subtype gets open copies of its bases, and is closed to what no level declares."""
    schemas = Schemas(components)
    rewritten = {
        name: subtype
        for name, schema in components.items()
        if isinstance(schema, Node) and "allOf" in schema and (subtype := _subtype(schema, schemas))
    }
    for name, subtype in rewritten.items():
        components[name].clear()
        components[name].update(subtype)


def _subtype(schema: Node, schemas: Schemas) -> Node | None:
    own = {id(part) for part in flatten([schema], None)}
    parts, names = schemas.parts(schema), schemas.properties(schema).keys()
    closed = [part for part in parts if part.get("additionalProperties") is False]
    if (
        {id(part) in own for part in closed} != {True, False}
        or all(names <= part.child("properties").keys() for part in closed)
        or any("patternProperties" in part for part in parts)
    ):
        return None

    def opened(part: Node) -> Node:
        dropped = ["$ref", "allOf", *["additionalProperties"] * (part in closed)]
        if id(part) in own:
            return part.without(*dropped)
        inherited: Node = copied(part.without(*dropped, *notes_of(part), "discriminator"))
        return inherited

    subtype = opened(schema)
    subtype["allOf"] = [member for part in parts if part is not schema and (member := opened(part))]
    listed = to_node({name: {} for name in names}, schema.position)
    listed.update(schema.child("properties"))
    subtype.update(properties=listed, additionalProperties=False)
    return subtype
