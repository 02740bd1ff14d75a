"""Turns a base schema with a discriminator into an explicit union of its subtypes."""

from collections import defaultdict
from collections.abc import Container, Sequence

from apivow.common.graphs import closure
from apivow.common.schemas import flatten
from apivow.contract.names import Claim, settle
from apivow.contract.nodes import Node, Schema, copied, reference, referenced_name, to_node
from apivow.contract.schemas import CHOICES, Schemas, branches_of, descendants


def spell_out_subtypes(components: Node, roots: Sequence[Schema]) -> None:
    """Afterwards a reference to `Pet` leads to `AnyPet`, except where a subtype extends `Pet`."""
    _list_default_variants(roots)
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
    choices = [node for node in descendants(*roots) if "oneOf" in node]
    unions: dict[str, Node] = {}
    for name, base in bases.items():
        _lend_discriminator(base["discriminator"], [name, *_subtypes(name, children)], choices)
        unions |= _lower_unions(name, components, children)
        if branches_of(base):
            _detach_subtypes(name, components)
        else:
            unions[name] = _union([*_subtypes(name, children), name], base["discriminator"])
    for name in unions.keys() & bases.keys():
        del bases[name]["discriminator"]
    claims = {(name,): Claim(f"Any{name}", name, rank=1) for name in unions}
    names = settle({**claims, **{(name, name): Claim(name, name) for name in components}})
    nodes = list(descendants(*roots))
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
    for union in unions.values():
        _nest_unions(union, unions, names, components)
    components.update({names[name,]: union for name, union in unions.items()})
    alone = {referenced_name(n["$ref"]) for n in nodes if "$ref" in n and id(n) not in fixed}
    leaves = {leaf for name in bases for leaf in _subtypes(name, children) if leaf not in children}
    if referenced := leaves & alone:
        _pin_tags(referenced, [*nodes, *unions.values()], components)


def _pin_tags(leaves: set[str], nodes: list[Node], components: Node) -> None:
    """A subtype that nothing extends has no union to bind its tag, so it lists the tag itself."""
    schemas = Schemas(components)
    found: defaultdict[tuple[str, str], set[tuple[str, ...]]] = defaultdict(set)
    for union in nodes:
        if "discriminator" in union and (tags := schemas.tags(union)):
            for branch, values in zip(branches_of(union), tags.values, strict=True):
                for name in leaves.intersection(map(referenced_name, _references([branch]))):
                    found[name, tags.property].add(values)
    for (name, key), (values, *others) in found.items():
        declared = schemas.properties(leaf := components[name]).get(key, [])
        # A default variant takes any tag, and unions that disagree each bind their own.
        if values and not others and declared and schemas.values(*declared) != list(values):
            holder = next((part for part in flatten([leaf], None) if "properties" in part), leaf)
            own = holder.child("properties")
            pin = to_node({"enum": list(values)}, leaf.at("allOf"))
            holder["properties"] = own.derive({**own, key: pin.derive(own.child(key) | pin)})


def _bases(schema: Schema) -> list[Node]:
    members = schema.get("allOf", ()) if isinstance(schema, Node) else ()
    return [member for member in members if isinstance(member, Node) and "$ref" in member]


def _subtypes(name: str, children: dict[str, list[str]]) -> list[str]:
    return sorted(closure([name], lambda parent: children.get(parent, ()))[1:])


def _lend_discriminator(discriminator: Node, family: list[str], unions: list[Node]) -> None:
    """A `oneOf` of subtypes is told apart as their base is. springdoc and Swashbuckle write so."""
    known = set(map(reference, family))
    for union in unions:
        refs = {part.get("$ref") if isinstance(part, Node) else None for part in union["oneOf"]}
        if len(refs) > 1 and refs <= known and "discriminator" not in union:
            union["discriminator"] = _narrowed(discriminator, refs)


def _list_default_variants(roots: Sequence[Schema]) -> None:
    """A `defaultMapping` is one of the alternatives, whether or not they list it."""
    for node in [node for node in descendants(*roots) if "discriminator" in node]:
        default, branches = node.child("discriminator").get("defaultMapping"), branches_of(node)
        if default and branches and default not in _references(branches):
            branches.append(to_node({"$ref": default}, node.at("discriminator")))


