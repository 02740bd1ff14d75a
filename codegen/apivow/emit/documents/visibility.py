"""Takes every trace of internal and hidden operations out of a document."""

from collections.abc import Iterator
from typing import Any

from apivow.common.pointers import pointer_tokens
from apivow.contract.components import reached_components
from apivow.contract.grammar import METHODS, SECTIONS, objects, places
from apivow.contract.model import visibility_of
from apivow.contract.nodes import Node, reference, resolve
from apivow.ir.publication import Publication
from apivow.ir.unpublished import with_callbacks


def withhold_operations(document: Node) -> None:
    for holder, key, kind in reversed(list(places("document", document))):
        if kind == "pathItem":
            slots = list(_slots(holder[key]))
            for operations, method in slots:
                if visibility_of(operations[method]) != "public":
                    del operations[method]
            if slots and not any(_slots(holder[key])):
                del holder[key]


def withhold_traces(document: Node, publication: Publication) -> None:
    """Once anything is withheld, only what the public part uses is kept."""
    every = list(with_callbacks(publication.major))
    private = [operation for operation, is_public in every if not is_public]
    if not private:
        return
    components = document.child("components")
    _drop_links(document, {operation.id for operation in private})
    _drop_unused_components(document, has_protocol=bool(publication.major.protocol))
    schemes = {name for operation in private for need in operation.security for name in need}
    tags = {tag for operation in private for tag in operation.tags}
    scopes = set(publication.api.private_entries["scopes"])
    for operation in (operation for operation, is_public in every if is_public):
        schemes -= {name for need in operation.security for name in need}
        tags -= set(operation.tags)
    needs = [pair for need in document.get("security", ()) for pair in need.items()]
    if any(name in schemes or scopes.intersection(required) for name, required in needs):
        del document["security"]  # No published operation inherits it.
    for name, scheme in list(components.child("securitySchemes").items()):
        if name in schemes:
            del components["securitySchemes"][name]
        for flow in scheme.child("flows").values():
            if isinstance(flow, Node):
                flow["scopes"] = flow.child("scopes").without(*scopes)
    _drop_tags(document, tags)


def _slots(item: Node) -> Iterator[tuple[Node, str]]:
    yield from ((item, method) for method in METHODS if method in item)
    others = item.child("additionalOperations")
    yield from ((others, method) for method in others)


def _drop_links(document: Node, private_ids: set[str]) -> None:
    def is_private(link: Node) -> bool:
        link = resolve(link, document)[0]
        target: Any = document
        if link.get("operationRef", "").startswith("#/"):
            for token in pointer_tokens(link["operationRef"]):
                target = target.get(token) if isinstance(target, dict) else None
        return target is None or link.get("operationId") in private_ids

    for response in objects(document, "response"):
        if links := response.child("links"):
            response["links"] = links.without(*(name for name in links if is_private(links[name])))


def _drop_tags(document: Node, tags: set[str]) -> None:
    declared = document.get("tags", [])
    parents = {tag["name"]: tag.get("parent") for tag in declared}
    for name in parents.keys() - tags:
        while (name := parents.get(name)) in tags:
            tags.remove(name)
    declared[:] = [tag for tag in declared if tag["name"] not in tags]
    if isinstance(groups := document.get("x-tagGroups"), list):
        for group in groups:
            group["tags"] = [name for name in group.get("tags", ()) if name not in tags]
        groups[:] = [group for group in groups if group["tags"]]


def _drop_unused_components(document: Node, *, has_protocol: bool) -> None:
    components = document.child("components")
    messages = [reference("InboundMessage"), reference("OutboundMessage")] if has_protocol else []
    used = reached_components([document.without("components"), messages], document)
    for section in components.keys() & set(SECTIONS.values()) - {"securitySchemes"}:
        entries = components[section]
        components[section] = entries.derive(
            {name: entry for name, entry in entries.items() if (section, name) in used}
        )
