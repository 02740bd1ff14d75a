"""Walks old and new conjunctions side by side, and notes the changes to what they declare."""

from collections import deque

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas.declarations import Declarations
from apivow.compat.schemas.matching import match_variants
from apivow.compat.schemas.members import Members, has_union, variants_of
from apivow.compat.schemas.pairs import Link, Pair, Step
from apivow.contract.nodes import Position
from apivow.contract.views import Direction
from apivow.solver.conjunctions import ONLY, Conjunction, kinds_of
from apivow.solver.logic import Field, Fields, Items
from apivow.solver.search import Solver


class Pairing:
    def __init__(self, solver: Solver, declarations: Declarations, direction: Direction) -> None:
        self.pairs: dict[tuple[Conjunction, Conjunction], Pair] = {}
        self._equality, self._allowances = solver.equality, solver.evaluator.allowances
        self._declarations = declarations
        self._direction = direction
        self._pending: deque[Pair] = deque()

    def pair(
        self, old: Conjunction, new: Conjunction, label: str, position: Position
    ) -> Pair | None:
        """None if the two are alike."""
        if (old, new) not in self.pairs and not self._equality.of_conjunctions(old, new):
            self.pairs[old, new] = Pair(old, new, label, position)
            self._pending.append(self.pairs[old, new])
        return self.pairs.get((old, new))

    def walk(self) -> None:
        while self._pending:
            pair = self._pending.popleft()
            pair.is_union = has_union(pair.old + pair.new) and all(
                map(kinds_of, (pair.old, pair.new))
            )
            if pair.is_union:
                self._variants(pair)
                continue
            pair.notes += self._declarations.open_enum_changes(pair)
            old, new = Members(pair.old), Members(pair.new)
            kinds = kinds_of(pair.old + pair.new)
            if "object" in kinds:
                self._properties(pair, old, new)
            if "array" in kinds:
                self._items(pair, old, new)

    def _link(
        self,
        parent: Pair,
        step: Step,
        old: Conjunction,
        new: Conjunction,
        label: str,
        position: Position,
    ) -> None:
        parent.below.append((old, new))
        if pair := self.pair(old, new, label, position):
            pair.links.append(Link(parent, step))

    def _variants(self, pair: Pair) -> None:
        olds, news = variants_of(pair.old), variants_of(pair.new)
        if has_union(olds[0] + news[0]):
            return
        matched = set()
        for family in dict.fromkeys(ONLY.values()):
            left, right = ([v for v in side if kinds_of(v) & family.kinds] for side in (olds, news))
            if family.kinds & {"object", "array"}:
                matches = list(match_variants(left, right, self._equality))
            else:
                matches = [(left[0], right[0])] if len(left) == len(right) == 1 else []
            for old, new in matches:
                matched.add(new)
                only = () if kinds_of(old) | kinds_of(new) <= family.kinds else (family,)
                self._link(pair, None, old + only, new + only, pair.label, pair.position)
        newcomers = [variant for variant in news if variant not in matched]
        pair.notes += self._declarations.open_union_changes(pair, newcomers)

    def _properties(self, pair: Pair, old: Members, new: Members) -> None:
        names = dict.fromkeys([*old.declarers, *new.declarers])
        for name in names:
            self._property(pair, name, old, new)
        patterns = dict.fromkeys(group.pattern for group in (*old.groups, *new.groups))
        for pattern in patterns:
            if all(any(group.pattern == pattern for group in side.groups) for side in (old, new)):
                others = () if pattern else tuple(filter(None, patterns))
                step = Fields((), pattern, frozenset(names), others)
                conjunctions = old.group(pattern), new.group(pattern)
                self._link(pair, step, *conjunctions, f"{pair.label}.*", pair.position)

    def _property(self, pair: Pair, name: str, old: Members, new: Members) -> None:
        owner = (new.declarers.get(name) or old.declarers[name])[-1]
        label = f"{owner.label}.{name}"
        if name in new.declarers:
            position = owner.node["properties"].at(name)
        else:
            position = pair.place(owner.label, "properties")[1]
        before, after = old.field(name), new.field(name)
        if name in old.visible and name not in new.visible:
            if self._has_moved(pair, name):
                return
            if not old.forbids(name):
                change = "is now hidden by `readOnly` or `writeOnly`"
                change = change if name in new.hidden else "was removed"
                pair.notes.append(Finding(rules.FIELD_REMOVED, label, change, position))
        elif name in new.visible and name not in old.visible:
            if not new.forbids(name):
                pair.notes.append(Finding(rules.FIELD_ADDED, label, "was added", position))
        elif name not in old.required and name not in new.required:
            pair.notes += self._declarations.default_changes(before, after, label, position)
        for silent, other in ((old, new), (new, old)):
            if not silent.speaks_of(name) and not other.forbids(name):
                self._allowances.fields.update((part, name) for part in other.declarers[name])
                return
        pair.settled_fields.add(name)
        if self._direction == "response" and name in old.hidden:
            # To show it is to add a response field.
            pair.below.append((tuple(part for part in before if not part.kinds), after))
        else:
            self._link(pair, Field(name, ()), before, after, label, position)

    def _has_moved(self, pair: Pair, name: str) -> bool:
        """Whether an object that was split into variants has the property in another of them."""
        kept = {part.label for part in pair.old} & {part.label for part in pair.new}
        if not kept.isdisjoint(pair.old[0].space.schemas.components):
            return False
        unions = [parent for parent, step in pair.links if step is None]
        return bool(unions) and all(
            len(_objects(union.old)) == 1
            and any(name in Members(variant).visible for variant in _objects(union.new))
            for union in unions
        )

    def _items(self, pair: Pair, old: Members, new: Members) -> None:
        fixed = max(old.fixed_items, new.fixed_items)
        for index in range(fixed + 1):
            step = Items((), index, index + 1)
            label = f"{pair.label}[{index if index < fixed else ''}]"
            at = _position_of("items", pair.new) or pair.position
            self._link(pair, step, old.item(index), new.item(index), label, at)


def _objects(conjunction: Conjunction) -> list[Conjunction]:
    return [variant for variant in variants_of(conjunction) if "object" in kinds_of(variant)]


def _position_of(keyword: str, conjunction: Conjunction) -> Position | None:
    return next((part.node.at(keyword) for part in conjunction if keyword in part.node), None)
