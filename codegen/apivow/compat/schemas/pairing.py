"""Walks old and new conjunctions side by side, and notes the changes to what they declare."""

from collections import defaultdict, deque

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas.annotations import annotation_changes, holders_of, undecided_changes
from apivow.compat.schemas.blame import Blame, labels_of
from apivow.compat.schemas.declarations import Declarations
from apivow.compat.schemas.deprecations import Deprecations
from apivow.compat.schemas.matching import aligned, match_variants
from apivow.compat.schemas.members import Members, has_union, variants_of
from apivow.compat.schemas.pairs import Link, Pair, Step
from apivow.compat.schemas.unpaired import pairs_within, unpaired_children
from apivow.contract.nodes import Position
from apivow.contract.views import Direction
from apivow.solver.conjunctions import ONLY, Conjunction, kinds_of, synthetic
from apivow.solver.equality import Equality
from apivow.solver.logic import Field, Fields, Items
from apivow.solver.search import Solver

MAX_SITES = 16
"""Further places share one comparison, and one finding."""


class Pairing:
    def __init__(
        self,
        solver: Solver,
        declarations: Declarations,
        deprecations: Deprecations,
        blame: Blame,
        direction: Direction,
    ) -> None:
        self.pairs: dict[tuple[Conjunction, Conjunction, str], Pair] = {}
        self.encoded: list[tuple[Pair, Pair]] = []
        """The pairs of strings that have a `contentSchema`, each after the pair that holds it."""
        self._equality = Equality(sees_annotations=True)
        self._value_equality, self._allowances = solver.equality, solver.evaluator.allowances
        self._declarations, self._deprecations = declarations, deprecations
        self._blame = blame
        self._sites: defaultdict[tuple[Conjunction, Conjunction], set[str]] = defaultdict(set)
        self._direction = direction
        self._pending: deque[Pair] = deque()

    def pair(
        self,
        old: Conjunction,
        new: Conjunction,
        label: str,
        position: Position,
        parent: Pair | None = None,
    ) -> Pair | None:
        """None if the two are alike."""
        if self._equality.of_conjunctions(old, new):
            return None
        site = self._site(old, new, label, parent) if parent else ""
        if (key := (old, new, site)) not in self.pairs:
            self.pairs[key] = Pair(old, new, label, position, parent, site)
            self._pending.append(self.pairs[key])
        return self.pairs[key]

    def _site(self, old: Conjunction, new: Conjunction, label: str, parent: Pair) -> str:
        """Each place that swaps two schemas is an edit of its own, with a comparison of its own."""
        if labels_of(old) & labels_of(new):
            return ""
        site = parent.site or (label if self._blame.is_swap(old, new) else "")
        if len(sites := self._sites[old, new]) < MAX_SITES:
            sites.add(site)
        return site if site in sites else ""

    def walk(self) -> None:
        while self._pending:
            pair = self._pending.popleft()
            pair.is_union = has_union(pair.old + pair.new) and all(
                map(kinds_of, (pair.old, pair.new))
            )
            if pair.is_union:
                self._variants(pair)
                continue
            self._declarations.allow_newcomers(pair)
            if not _is_null_of_wider_schema(pair):
                pair.notes += self._declared(pair, pair)
            for children in unpaired_children(pair):
                self._unpaired(pair, *children)
            old, new = Members(pair.old), Members(pair.new)
            kinds = kinds_of(pair.old + pair.new)
            if "object" in kinds:
                self._properties(pair, old, new)
            if "array" in kinds:
                self._items(pair, old, new)

    def _declared(self, holder: Pair, pair: Pair) -> list[Finding]:
        both = pair.old + pair.new
        if any("contentSchema" in node for node in holders_of(both)) and "string" in kinds_of(both):
            self.encoded.append((holder, pair))
        changes = annotation_changes(pair, self._direction, self._deprecations)
        return [*changes, *self._declarations.open_enum_changes(pair)]

    def _unpaired(self, holder: Pair, old: Conjunction, new: Conjunction) -> None:
        for pair in pairs_within(holder, old, new, self._equality):
            # What only one side has shows in the values, unless a keyword in it is unknown.
            is_shared = bool(pair.old and pair.new)
            notes = self._declared(holder, pair)
            holder.notes += (note for note in notes if is_shared or note.is_undecided)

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
        if pair := self.pair(old, new, label, position, parent):
            pair.links.append(Link(parent, step))

    def _variants(self, pair: Pair) -> None:
        olds, news = variants_of(pair.old), variants_of(pair.new)
        if has_union(olds[0] + news[0]):
            self._unpaired(pair, pair.old, pair.new)
            return
        matched: set[Conjunction] = set()
        for family in dict.fromkeys(ONLY.values()):
            left, right = ([v for v in side if kinds_of(v) & family.kinds] for side in (olds, news))
            if family.kinds & {"object", "array"}:
                matches = list(match_variants(left, right, self._equality))
            elif len(left) == len(right) == 1:
                matches = [(left[0], right[0])]
            else:
                matches = []
                for old, new in aligned(left, right, self._equality):
                    matched |= (
                        {old, new} if self._value_equality.of_conjunctions(old, new) else set()
                    )
                    self._unpaired(pair, (*old, family), (*new, family))
            for old, new in matches:
                matched |= {old, new}
                only = () if kinds_of(old) | kinds_of(new) <= family.kinds else (family,)
                self._link(pair, None, old + only, new + only, pair.label, pair.position)
        leavers, newcomers = ([v for v in side if v not in matched] for side in (olds, news))
        if leavers and newcomers:
            gone, came = (sum(side, ()) for side in (leavers, newcomers))
            pair.notes += undecided_changes(Pair(gone, came, pair.label, pair.position))
        pair.notes += self._declarations.open_union_changes(pair, leavers, newcomers)
        pair.notes += self._declarations.suggestion_changes(pair, olds, news)
        if self._direction == "request":
            pair.unsent = _without_own_fields(newcomers, olds)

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
                removal = Finding(rules.FIELD_REMOVED, label, change, position)
                # A client cannot stop sending what it must, so that has to be optional first.
                is_forced = self._direction == "request" and (
                    name in old.required or _is_dependency(name, pair.old)
                )
                if not (is_forced and not kinds_of(after)):
                    removal = self._deprecations.dated(removal, holders_of(before))
                pair.notes.append(removal)
                if removal.rule is rules.FIELD_RETIRED:
                    pair.retired_fields.add(name)
                    pair.unsent += () if is_forced or name in old.required else _without([name])
                    pair.settled_fields.add(name)
                    pair.below.append((before, after))
                    return
        elif name in new.visible and name not in old.visible:
            if not new.forbids(name):
                pair.notes.append(Finding(rules.FIELD_ADDED, label, "was added", position))
                pair.notes += self._deprecations.of_newcomer(holders_of(after), label)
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


