"""What is promised to nobody. A change to it passes, and says that it was not gated."""

from bisect import insort
from collections.abc import Iterator, Sequence
from typing import Any

from apivow.common.parameters import parameter_key
from apivow.common.pointers import pointer_tokens
from apivow.compat import rules
from apivow.compat.diff.equivalence import Equivalence
from apivow.compat.diff.keys import KEYS
from apivow.compat.diff.registries import messages_of
from apivow.compat.findings import Finding
from apivow.contract.grammar import SECTIONS, objects
from apivow.contract.model import Content, Major, Operation, Response
from apivow.contract.nodes import Node, Position, reference, resolve


def not_gated(subject: str, old: object, new: object, reason: str, at: Position) -> Finding:
    """`old` or `new` is None where that side lacks it."""
    change = "was added" if old is None else "was removed" if new is None else "changed"
    return Finding(rules.NOT_GATED, subject, f"{change}, and was not gated: {reason}", at)


class Ungated:
    def __init__(self, old: Major, new: Major, equivalence: Equivalence) -> None:
        self._old, self._new = old, new
        self._is_same = equivalence.is_same

    def whole(self, entries: tuple[Node, Node], reason: str) -> Iterator[Finding]:
        """Of a draft or a retired major. `entries` are its old and new ones in versions.yaml."""
        old, new = self._old, self._new
        protocols = (major.protocol and major.protocol.node for major in (old, new))
        dated = ("released", "deprecation") if old.status != new.status else ()
        if not (
            self._is_same("major", *(entry.without("status", *dated) for entry in entries))
            and self._is_same("document", old.document, new.document)
            and self._is_same("protocol", *protocols)
        ):
            yield not_gated(new.name, old, new, reason, new.document.position)

    def operation(
        self, old: Operation | None, new: Operation | None, label: str
    ) -> Iterator[Finding]:
        if old and new and self._is_same_operation(old, new):
            return
        if either := new or old:
            at = new.position if new else self._new.document.at("paths")
            reason = "it is a preview" if either.is_preview else "it is internal"
            reason = "it is retired" if either.retired else reason
            yield not_gated(label, old, new, reason, at)

    def _is_same_operation(self, old: Operation, new: Operation) -> bool:
        shared = (
            {key: side.path_item.get(key, []) for key in ("parameters", "servers")}
            for side in (old, new)
        )
        return (
            old.security == new.security
            and self._is_same("operation", old.node, new.node)
            and self._is_same("pathItem", *shared)
        )

    def ignored(self, old: Operation, new: Operation, label: str) -> Iterator[Finding]:
        """Such as an `Authorization` parameter, or the body of a 204."""
        olds, news = _ignored(old, self._old.document), _ignored(new, self._new.document)
        for name, (kind, node) in (olds | news).items():
            was, now = (side[name][1] if name in side else None for side in (olds, news))
            if not self._is_same(kind, was, now):
                at = new.position if now is None else node.position
                yield not_gated(f"{label} {name}", was, now, "OpenAPI ignores it", at)

    def unread(self) -> Iterator[Finding]:
        """What no operation shows. It takes a walk of both documents, so it is asked for last."""
        if self._old.document != self._new.document:
            yield from self._unused_components()
            yield from self._reference_siblings()
            yield from self._empty_paths()

    def _empty_paths(self) -> Iterator[Finding]:
        olds, news = (major.document.child("paths") for major in (self._old, self._new))
        served = {op.path for major in (self._old, self._new) for op in major.operations}
        for path in sorted((olds.keys() | news.keys()) - served):
            if not self._is_same("pathItem", was := olds.get(path), now := news.get(path)):
                yield not_gated(path, was, now, "it has no operation", news.at(path))

    def _reference_siblings(self) -> Iterator[Finding]:
        olds, news = (_reference_siblings(major.document) for major in (self._old, self._new))
        for subject in sorted(olds.keys() | news.keys()):
            if (was := olds.get(subject)) != (now := news.get(subject)):
                at = self._new.document.position
                yield not_gated(subject, was, now, "OpenAPI ignores it", at)

    def _unused_components(self) -> Iterator[Finding]:
        majors = self._old, self._new
        if self._old.document.get("components") == self._new.document.get("components"):
            return
        used = _used(self._old) | _used(self._new)
        for kind, section in SECTIONS.items():
            olds, news = (major.document.child("components").child(section) for major in majors)
            for name in () if kind == "example" else {**olds, **news}:
                was, now = olds.get(name), news.get(name)
                if (section, name) not in used and not self._is_same(kind, was, now):
                    yield not_gated(f"{section}/{name}", was, now, "nothing uses it", news.at(name))


def _ignored(operation: Operation, document: Node) -> dict[str, tuple[str, Node]]:
    """What the loader left out of an operation, by subject, each with its kind."""
    found: dict[str, tuple[str, Node]] = {}
    read = {parameter.key for parameter in operation.parameters}
    for holder in (operation.path_item, operation.node):
        for entry in holder.get("parameters", ()):
            node = resolve(entry, document)[0]
            if node and (key := parameter_key(node["in"], node["name"])) not in read:
                found[" ".join(key)] = "parameter", node.without("name")
    for response in operation.responses:
        found |= _ignored_of(response)
    return found


def _ignored_of(response: Response) -> dict[str, tuple[str, Node]]:
    found: dict[str, tuple[str, Node]] = {
        f"{response.status} header content-type": ("header", header)
        for name, header in response.node.child("headers").items()
        if name.lower() == "content-type"
    }
    if not response.contents and (content := response.node.child("content")):
        found[f"{response.status} body"] = "{mediaType}", content
    return found


def _reference_siblings(document: Node) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for node in objects(document, *SECTIONS.keys() - {"schema"}):
        for name in node.keys() - KEYS["reference"].keys() if "$ref" in node else ():
            insort(found.setdefault(f"{name} beside {node['$ref']}", []), repr(node[name]))
    return found


def _used(major: Major) -> set[tuple[str, ...]]:
    """The section and name of each component that an operation, a message or an error reaches."""
    components = major.document.child("components")
    pending: list[Any] = [major.document.without("components")]
    pending += [reference(message.component) for message in messages_of(major).values()]
    pending += [major.socket.node] if major.socket else []
    pending += [major.error_body.node] if isinstance(major.error_body, Content) else []
    used: set[tuple[str, ...]] = set()
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += [*value.values(), *_schemes_named(value.get("security"))]
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, str) and value.startswith("#/components/"):
            address = pointer_tokens(value)[1:]
            if len(address) == 2 and address not in used:
                used.add(address)
                pending.append(components.child(address[0]).get(address[1]))
    return used


def _schemes_named(security: Any) -> Sequence[str]:
    requirements = security if isinstance(security, list) else ()
    names = (name for option in requirements if isinstance(option, dict) for name in option)
    return [reference(name, "securitySchemes") for name in names]
