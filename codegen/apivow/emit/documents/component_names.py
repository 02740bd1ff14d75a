"""The loader takes any name for a component; OpenAPI and AsyncAPI take only plain ones."""

from apivow.common.pointers import pointer_tokens
from apivow.contract.grammar import SECTIONS, objects
from apivow.contract.names import plain_names
from apivow.contract.nodes import Node, reference
from apivow.contract.schemas import branches_of, descendants


def rename_components(document: Node) -> None:
    components = document.child("components")
    names = {key: plain_names(components[key]) for key in SECTIONS.values() if key in components}
    if all(old == new for section in names.values() for old, new in section.items()):
        return

    def renamed(ref: str) -> str:
        _, section, name = pointer_tokens(ref)
        return reference(names[section][name], section)

    nodes = list(descendants(*objects(document, "schema")))
    for union in (node for node in nodes if "discriminator" in node):
        mapping = union["discriminator"].child("mapping")
        for ref in (node.get("$ref") for node in branches_of(union) if isinstance(node, Node)):
            # Without a mapping, the name is the tag.
            if ref and renamed(ref) != ref and ref not in mapping.values():
                mapping[pointer_tokens(ref)[-1]] = ref
        if default := union["discriminator"].get("defaultMapping"):
            union["discriminator"]["defaultMapping"] = renamed(default)
        if mapping:
            union["discriminator"]["mapping"] = {tag: renamed(to) for tag, to in mapping.items()}
    nodes += objects(document, *SECTIONS.keys() - {"schema"})
    for node in {id(node): node for node in nodes if "$ref" in node}.values():
        node["$ref"] = renamed(node["$ref"])
    schemes = names.get("securitySchemes", {})
    for holder in (document, *objects(document, "operation")):
        for need in holder.get("security", ()):
            need.update({schemes.get(name, name): need.pop(name) for name in list(need)})
    for section, new in names.items():
        entries = components[section]
        components[section] = entries.derive({new[name]: entries[name] for name in entries})
