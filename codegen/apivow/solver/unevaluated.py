"""`unevaluatedProperties` and `unevaluatedItems`, spelled out in simpler facts."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from apivow.solver.conjunctions import Conjunction, Part
from apivow.solver.logic import (
    All,
    Field,
    Fields,
    Formula,
    Has,
    Items,
    Not,
    Some,
    Text,
    TooHard,
)

MAX_CONDITIONS = 8
MAX_SOURCES = 1000


class _Source(NamedTuple):
    """A part that evaluates members, when the conditions hold."""

    part: Part
    conditions: tuple[Formula, ...]


def unevaluated_properties(part: Part) -> Formula:
    sources, rest = _sources(part), part.child(part.role)
    declarers: dict[str, list[Formula]] = {}
    for source in sources:
        for name in source.part.get("properties", ()):
            declarers.setdefault(name, []).append(All(source.conditions))
    cases = []
    for held, active in _cases(sources, part.role, "additionalProperties", "patternProperties"):
        if any(other.role != "own" or "additionalProperties" in other.node for other in active):
            cases.append(held)
            continue
        rules = (rule for other in active for rule in other.get("patternProperties", ()))
        patterns = tuple(Text("pattern", rule) for rule in rules)
        named = [
            Some((*conditions, Field(name, rest)))
            for name, conditions in declarers.items()
            if not any(pattern.accepts(name) for pattern in patterns)
        ]
        cases.append(All((held, Fields(rest, None, frozenset(declarers), patterns), *named)))
    return Some(cases)


def unevaluated_items(part: Part) -> Formula:
    cases = []
    for held, active in _cases(_sources(part), part.role, "items", "prefixItems", "contains"):
        if any(other.role != "own" or "items" in other.node for other in active):
            cases.append(held)
            continue
        start = max((len(other.get("prefixItems", ())) for other in active), default=0)
        contained = [other.node["contains"] for other in active if "contains" in other.node]
        either = part.node.derive({"anyOf": [part.node[part.role], *contained]})
        cases.append(All((held, Items(part.space.conjunction(either, f"{part.label}[]"), start))))
    return Some(cases)


def _cases(
    sources: list[_Source], role: str, *keywords: str
) -> Iterator[tuple[Formula, list[Part]]]:
    """Each set of sources that may be at work together, with what must hold for that."""
    relevant = [
        source
        for source in sources
        if source.part.role == role or any(source.part.get(key) is not None for key in keywords)
    ]
    certain = [source for source in relevant if not source.conditions]
    uncertain = [source for source in relevant if source.conditions]
    if len(uncertain) > MAX_CONDITIONS:
        raise TooHard
    for count in range(len(uncertain) + 1):
        for chosen in combinations(uncertain, count):
            held = All([condition for source in chosen for condition in source.conditions])
            yield held, [source.part for source in (*certain, *chosen)]


def _sources(part: Part) -> list[_Source]:
    whole = part.space.conjunction(part.node, part.label)
    found = [_Source(other, ()) for other in whole if other is not part]
    for source in found:
        for conjunction, conditions in _applied_in_place(source.part):
            found += [_Source(other, (*source.conditions, *conditions)) for other in conjunction]
        if len(found) > MAX_SOURCES:
            raise TooHard
    return found


def _applied_in_place(part: Part) -> Iterator[tuple[Conjunction, tuple[Formula, ...]]]:
    for branch in part.branches:
        yield branch, (All(branch),)
    if part.get("if") is not None:
        test = All(part.child("if"))
        for keyword, condition in (("if", test), ("then", test), ("else", Not(test))):
            if keyword in part.node:
                yield part.child(keyword), (condition,)
    for name in part.get("dependentSchemas", ()):
        yield part.child("dependentSchemas", name), (Has(name),)
