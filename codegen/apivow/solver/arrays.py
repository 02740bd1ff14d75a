"""An array with as few items as the facts allow."""

import sys
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from apivow.solver.conjunctions import Conjunction, identity, synthetic
from apivow.solver.logic import (
    IMPOSSIBLE,
    UNKNOWN,
    Contains,
    Facts,
    Finder,
    Found,
    Items,
    Outcome,
    Unique,
    first_found,
)
from apivow.solver.oversized import LongArray

MAX_ITEMS = 100_001
MAX_DEMANDS = 64


class _Slot(NamedTuple):
    conjunction: Conjunction = ()
    barred: tuple[Conjunction, ...] = ()

    def joined(self, other: "_Slot") -> "_Slot":
        return _Slot(self.conjunction + other.conjunction, self.barred + other.barred)


_Plan: TypeAlias = dict[int, _Slot]
"""What is asked of some items, beyond what is asked of all."""


class _Demand(NamedTuple):
    """So many items in a slice must fit a slot."""

    slot: _Slot
    where: Items
    times: int = 1


class ArraySearch:
    def __init__(self, facts: Facts, find: Finder) -> None:
        self._find = find
        self._least, self._most = facts.sizes()
        self._rules, broken = (dict.fromkeys(side) for side in facts.of(Items))
        self._contained, self._caps = (dict.fromkeys(side) for side in facts.of(Contains))
        self._is_unique, self._has_twins = map(bool, facts.of(Unique))
        self._never = tuple(cap.conjunction for cap in self._caps if cap.count == 1)
        self._demands = [_Demand(_Slot((), (rule.conjunction,)), rule) for rule in broken]
        self._demands += [
            _Demand(_Slot(c.conjunction), Items((), 0), c.count) for c in self._contained
        ]
        self._least = max([self._least, *(need.count for need in self._contained)])
        # From here on, one position is as good as another.
        self._tail = max((rule.stop or rule.start for rule in (*self._rules, *broken)), default=0)

    def run(self) -> Outcome:
        if self._least > self._most or (self._is_unique and self._has_twins) or self._overflows():
            return IMPOSSIBLE
        if sum(demand.times for demand in self._demands) > MAX_DEMANDS:
            return UNKNOWN
        return self._meet({}, self._demands)

    def _overflows(self) -> bool:
        """Whether the items that must be there are more than a `maxContains` allows."""
        return any(
            need.count >= cap.count
            and all(
                self._find(self._slot({}, index).conjunction + need.conjunction, (cap.conjunction,))
                is IMPOSSIBLE
                for index in range(self._tail + 1)
            )
            for need in (*self._contained, Contains((), self._least))
            for cap in self._caps
        )

    def _meet(self, plan: _Plan, demands: list[_Demand]) -> Outcome:
        if any(self._find(*self._slot(plan, index)) is IMPOSSIBLE for index in plan):
            return IMPOSSIBLE
        if not demands:
            plans = self._with_twins(plan) if self._has_twins else [plan]
            return first_found(map(self._written, plans))
        return first_found(self._meet(*placement) for placement in self._placements(plan, demands))

    def _placements(
        self, plan: _Plan, demands: list[_Demand]
    ) -> Iterator[tuple[_Plan, list[_Demand]]]:
        (slot, where, count), *others = demands
        for index in filter(where.covers, self._positions(plan, 1)):
            rest = [_Demand(slot, Items((), index + 1), count - 1)] if count > 1 else []
            yield plan | {index: plan.get(index, _Slot()).joined(slot)}, rest + others

    def _with_twins(self, plan: _Plan) -> Iterator[_Plan]:
        for one, other in combinations(self._positions(plan, 2), 2):
            outcome = self._find(*self._slot(plan, one).joined(self._slot(plan, other)))
            if isinstance(outcome, Found):
                yield plan | dict.fromkeys((one, other), _Slot(synthetic({"const": outcome.value})))
            elif outcome is UNKNOWN:
                yield plan | {one: self._slot(plan, one).joined(self._slot(plan, other))}

    def _positions(self, plan: _Plan, spare: int) -> range:
        return range(int(min(max(self._tail, max(plan, default=-1) + 1) + spare, self._most)))

    def _slot(self, plan: _Plan, index: int) -> _Slot:
        conjunction = tuple(
            part for rule in self._rules if rule.covers(index) for part in rule.conjunction
        )
        return _Slot(conjunction, self._never).joined(plan.get(index, _Slot()))

    def _written(self, plan: _Plan) -> Outcome:
        size = max(self._least, max(plan, default=-1) + 1)
        alike_from = max(self._tail, max(plan, default=-1) + 1)
        slots = [self._slot(plan, index) for index in range(min(size, alike_from + 1))]
        outcomes = [self._item(slot) for slot in slots]
        if IMPOSSIBLE in outcomes:
            return IMPOSSIBLE
        items = [outcome.value for outcome in outcomes if isinstance(outcome, Found)]
        if len(items) < len(slots) or size > sys.maxsize:
            return UNKNOWN
        if size > MAX_ITEMS:
            return UNKNOWN if self._is_unique or self._caps else Found(LongArray(items, size))
        items += items[-1:] * (size - len(items))
        slots += slots[-1:] * (size - len(slots))
        return self._distinct(items, slots) if self._is_unique else Found(items)

    def _item(self, slot: _Slot) -> Outcome:
        """One that counts towards no `maxContains`, if there is such."""
        capped = tuple(cap.conjunction for cap in self._caps if cap.count > 1)
        outcome = self._find(slot.conjunction, slot.barred + capped)
        return outcome if isinstance(outcome, Found) else self._find(*slot)

    def _distinct(self, items: list[Any], slots: list[_Slot]) -> Outcome:
        seen: dict[object, Any] = {}
        for item, slot in zip(items, slots, strict=True):
            if identity(item) in seen:
                outcome = self._item(
                    slot.joined(_Slot((), (synthetic({"enum": [*seen.values()]}),)))
                )
                if not isinstance(outcome, Found):
                    # Another choice for an earlier item helps only if the slots differ.
                    return outcome if len(set(slots)) == 1 else UNKNOWN
                item = outcome.value
            seen[identity(item)] = item
        return Found(list(seen.values()))
