"""Whether a given value makes a formula true, or false."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from apivow.contract.schemas import json_type
from apivow.solver import logic
from apivow.solver.clauses import clauses_of
from apivow.solver.conjunctions import Conjunction, Part, identity
from apivow.solver.logic import All, Facts, Field, Fields, Formula, Items, Names, Not, Some
from apivow.solver.oversized import LongArray, LongString


@dataclass
class Allowances:
    """Differences that count for nothing, as they are reported in their own right."""

    fields: set[tuple[Part, str]] = field(default_factory=set)
    """Properties that one side declares. The other, if silent on them, does not send them."""
    newcomers: dict[Part, list[Conjunction]] = field(default_factory=dict)
    """What an open enum or union accepts beyond its list."""

    def excuse(self, facts: Facts) -> bool:
        """Whether the facts ask for one of those properties to be sent, and to be wrong."""
        declared, broken = facts.of(Field)
        for name in (fact.name for fact in broken if (fact.owner, fact.name) in self.fields):
            groups = [group for group in facts.of(Fields)[0] if group.conjunction]
            rules: list[Field | Fields] = [*declared, *groups]
            if logic.Has(name) not in facts.true and not any(rule.covers(name) for rule in rules):
                return True
        return False


class Evaluator:
    def __init__(self) -> None:
        self.allowances = Allowances()
        """Fill these before the first search for an object or an array."""
        self.clauses = cache(clauses_of)
        self._whole = cache(lambda *key: All([clause.formula for clause in self.clauses(*key)]))

    def of(self, part: Part, wanted: bool, kind: str) -> Formula:
        meaning = self._whole(part, kind)
        newcomers = () if wanted else self.allowances.newcomers.get(part, ())
        return Some((meaning, *map(All, newcomers))) if newcomers else meaning

    def satisfies(self, facts: Facts, value: Any) -> bool:
        return self.meets(All((*facts.true, Not(Some(facts.false)))), True, value)

    def meets(
        self, formula: Formula, wanted: bool, value: Any, assumed: Collection[Part] = ()
    ) -> bool:
        """The `assumed` parts are taken to accept the value."""
        # Unions share branches, so a walk that forgot them would take exponential time.
        known: dict[tuple[Part, bool, int], bool] = {}

        def meets(formula: Formula, wanted: bool, value: Any) -> bool:
            if isinstance(formula, Field) and formula.name not in value:
                return wanted
            if isinstance(formula, Not):
                return meets(formula.item, not wanted, value)
            if isinstance(formula, Part):
                if formula in assumed and not wanted:
                    return False
                if (key := (formula, wanted, id(value))) not in known:
                    known[key] = meets(self.of(formula, wanted, json_type(value)), wanted, value)
                return known[key]
            if isinstance(formula, (All, Some)):
                results = (meets(item, wanted, value) for item in formula.items)
                return all(results) if isinstance(formula, All) == wanted else any(results)
            if isinstance(formula, (Field, Fields, Items, Names)):
                each_member = All(formula.conjunction)
                results = (meets(each_member, wanted, item) for item in _members(formula, value))
                return all(results) if wanted else any(results)
            return self._is_true(formula, value) == wanted

        return meets(formula, wanted, value)

    def _is_true(self, fact: logic.Fact, value: Any) -> bool:
        match fact:
            case logic.Listed(values):
                return identity(value) in values
            case logic.Above(bound, is_strict):
                return logic.exact(value) > bound if is_strict else logic.exact(value) >= bound
            case logic.Multiple(step):
                return logic.exact(value) % step == 0
            case logic.AtLeast(size):
                return len(value) >= size
            case logic.Text() if isinstance(value, LongString):
                raise logic.TooHard
            case logic.Contains() if isinstance(value, LongArray):
                raise logic.TooHard
            case logic.Text():
                return fact.accepts(value)
            case logic.Has(name):
                return name in value
            case logic.Contains(conjunction, count):
                return sum(self.meets(All(conjunction), True, item) for item in value) >= count
        return len(set(map(identity, value))) == len(value)


def _members(fact: Field | Fields | Items | Names, value: Any) -> Iterable[Any]:
    if isinstance(fact, Items):  # A long witness repeats one item.
        start = (
            min(fact.start, len(value.items) - 1) if isinstance(value, LongArray) else fact.start
        )
        return {id(item): item for item in value[start : fact.stop]}.values()
    if isinstance(fact, Names):
        return list(value)
    return (item for name, item in value.items() if fact.covers(name))
