"""Changes that refuse no value: defaults, and the lists of open enums and unions."""

from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas.pairs import Pair
from apivow.compat.schemas.wording import listing, shown, variant_name
from apivow.contract.extensions import KNOWN_VALUES, is_open_union, known_values, registry_enums
from apivow.contract.nodes import Position
from apivow.contract.schemas import json_type
from apivow.contract.views import Direction, Validators
from apivow.solver.conjunctions import Conjunction, Part, identity, listed_by, synthetic
from apivow.solver.evaluation import Allowances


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
        if self._direction == "response" or written[0] == written[1]:
            return
        before, after = (next(filter(self._is_usable, side[::-1]), None) for side in sides)
        values = [part and part.get("default") for part in (before, after)]
        if identity(values[0]) != identity(values[1]):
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

    def open_enum_changes(self, pair: Pair) -> Iterator[Finding]:
        registry = _registry_of(pair.old)
        is_registry = registry is not None and registry == _registry_of(pair.new)
        marked = [part for part in pair.old if part.get(KNOWN_VALUES)]
        if not (marked or is_registry):
            return
        before, after = _known_values(pair.old), _known_values(pair.new)
        kinds = sorted({json_type(value) for value in before.values()})
        added = [v for key, v in after.items() if key not in before and json_type(v) in kinds]
        stays_open = listed_by(pair.new) is None and after and kinds
        for part in pair.old:
            if part.listed is not None:
                allowed = synthetic({"type": kinds} if stays_open else {"enum": added})
                self._newcomers.setdefault(part, []).append(allowed)
        if is_registry:  # Its own rules report the change.
            return
        subject, position = pair.place(marked[-1].label, KNOWN_VALUES)
        if added:
            yield Finding(rules.VALUE_ADDED, subject, f"gained {listing(added)}", position)
        removed = [value for key, value in before.items() if key not in after]
        if removed and stays_open and self._direction == "request":
            change = f"no longer lists {listing(removed)}"
            yield Finding(rules.KNOWN_VALUE_REMOVED, subject, change, position)

    def open_union_changes(self, pair: Pair, newcomers: list[Conjunction]) -> Iterator[Finding]:
        for part in pair.old:
            if part.branches and is_open_union(part.node):
                added = [new for new in newcomers if any(p.kinds <= part.kinds for p in new)]
                self._newcomers.setdefault(part, []).extend(added)
                subject, position = pair.place(part.label, part.role)
                for name in filter(None, map(variant_name, added)):
                    yield Finding(rules.VALUE_ADDED, subject, f"gained {name}", position)


def _registry_of(conjunction: Conjunction) -> str | None:
    own = (part.node for part in conjunction if part.role == "own")
    return next((enum.registry for node in own for enum in registry_enums(node)), None)


def _known_values(conjunction: Conjunction) -> dict[Hashable, Any]:
    own = (part.node for part in conjunction if part.role == "own")
    known = {identity(value): value for node in own for value in known_values(node)}
    return (listed_by(conjunction) or {}) | known
