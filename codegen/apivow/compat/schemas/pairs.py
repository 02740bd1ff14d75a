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
    parent: Pair | None = None
    """The one from which it was first reached, and has its label."""
    site: str = ""
    """The place above it where one named schema took another's, if that is why it exists."""
    links: list[Link] = field(default_factory=list)
    below: list[tuple[Conjunction, Conjunction]] = field(default_factory=list)
    """The old and new conjunctions of its variants if it is a union, or else of its members."""
    settled_fields: set[str] = field(default_factory=set)
    """The properties that are among those."""
    retired_fields: set[str] = field(default_factory=set)
    """The properties that went after their sunset."""
    unsent: Conjunction = ()
    """Rules out the properties that nobody sends: those of a new variant, and retired ones."""
    is_union: bool = False
    notes: list[Finding] = field(default_factory=list)
    """Changes to what it declares, as opposed to what it accepts."""

    def sides(self, *, lost: bool) -> tuple[Conjunction, Conjunction]:
        """The side that accepts a value that was lost, or gained, and the one that refuses it."""
        return (self.old, self.new) if lost else (self.new, self.old)

    def difference(self, *, lost: bool) -> Formula:
        accepting, refusing = self.sides(lost=lost)
        return All((*accepting, *(self.unsent if lost else ()), Not(All(refusing))))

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

    def place_of(self, keyword: str) -> tuple[str, Position]:
        """The same for a keyword, by the most specific part in which it differs."""
        olds, news = (
            {part.label: part.node[keyword] for part in side if keyword in part.node}
            for side in (self.old, self.new)
        )
        edited = [label for label in olds | news if olds.get(label) != news.get(label)]
        return self.place(edited[-1] if edited else "", keyword)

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
