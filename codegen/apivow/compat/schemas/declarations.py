"""Changes that refuse no value: defaults, and the lists of open enums and unions."""

from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas.pairs import Pair
from apivow.compat.schemas.wording import joined, listing, shown, variant_name
from apivow.contract.extensions import (
    KNOWN_VALUES,
    OPEN_UNION,
    is_open_union,
    known_values,
    registry_enums,
)
from apivow.contract.nodes import Position
from apivow.contract.schemas import json_type
from apivow.contract.validators import Validators
from apivow.contract.views import Direction
from apivow.solver.conjunctions import Conjunction, Part, identity, kinds_of, listed_by, synthetic
from apivow.solver.evaluation import Allowances

_LIMITS = frozenset({"enum", "const", "pattern", "format", "maxLength", "not", "if"})


class Declarations:
    def __init__(self, allowances: Allowances, direction: Direction) -> None:
        self.validators = cache(Validators)
        self._newcomers = allowances.newcomers
        self._direction = direction

    def default_changes(
        self, old: Conjunction, new: Conjunction, label: str, position: Position
    ) -> Iterator[Finding]:
        sides = [[part for part in side if part.get("default") is not None] for side in (old, new)]
        written = [[identity(part.get("default")) for part in side] for side in sides]
        if written[0] == written[1]:
            return
        before, after = (next(filter(self._is_usable, side[::-1]), None) for side in sides)
        values = [part and part.get("default") for part in (before, after)]
        is_misread = self._direction == "request" or None not in values
        if is_misread and identity(values[0]) != identity(values[1]):
            if after and any(part.label == after.label for part in old):
                label, position = after.label, after.node.at("default")
            elif before and any(part.label == before.label for part in new):
                label = before.label
            was, now = ("none" if value is None else shown(value) for value in values)
            change = f"changed its default from {was} to {now}"
            yield Finding(rules.DEFAULT_CHANGED, label, change, position)

    def _is_usable(self, part: Part) -> bool:
        """A default that its own schema refuses is ignored everywhere."""
        return (
            self.validators(part.space.schemas).validator(part.node).is_valid(part.get("default"))
        )

    def allow_newcomers(self, pair: Pair) -> None:
        """Lets an enum that is open, or filled from a registry, take the values that it gains."""
        if _shares_registry(pair) or any(part.get(KNOWN_VALUES) for part in pair.old):
            kinds = sorted({json_type(value) for value in _known_values(pair.old).values()})
            is_open = _stays_open(pair) and kinds
            allowed = synthetic({"type": kinds} if is_open else {"enum": _added_values(pair)})
            for part in (part for part in pair.old if part.listed is not None):
                self._newcomers.setdefault(part, []).append(allowed)

    def open_enum_changes(self, pair: Pair) -> Iterator[Finding]:
        was, now = (any(part.get(KNOWN_VALUES) for part in side) for side in (pair.old, pair.new))
        if not (was or now) or _shares_registry(pair):  # A registry has rules of its own.
            return
        subject, position = pair.place_of(KNOWN_VALUES)
        before, after = _known_values(pair.old), _known_values(pair.new)
        removed = [value for key, value in before.items() if key not in after]
        if was:
            added = _added_values(pair)
            is_replaced = added and self._direction == "response"
            gone = removed if is_replaced or _stays_open(pair) else []
            yield from self._list_changes(listing(gone), listing(added), subject, position)
        if was != now:
            change = f"{'gained' if now else 'lost'} `{KNOWN_VALUES}`"
            yield Finding(rules.ANNOTATION_CHANGED, subject, change, position)

    def open_union_changes(
        self, pair: Pair, leavers: list[Conjunction], newcomers: list[Conjunction]
    ) -> Iterator[Finding]:
        was, now = (
            [part for part in side if part.branches and is_open_union(part.node)]
            for side in (pair.old, pair.new)
        )
        for part in was:
            added = [new for new in newcomers if any(p.kinds <= part.kinds for p in new)]
            self._newcomers.setdefault(part, []).extend(added)
            gone, came = (joined([*filter(None, map(variant_name, v))]) for v in (leavers, added))
            # That one only left shows in the values.
            gone = gone if came and self._direction == "response" else ""
            yield from self._list_changes(gone, came, *pair.place(part.label, part.role))
        if bool(was) != bool(now):
            subject, position = pair.place_of(OPEN_UNION)
            change = f"{'gained' if now else 'lost'} `{OPEN_UNION}`"
            yield Finding(rules.ANNOTATION_CHANGED, subject, change, position)

    def suggestion_changes(
        self, pair: Pair, olds: list[Conjunction], news: list[Conjunction]
    ) -> Iterator[Finding]:
        """A union of an enum and any string is an open enum too."""
        if (before := _suggested(olds)) and (after := _suggested(news)):
            gone, came = (
                listing([value for value in one if value not in other])
                for one, other in ((before, after), (after, before))
            )
            union = next(part for part in pair.new if part.branches)
            yield from self._list_changes(gone, came, *pair.place(union.label, union.role))

    def _list_changes(self, gone: str, came: str, subject: str, at: Position) -> Iterator[Finding]:
        """A client that tests for a replaced value meets the same case under another name."""
        if gone and came:
            yield Finding(rules.KNOWN_VALUE_REMOVED, subject, f"replaced {gone} with {came}", at)
        elif came:
            yield Finding(rules.VALUE_ADDED, subject, f"gained {came}", at)
        elif gone:
            is_sent = self._direction == "request"
            rule = rules.KNOWN_VALUE_REMOVED if is_sent else rules.RESPONSE_NARROWED
            yield Finding(rule, subject, f"no longer lists {gone}", at)


def _suggested(variants: list[Conjunction]) -> dict[str, None]:
    strings = [variant for variant in variants if "string" in kinds_of(variant)]
    if all(any(part.node.keys() & _LIMITS for part in variant) for variant in strings):
        return {}
    values = (value for variant in strings for value in (listed_by(variant) or {}).values())
    return dict.fromkeys(value for value in values if isinstance(value, str))


def _stays_open(pair: Pair) -> bool:
    return listed_by(pair.new) is None and bool(_known_values(pair.new))


def _added_values(pair: Pair) -> list[Any]:
    before, after = _known_values(pair.old), _known_values(pair.new)
    kinds = {json_type(value) for value in before.values()}
    return [
        value for key, value in after.items() if key not in before and json_type(value) in kinds
    ]


def _shares_registry(pair: Pair) -> bool:
    registry = _registry_of(pair.old)
    return registry is not None and registry == _registry_of(pair.new)


def _registry_of(conjunction: Conjunction) -> str | None:
    own = (part.node for part in conjunction if part.role == "own")
    return next((enum.registry for node in own for enum in registry_enums(node)), None)


def _known_values(conjunction: Conjunction) -> dict[Hashable, Any]:
    own = (part.node for part in conjunction if part.role == "own")
    known = {identity(value): value for node in own for value in known_values(node)}
    return (listed_by(conjunction) or {}) | known