def _references(branches: Sequence[Schema]) -> list[str]:
    return [branch["$ref"] for branch in branches if isinstance(branch, Node) and "$ref" in branch]


def _union(family: list[str], discriminator: Node) -> Node:
    refs = [*map(reference, family), *discriminator.child("mapping").values()]
    refs += [discriminator["defaultMapping"]] if "defaultMapping" in discriminator else []
    union = {
        "oneOf": [{"$ref": ref} for ref in dict.fromkeys(refs)],
        "discriminator": discriminator,
    }
    return Node(to_node(union, discriminator.position), discriminator.position)


def _narrowed(discriminator: Node, refs: Container[str | None]) -> Node:
    """For a union of only some of the subtypes."""
    narrowed = discriminator.without("mapping")
    if mapping := discriminator.child("mapping"):
        narrowed["mapping"] = mapping.derive({tag: to for tag, to in mapping.items() if to in refs})
    if narrowed.get("defaultMapping", "") not in refs:
        narrowed.pop("defaultMapping", None)
    return narrowed


def _lower_unions(name: str, components: Node, children: dict[str, list[str]]) -> dict[str, Node]:
    """A union for each schema in the middle of a hierarchy that has no discriminator of its own."""
    discriminator = components[name]["discriminator"]
    listed = _references(branches_of(components[name]))
    subtypes = _subtypes(name, children)
    own = [subtype for subtype in subtypes if "discriminator" in components[subtype]]
    governed = {member for base in own for member in (base, *_subtypes(base, children))}
    unions = {}
    for middle in (subtype for subtype in subtypes if subtype not in governed):
        family = [*_subtypes(middle, children), middle]
        family = [member for member in family if not listed or reference(member) in listed]
        if set(family) - {middle} and not _fixes_tag(components[middle], discriminator):
            unions[middle] = _union(family, _narrowed(discriminator, set(map(reference, family))))
    return unions


def _fixes_tag(schema: Schema, discriminator: Node) -> bool:
    """If so, what extends it has the same tag, and is no subtype that a tag could name."""
    parts = flatten([schema], None)
    tags = (part.child("properties").child(discriminator["propertyName"]) for part in parts)
    return any("const" in tag or len(tag.get("enum", ())) == 1 for tag in tags)


def _nest_unions(
    union: Node, unions: dict[str, Node], names: dict[tuple[str, ...], str], components: Node
) -> None:
    """Where a subtype has a discriminator on another property, its tag leads to its subtypes."""
    discriminator = union["discriminator"]
    family = _references(union["oneOf"])
    for branch in list(union["oneOf"]):
        ref, name = branch["$ref"], referenced_name(branch["$ref"])
        inner = unions.get(name)
        if not inner or inner["discriminator"]["propertyName"] == discriminator["propertyName"]:
            continue
        below = set(_references(inner["oneOf"])) - {ref}
        if not below < set(family) or len(inner["oneOf"]) >= len(family):
            continue
        mapping = discriminator.child("mapping")
        tags = [tag for tag, to in mapping.items() if to == ref]
        if _fixes_tag(components[name], discriminator):
            union["oneOf"] = [other for other in union["oneOf"] if other["$ref"] not in below]
        else:
            tags = tags or [name]
        branch["$ref"] = reference(names[name,])
        discriminator["mapping"] = mapping.derive(
            {**mapping, **dict.fromkeys(tags, branch["$ref"])}
        )


def _detach_subtypes(name: str, components: Node) -> None:
    """Where `Pet` lists `Cat` and `Cat` extends `Pet`, `Cat` takes only what the cats share."""
    base = components[name]
    listed = {branch.get("$ref") for branch in branches_of(base) if isinstance(branch, Node)}
    for child_name, child in components.items():
        for member in _bases(child) if reference(child_name) in listed else ():
            if member["$ref"] == reference(name):
                del member["$ref"]
                member.update(copied(base.without(*CHOICES, "discriminator", "description")))
