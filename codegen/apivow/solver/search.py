"""The search: gather facts, build a value from them, and split on a choice that it fails."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from apivow.solver.arrays import ArraySearch
from apivow.solver.conjunctions import ONLY, Conjunction, Part, kinds_of
from apivow.solver.equality import Equality
from apivow.solver.evaluation import Evaluator
from apivow.solver.logic import (
    IMPOSSIBLE,
    UNKNOWN,
    All,
    Facts,
    Finder,
    Formula,
    Found,
    Listed,
    Not,
    Outcome,
    Some,
    TooHard,
    first_found,
)
from apivow.solver.numbers import find_number
from apivow.solver.objects import ObjectSearch
from apivow.solver.strings import find_string

MAX_STEPS = 50_000
MAX_DEPTH = 48

_Goal: TypeAlias = tuple[Formula, bool]
_CONSTANTS: dict[str, list[Any]] = {"null": [None], "boolean": [True, False]}


class Trust(NamedTuple):
    """Comparisons made elsewhere: a part is met by whatever meets one of its conjunctions."""

    in_place: Mapping[Part, Sequence[Conjunction]] = {}
    of_members: Mapping[Part, Sequence[Conjunction]] = {}


class _Choice(NamedTuple):
    is_negated: bool
    options: Sequence[Formula]

    def rank(self) -> tuple[bool, int]:
        return self.is_negated, len(self.options)


class _State(NamedTuple):
    parts: Mapping[Part, bool] = {}
    facts: Facts = Facts()
    choices: tuple[_Choice, ...] = ()


class Solver:
    def __init__(self, max_steps: int = MAX_STEPS) -> None:
        self._max_steps = max_steps
        self.evaluator = Evaluator()
        self.equality = Equality()
        self._known: dict[object, Outcome] = {}
        self._was_assumed: dict[object, bool] = {}
        self._steps = 0

    @property
    def steps(self) -> int:
        """How many the last search took."""
        return self._steps

    def find(self, formula: Formula, trust: Trust | None = None, kind: str = "") -> Outcome:
        """A value that makes the formula true."""
        self._steps = 0
        try:
            kinds = [kind] if kind else list(ONLY)
            return first_found(self._search(formula, kind, trust or Trust()) for kind in kinds)
        except (TooHard, RecursionError):
            return UNKNOWN

    def _member(
        self, trust: Trust, conjunction: Conjunction, barred: tuple[Conjunction, ...]
    ) -> Outcome:
        self._spend()
        given = dict.fromkeys(conjunction)
        barred = tuple(
            tuple(part for part in other if not self._follows(part, given, trust.of_members))
            for other in barred
        )
        if not all(barred):
            return IMPOSSIBLE
        key = (frozenset(conjunction), frozenset(barred))
        if key in self._known:
            return self._known[key]
        if key in self._was_assumed:  # The smallest such value holds no other inside it.
            self._was_assumed[key] = True
            return IMPOSSIBLE
        if len(self._was_assumed) >= MAX_DEPTH:
            return UNKNOWN
        self._was_assumed[key], known_before = False, len(self._known)
        formula = All((*conjunction, *(Not(All(other)) for other in barred)))
        kinds = [kind for kind in ONLY if kind in kinds_of(conjunction)]
        outcome: Outcome = UNKNOWN
        try:
            outcome = first_found(self._search(formula, kind, Trust()) for kind in kinds)
        finally:
            if self._was_assumed.pop(key) and outcome is not IMPOSSIBLE:
                since = [self._known.popitem() for _ in range(len(self._known) - known_before)]
                self._known.update(entry for entry in since if isinstance(entry[1], Found))
        self._known[key] = outcome
        return outcome

    def _search(self, formula: Formula, kind: str, trust: Trust) -> Outcome:
        failure = IMPOSSIBLE
        pending: list[tuple[_State, _Goal]] = [(_State({ONLY[kind]: True}), (formula, True))]
        while pending:
            self._spend()
            if not (state := self._extended(*pending.pop(), kind, trust)):
                continue
            outcome = self._build(kind, state.facts, partial(self._member, trust))
            if outcome is IMPOSSIBLE:
                continue
            choices = sorted(state.choices, key=_Choice.rank)
            if self.evaluator.allowances.excuse(state.facts):  # Unless a branch declares the field.
                choice = next((choice for choice in choices if not choice.is_negated), None)
            elif isinstance(outcome, Found) and self.evaluator.satisfies(
                state.facts, outcome.value
            ):
                if not (choice := self._first_unmet(choices, outcome.value, state, trust)):
                    return outcome
            elif not (choice := next(iter(choices), None)):
                failure = UNKNOWN
            if choice:
                others = tuple(other for other in choices if other is not choice)
                rest, wanted = state._replace(choices=others), not choice.is_negated
                pending += [(rest, (option, wanted)) for option in choice.options[::-1]]
        return failure

    def _first_unmet(
        self, choices: list[_Choice], value: Any, state: _State, trust: Trust
    ) -> _Choice | None:
        given = {part for part, wanted in state.parts.items() if wanted}
        assumed = {
            part
            for part, conjunctions in trust.in_place.items()
            if any(map(given.issuperset, conjunctions))
        }
        for choice in choices:
            wanted, options = not choice.is_negated, choice.options
            if not any(self.evaluator.meets(option, wanted, value, assumed) for option in options):
                return choice
        return None

    def _extended(self, state: _State, goal: _Goal, kind: str, trust: Trust) -> _State | None:
        """The state with all that the goal implies outright. None if that is a contradiction."""
        parts, choices = dict(state.parts), list(state.choices)
        facts = {True: list(state.facts.true), False: list(state.facts.false)}
        goals = [goal]
        for formula, wanted in goals:
            if isinstance(formula, Not):
                goals.append((formula.item, not wanted))
            elif isinstance(formula, Part):
                if formula not in parts:
                    goals.append((self.evaluator.of(formula, wanted, kind), wanted))
                if parts.setdefault(formula, wanted) != wanted:
                    return None
            elif not isinstance(formula, All | Some):
                facts[wanted].append(formula)
            elif isinstance(formula, All) == wanted or len(formula.items) == 1:
                goals += [(item, wanted) for item in formula.items]
            elif formula.items:
                choices.append(_Choice(not wanted, formula.items))
            else:
                return None
        given = dict.fromkeys(part for part, wanted in parts.items() if wanted)
        if any(self._follows(part, given, trust.in_place) for part in parts if part not in given):
            return None
        return _State(parts, Facts(tuple(facts[True]), tuple(facts[False])), tuple(choices))

    def _follows(
        self, part: Part, given: Collection[Part], trusted: Mapping[Part, Sequence[Conjunction]]
    ) -> bool:
        if any(all(need in given for need in conjunction) for conjunction in trusted.get(part, ())):
            return True
        return any(self.equality.of_parts(other, part) for other in given)

    def _build(self, kind: str, facts: Facts, find: Finder) -> Outcome:
        lists = [list(fact.values.values()) for fact in facts.of(Listed)[0]]
        if kind in _CONSTANTS or lists:
            values = min(lists, key=len) if lists else _CONSTANTS[kind]
            found = (Found(value) for value in values if self.evaluator.satisfies(facts, value))
            return next(found, IMPOSSIBLE)
        match kind:
            case "string":
                return find_string(facts)
            case "object":
                return ObjectSearch(facts, find).run()
            case "array":
                return ArraySearch(facts, find).run()
        return find_number(facts, is_integer=kind == "integer")

    def _spend(self) -> None:
        self._steps += 1
        if self._steps > self._max_steps:
            raise TooHard
