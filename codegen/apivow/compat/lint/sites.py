"""Each place where a value stands, with all that binds it and the operations that reach it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from apivow.compat.lint.prover import Prover, is_forbidden, meant_kinds
from apivow.contract.model import Content, Major, Operation
from apivow.contract.nodes import Position, Schema
from apivow.contract.schemas import CHOICES
from apivow.contract.views import Direction
from apivow.solver.conjunctions import UNEVALUATED, Conjunction, Part, joined

_SINGLE_MEMBERS = ("items", "additionalProperties", "propertyNames", "then", "else")


class Root(NamedTuple):
    direction: Direction
    """`request` for whatever clients send, and `response` for whatever they receive."""
    schema: Schema
    label: str
    position: Position
    operation: str = ""


def roots_of(major: Major, direction: Direction) -> list[Root]:
    """A component that nothing uses counts as a response of no operation."""
    roots = [root for op in major.operations for root in _roots(op, op.label, "request")]
    roots += [root for op in major.webhooks for root in _roots(op, op.label, "response")]
    components = major.schemas.components
    if protocol := major.protocol:
        ways: dict[Direction, Iterable[str]] = {
            "request": (message.component for message in protocol.inbound.values()),
            "response": (message.component for message in protocol.outbound.values()),
        }
        for way, names in ways.items():
            roots += [Root(way, components[n], n, major.position, "the socket") for n in names]
    if direction == "response":
        used = major.schemas.reachable(root.schema for root in roots)
        used.update(root.label for root in roots)
        unused = (name for name in components if name not in used)
        roots += [Root(direction, components[name], name, major.position) for name in unused]
    return [root for root in roots if root.direction == direction]


def _roots(operation: Operation, label: str, inward: Direction) -> Iterator[Root]:
    if operation.retired:
        return
    outward: Direction = "response" if inward == "request" else "request"

    def of_contents(way: Direction, contents: Iterable[Content], place: str) -> Iterator[Root]:
        for content in contents:
            events = (event.schema for event in content.events)
            for schema in filter(None, (content.schema, content.item_schema, *events)):
                yield Root(way, schema, f"{label} {place}", content.position, label)

    for parameter in operation.parameters:
        name = f"{label} {parameter.location}.{parameter.name}"
        yield Root(inward, parameter.schema, name, parameter.position, label)
    yield from of_contents(inward, operation.request_contents, "body")
    for response in operation.responses:
        yield from of_contents(outward, response.contents, response.status)
        for header in response.headers:
            name = f"{label} {response.status} header.{header.name}"
            yield Root(outward, header.schema, name, header.position, label)
    for callback in operation.callbacks:
        yield from _roots(callback, f"{label} callback {callback.label}", outward)


@dataclass(eq=False)
class Site:
    conjunction: Conjunction
    branch_of: tuple[Part, int] | None = None
    """A branch's conjunction starts with the keywords that stand beside its union."""
    members: dict[tuple[str, str | int | None], Site] = field(default_factory=dict)
    branches: dict[Part, list[Site]] = field(default_factory=dict)
    reach: int = 0
    """A bit for each operation."""

    @property
    def label(self) -> str:
        return self.conjunction[-1].label

    @property
    def position(self) -> Position:
        return self.conjunction[-1].node.position

    def children(self) -> Iterator[Site]:
        yield from self.members.values()
        yield from (branch for branches in self.branches.values() for branch in branches)


class Sites:
    """It does not look under `not` or `if`, where a schema is a test and describes no value."""

    def __init__(self, roots: Iterable[Root], prover: Prover) -> None:
        self._known: dict[object, Site] = {}
        self.all: list[Site] = []
        self._bits: dict[str, int] = {}
        self._labels = cache(
            lambda reach: tuple(label for label, bit in self._bits.items() if reach & bit)
        )
        for root in roots:
            site = self._site(prover.conjunction(root.schema, root.label, root.position))
            if root.operation:
                site.reach |= self._bits.setdefault(root.operation, 1 << len(self._bits))
        for site in self.all:
            prover.budget.spend()
            self._expand(site)
        self._spread_reach()

    def operations(self, *sites: Site) -> tuple[str, ...]:
        reach = 0
        for site in sites:
            reach |= site.reach
        return self._labels(reach)

    def _site(self, conjunction: Conjunction, branch_of: tuple[Part, int] | None = None) -> Site:
        key = (frozenset(conjunction), branch_of)
        if key not in self._known:
            self._known[key] = Site(conjunction, branch_of)
            if conjunction and not is_forbidden(conjunction):
                self.all.append(self._known[key])
        return self._known[key]

    def _expand(self, site: Site) -> None:
        members: dict[tuple[str, str | int | None], Conjunction] = {}
        for part in site.conjunction:
            for key in _member_keys(part):
                members[key] = joined(members.get(key, ()), part.child(*key))
            if part.role in CHOICES:
                beside = beside_union(part)
                site.branches[part] = [
                    self._site(joined(beside, branch), (part, index))
                    for index, branch in enumerate(part.branches)
                ]
        site.members = {key: self._site(conjunction) for key, conjunction in members.items()}

    def _spread_reach(self) -> None:
        pending = dict.fromkeys(self.all)
        while pending:
            changed: dict[Site, None] = {}
            for site in pending:
                for child in site.children():
                    if site.reach & ~child.reach:
                        child.reach |= site.reach
                        changed[child] = None
            pending = changed


def _member_keys(part: Part) -> Iterator[tuple[str, str | int | None]]:
    for keyword in ("properties", "patternProperties", "dependentSchemas"):
        yield from ((keyword, name) for name in part.get(keyword, ()))
    yield from (("prefixItems", index) for index in range(len(part.get("prefixItems", ()))))
    yield from ((keyword, None) for keyword in _SINGLE_MEMBERS if part.get(keyword))
    if part.role in UNEVALUATED:
        yield part.role, None


def beside_union(union: Part) -> Conjunction:
    """What the schema that holds a union asks besides, other unions apart."""
    whole = union.space.conjunction(union.node, union.label)
    return tuple(part for part in whole if part.role == "own")


def branch_name(union: Part, index: int) -> str:
    names = [part.label for part in union.branches[index] if part.label != union.label]
    if names:
        return f"`{names[-1]}`"
    titles = [part.node["title"] for part in union.branches[index] if "title" in part.node]
    kinds = meant_kinds(union.branches[index])
    hints = titles or [kind for kind in kinds if kind != "null"] or kinds
    hints = ["number"] if hints == ["integer", "number"] else hints
    return f"branch {index + 1}" + (f" ({hints[0]})" if len(hints) == 1 else "")
