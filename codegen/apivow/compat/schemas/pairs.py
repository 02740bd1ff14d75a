"""A place in the old schemas, paired with the same place in the new."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from apivow.compat.findings import Finding
from apivow.contract.nodes import Position
from apivow.solver.conjunctions import Conjunction, Part
from apivow.solver.logic import All, Field, Fields, Formula, Items, Not
from apivow.solver.search import Trust

Step: TypeAlias = Field | Fields | Items | None
"""Which members of a value a lower pair is about. None for a variant of the value itself."""


class Link(NamedTuple):
    parent: Pair
    step: Step


@dataclass(eq=False)
class Pair:
    old: Conjunction
    new: Conjunction
    label: str
    position: Position
    links: list[Link] = field(default_factory=list)
    below: list[tuple[Conjunction, Conjunction]] = field(default_factory=list)
    """The old and new conjunctions of its variants if it is a union, or else of its members."""
    settled_fields: set[str] = field(default_factory=set)
    """The properties that are among those."""
    is_union: bool = False
    notes: list[Finding] = field(default_factory=list)
    """Changes to what it declares, as opposed to what it accepts."""

    def sides(self, *, lost: bool) -> tuple[Conjunction, Conjunction]:
        """The side that accepts a value that was lost, or gained, and the one that refuses it."""
        return (self.old, self.new) if lost else (self.new, self.old)

    def difference(self, *, lost: bool) -> Formula:
        accepting, refusing = self.sides(lost=lost)
        return All((*accepting, Not(All(refusing))))

    def trust(self, *, lost: bool) -> Trust:
        trusted: dict[Part, list[Conjunction]] = {}
        for old, new in self.below:
            for part in new if lost else old:
                trusted.setdefault(part, []).append(old if lost else new)
        return Trust(in_place=trusted) if self.is_union else Trust(of_members=trusted)

    def place(self, label: str, keyword: str) -> tuple[str, Position]:
        """What to call a change to a labelled part, and where it is in the new files."""
        namesakes = [part for part in self.new if part.label == label]
        if not label or not namesakes or all(part.label != label for part in self.old):
            return self.label, self.position
        part = next((part for part in namesakes if keyword in part.node), namesakes[-1])
        return label, part.node.at(keyword)

    def ancestors(self, avoiding: Collection[Pair] = ()) -> dict[Pair, tuple[Pair, Step] | None]:
        """Itself and all above it, nearest first, each with its step back down."""
        found: dict[Pair, tuple[Pair, Step] | None] = {self: None}
        pending = deque([self])
        while pending:
            pair = pending.popleft()
            for parent, step in pair.links:
                if parent not in found and parent not in avoiding:
                    found[parent] = (pair, step)
                    pending.append(parent)
        return found
