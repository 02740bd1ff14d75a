"""Turns a base schema with a discriminator into an explicit union of its subtypes."""

from collections import defaultdict
from collections.abc import Sequence

from apivow.contract.names import Claim, settle
from apivow.contract.nodes import Node, Schema, copied, reference, referenced_name, to_node
from apivow.contract.schemas import CHOICES, branches_of, descendants


def spell_out_subtypes(components: Node, roots: Sequence[Schema]) -> None:
    """Afterwards a reference to `Pet` leads to `AnyPet`, except where a subtype extends `Pet`."""
    children: defaultdict[str, list[str]] = defaultdict(list)
    for name, schema in components.items():
        for member in _bases(schema):
            children[referenced_name(member["$ref"])].append(name)
    bases = {
        name: base
        for name, base in components.items()
        if isinstance(base, Node) and "discriminator" in base and name in children
    }
    if not bases:
        return
    choices = [node for root in roots for node in descendants(root) if "oneOf" in node]
    unions = {}
    for name, base in bases.items():
        _lend_discriminator(base["discriminator"], [name, *_subtypes(name, children)], choices)
        if branches_of(base):
            _detach_subtypes(name, components)
        else:
            unions[name] = _union(name, base, _subtypes(name, children))
    if not unions:
        return
    claims = {(name,): Claim(f"Any{name}", name, rank=1) for name in unions}
    names = settle({**claims, **{(name, name): Claim(name, name) for name in components}})
    nodes = [node for root in roots for node in descendants(root)]
    fixed = {id(base) for schema in components.values() for base in _bases(schema)}
    fixed |= {
        id(branch) for node in nodes if "discriminator" in node for branch in branches_of(node)
    }
    fixed |= {id(member) for node in nodes for member in _bases(node) if len(node["allOf"]) > 1}
    for node in nodes:
        if "$ref" in node and id(node) not in fixed:
            name = referenced_name(node["$ref"])
            if name in unions:
                node["$ref"] = reference(names[name,])
    components.update({names[name,]: union for name, union in unions.items()})


def _bases(schema: Schema) -> list[Node]:
    members = schema.get("allOf", ()) if isinstance(schema, Node) else ()
    return [member for member in members if isinstance(member, Node) and "$ref" in member]


def _subtypes(name: str, children: dict[str, list[str]]) -> list[str]:
    found = [name]
    for parent in found:
        found += [child for child in children.get(parent, ()) if child not in found]
    return sorted(found[1:])


def _lend_discriminator(discriminator: Node, family: list[str], unions: list[Node]) -> None:
    """A `oneOf` of subtypes is told apart as their base is. springdoc and Swashbuckle write so."""
    known = set(map(reference, family))
    for union in unions:
        refs = {part.get("$ref") if isinstance(part, Node) else None for part in union["oneOf"]}
        if len(refs) > 1 and refs <= known and "discriminator" not in union:
            lent = union["discriminator"] = discriminator.without("mapping")
            if mapping := discriminator.child("mapping"):
                lent["mapping"] = mapping.derive({k: to for k, to in mapping.items() if to in refs})


def _union(name: str, base: Node, subtypes: list[str]) -> Node:
    discriminator = base.pop("discriminator")
    mapping = discriminator.child("mapping")
    refs = [reference(subtype) for subtype in (*subtypes, name)]
    refs = list(dict.fromkeys([*refs, *mapping.values()]))
    union = {"oneOf": [{"$ref": ref} for ref in refs], "discriminator": discriminator}
    return Node(to_node(union, discriminator.position), discriminator.position)


def _detach_subtypes(name: str, components: Node) -> None:
    """Where `Pet` lists `Cat` and `Cat` extends `Pet`, `Cat` takes only what the cats share."""
    base = components[name]
    listed = {branch.get("$ref") for branch in branches_of(base) if isinstance(branch, Node)}
    for child_name, child in components.items():
        for member in _bases(child) if reference(child_name) in listed else ():
            if member["$ref"] == reference(name):
                del member["$ref"]
                member.update(copied(base.without(*CHOICES, "discriminator", "description")))