def _without_own_fields(newcomers: list[Conjunction], olds: list[Conjunction]) -> Conjunction:
    """Refuses each property that a new variant requires, and that no old one speaks of."""
    declared = [Members(variant) for variant in newcomers]
    names = {name for members in declared for name in members.required & members.visible}
    senders = [Members(variant) for variant in olds if names and "object" in kinds_of(variant)]
    unsent = [name for name in sorted(names) if not any(old.speaks_of(name) for old in senders)]
    return _without(unsent)


def _is_dependency(name: str, conjunction: Conjunction) -> bool:
    """Whether another property requires it."""
    return any(
        name in names
        for part in conjunction
        for names in part.get("dependentRequired", {}).values()
    )


def _without(names: list[str]) -> Conjunction:
    return synthetic({"properties": dict.fromkeys(names, False)}) if names else ()


def _is_null_of_wider_schema(pair: Pair) -> bool:
    """What that schema declares is compared for its other types."""
    written = (tuple(part for part in side if part.label) for side in (pair.old, pair.new))
    is_null = kinds_of(pair.old) == kinds_of(pair.new) == {"null"}
    return is_null and any(kinds_of(side) != {"null"} for side in written)


def _objects(conjunction: Conjunction) -> list[Conjunction]:
    return [variant for variant in variants_of(conjunction) if "object" in kinds_of(variant)]


def _position_of(keyword: str, conjunction: Conjunction) -> Position | None:
    return next((part.node.at(keyword) for part in conjunction if keyword in part.node), None)
