"""An object with as few properties as the facts allow."""

from collections.abc import Iterator
from itertools import product
from typing import Any, TypeAlias

from apivow.solver.conjunctions import ONLY, Conjunction, synthetic
from apivow.solver.logic import (
    IMPOSSIBLE,
    UNKNOWN,
    Facts,
    Field,
    Fields,
    Finder,
    Found,
    Has,
    Names,
    Outcome,
    TooHard,
    first_found,
)

MAX_PATTERNS = 6

_Plan: TypeAlias = dict[str, tuple[Conjunction, ...]]
"""The properties to write, each with the conjunctions that its value must not meet."""


class ObjectSearch:
    def __init__(self, facts: Facts, find: Finder) -> None:
        self._find = find
        self._least, self._most = facts.sizes()
        self._present, self._absent = ([has.name for has in side] for side in facts.of(Has))
        fields, self._broken_fields = facts.of(Field)
        self._groups, broken_groups = facts.of(Fields)
        names, broken_names = facts.of(Names)
        self._demands: list[Names | Fields] = [
            *dict.fromkeys(broken_names),
            *dict.fromkeys(broken_groups),
        ]
        self._name_conjunction = tuple(part for fact in names for part in fact.conjunction)
        self._declared: dict[str, Conjunction] = {}
        for field in fields:
            self._declared[field.name] = self._declared.get(field.name, ()) + field.conjunction
        self._all_groups = [*self._groups, *broken_groups]
        # Names are picked one demand at a time, which can miss a name that serves two.
        self._failure = UNKNOWN if len({*broken_names}) > 1 else IMPOSSIBLE

    def run(self) -> Outcome:
        plan: _Plan = {}
        for field in self._broken_fields:
            plan[field.name] = (*plan.get(field.name, ()), field.conjunction)
        plan |= {name: () for name in self._present if name not in plan}
        if self._least > self._most or any(name in plan for name in self._absent):
            return IMPOSSIBLE
        outcome = self._meet(plan, self._demands)
        return self._failure if outcome is IMPOSSIBLE else outcome

    def _meet(self, plan: _Plan, demands: list[Names | Fields]) -> Outcome:
        if len(plan) > self._most:
            return IMPOSSIBLE
        values = {}
        for name, barred in plan.items():
            values[name] = self._value(name, barred)
            if values[name] is IMPOSSIBLE:
                return IMPOSSIBLE
        if demands:
            return first_found(
                self._meet(option, demands[1:]) if isinstance(option, dict) else UNKNOWN
                for option in self._plans(plan, demands[0])
            )
        found = {name: got.value for name, got in values.items() if isinstance(got, Found)}
        return self._filled(found) if len(found) == len(plan) else UNKNOWN

    def _plans(self, plan: _Plan, demand: Names | Fields) -> Iterator[_Plan | None]:
        """Each way to break a rule for many properties. None for one that cannot be told."""
        barred = (demand.conjunction,) if isinstance(demand, Names) else ()
        for name in self._names(plan, barred):
            if name is None:
                yield None
            elif isinstance(demand, Fields):
                if demand.covers(name):
                    yield plan | {name: (*plan.get(name, ()), demand.conjunction)}
            elif self._find(synthetic({"const": name}), barred) is not IMPOSSIBLE:
                yield {name: ()} | plan

    def _filled(self, value: dict[str, Any]) -> Outcome:
        failure = IMPOSSIBLE
        while len(value) < self._least:
            for name in self._names(value, ()):
                if name not in value:
                    outcome = UNKNOWN if name is None else self._value(name, ())
                    if name is not None and isinstance(outcome, Found):
                        value[name] = outcome.value
                        break
                    failure = UNKNOWN if outcome is UNKNOWN else failure
            else:
                return failure
        order = dict.fromkeys([*self._declared, *value])
        return Found({name: value[name] for name in order if name in value})

    def _value(self, name: str, barred: tuple[Conjunction, ...]) -> Outcome:
        if self._name_conjunction:
            allowed = self._find(synthetic({"const": name}) + self._name_conjunction, ())
            if not isinstance(allowed, Found):
                return allowed
        groups = (
            part for group in self._groups if group.covers(name) for part in group.conjunction
        )
        return self._find((*self._declared.get(name, ()), *groups), barred)

    def _names(
        self, taken: dict[str, Any], barred: tuple[Conjunction, ...]
    ) -> Iterator[str | None]:
        """Every name that some fact mentions, then one of each kind that the patterns make."""
        excepted = sorted({name for group in self._all_groups for name in group.except_names})
        known = dict.fromkeys([*self._declared, *excepted, *taken])
        yield from (name for name in known if name not in self._absent)
        texts = (t for group in self._all_groups for t in (group.pattern, *group.except_patterns))
        patterns = [synthetic({"pattern": text.rule}) for text in dict.fromkeys(texts) if text]
        if len(patterns) > MAX_PATTERNS:
            raise TooHard
        barred += (synthetic({"enum": [*known, *self._absent]}),)
        for sides in product((False, True), repeat=len(patterns)):
            matched = (pattern[0] for pattern, side in zip(patterns, sides, strict=True) if side)
            missed = (pattern for pattern, side in zip(patterns, sides, strict=True) if not side)
            name = self._find(
                (ONLY["string"], *self._name_conjunction, *matched), (*barred, *missed)
            )
            if name is not IMPOSSIBLE:
                yield name.value if isinstance(name, Found) else None
