"""The ways in which exporters write "or null", where the letter of the schema says otherwise."""

from collections.abc import Iterable
from typing import Any

from apivow.contract.nodes import Node, Schema, to_node
from apivow.contract.schemas import ANNOTATIONS, CHOICES, IN_PLACE, Schemas, descendants


def respell_nullable(schema: Node) -> Node:
    """OpenAPI 3.0's `nullable`, as JSON Schema."""
    if not (isinstance(schema.get("nullable"), bool) and schema.pop("nullable")):
        return schema
    if schema.keys() & {"$ref", "const", *IN_PLACE}:
        notes = notes_of(schema)
        rest, null = schema.without(*notes), to_node({"type": "null"}, schema.at("nullable"))
        return schema.derive({**notes, "anyOf": [*_alternatives(rest), null]})
    types = schema.get("type", "null")
    types = [types] if isinstance(types, str) else types
    if isinstance(types, list) and "null" not in types:
        schema["type"] = [*types, "null"]
    if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema


def lift_nullable_branches(schema: Node) -> None:
    """A bare `{nullable: true}` beside other branches stands for null, not for any value."""
    for keyword in (*CHOICES, "allOf"):
        if isinstance(branches := schema.get(keyword), list):
            others = [branch for branch in branches if not _is_bare_nullable(branch)]
            if others and len(others) < len(branches):
                notes = [notes_of(branch) for branch in branches if _is_bare_nullable(branch)]
                if keyword == "allOf":  # There its annotations speak for the whole.
                    schema.update({key: note[key] for note in notes for key in note} | schema)
                schema[keyword], schema["nullable"] = others, True


def admit_listed_nulls(roots: Iterable[Schema], components: Node) -> None:
    """A `oneOf` with a branch for null takes it, even if another branch does too."""
    schemas = Schemas(components)
    unions = [
        union
        for union in descendants(*roots)
        if any(map(_is_null, union.get("oneOf", ())))
        and sum("null" in schemas.types(branch) for branch in union["oneOf"]) > 1
    ]
    for union in unions:
        null = next(filter(_is_null, union["oneOf"]))
        others = [branch for branch in union.pop("oneOf") if not _is_null(branch)]
        if len(others) > 1:
            tag = {"discriminator": union.pop("discriminator")} if "discriminator" in union else {}
            others = [union.derive({"oneOf": others, **tag})]
        if "anyOf" in union:
            union["allOf"] = [*union.get("allOf", ()), union.derive({"anyOf": [*others, null]})]
        elif not any(branch is True or branch == {} for branch in others):
            union["anyOf"] = [*others, null]


def _alternatives(schema: Node) -> list[Any]:
    """A union of one is its member."""
    if len(schema) == 1 and (keyword := next(iter(schema))) in CHOICES:
        branches = schema[keyword]
        if isinstance(branches, list) and len(branches) == 1:
            return branches
    return [schema]


def notes_of(schema: Node) -> dict[str, Any]:
    """Its annotations and extensions."""
    return {k: v for k, v in schema.items() if k in ANNOTATIONS or k.startswith("x-")}


def _is_bare_nullable(branch: Any) -> bool:
    is_nullable = isinstance(branch, Node) and branch.get("nullable") is True
    return is_nullable and branch.keys() - notes_of(branch).keys() == {"nullable"}


def _is_null(branch: Schema) -> bool:
    if not isinstance(branch, Node):
        return False
    only_value = branch.get("enum") == [None] or branch.get("const", ...) is None
    return only_value or branch.get("type") in ("null", ["null"])
