"""Why one pair accepts other values than it did, taking the pairs below it as unchanged."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from apivow.common.graphs import closure
from apivow.compat.schemas.members import Members, variants_of
from apivow.compat.schemas.pairs import Pair
from apivow.compat.schemas.wording import (
    allows,
    component_of,
    is_bound_of_format,
    keyword_change,
    setting,
    tag_change,
    variant_name,
)
from apivow.contract.nodes import Position
from apivow.contract.schemas import json_type
from apivow.contract.views import BASE64
from apivow.solver.conjunctions import ONLY, Conjunction, Part, kinds_of
from apivow.solver.logic import (
    IMPOSSIBLE,
    UNKNOWN,
    All,
    Field,
    Formula,
    Found,
    Has,
    Not,
    Outcome,
    Some,
    TooHard,
    first_found,
)
from apivow.solver.search import Solver

_PRESENCE = ("required", "dependentRequired", "dependentSchemas")


class Cause(NamedTuple):
    pair: Pair
    lost: bool
    """Whether the value was valid and is not, or the other way round."""
    outcome: Outcome
    subject: str
    position: Position
    change: str
    focus: Formula
    """What the values that show it have in common, among those of the outcome's JSON type."""


def causes_in(pair: Pair, solver: Solver, *, lost: bool) -> list[Cause]:
    try:
        return list((_variant_causes if pair.is_union else _keyword_causes)(pair, solver, lost))
    except TooHard:
        return [vague_cause(pair, UNKNOWN, lost=lost)]


def vague_cause(pair: Pair, outcome: Outcome, *, lost: bool) -> Cause:
    change = f"{allows(lost=lost)} some values"
    return Cause(pair, lost, outcome, pair.label, pair.position, change, pair.difference(lost=lost))


def _variant_causes(pair: Pair, solver: Solver, lost: bool) -> Iterator[Cause]:
    accepting, refusing = pair.sides(lost=lost)
    trust = pair.trust(lost=lost)
    matched = {old if lost else new for old, new in pair.below}
    union = next(part for part in (*pair.new, *pair.old) if part.branches)
    place = pair.place(union.label, union.role)
    has_overlap = False
    can_overlap = _has_one_of(refusing)
    for variant in variants_of(accepting):
        # A matched variant has a pair of its own, and differs here only by fitting two branches.
        # One loose branch overlaps many, so that is said once.
        if variant in matched and (has_overlap or not can_overlap):
            continue
        focus = All((*variant, pair.difference(lost=lost)))
        outcome = solver.find(focus, trust)
        if outcome is IMPOSSIBLE:
            continue
        kind = json_type(outcome.value) if isinstance(outcome, Found) else "value"
        name = variant_name(variant) if kinds_of(variant) <= ONLY.get(kind, union).kinds else None
        if name and variant in matched:
            name, has_overlap = f"some values of {name}", isinstance(outcome, Found)
        name = "null" if kind == "null" else name or _values_of(kind, refusing, lost)
        change = _retagging(variant, pair, lost) or f"{allows(lost=lost)} {name}"
        yield Cause(pair, lost, outcome, *place, change, focus)


def _retagging(variant: Conjunction, pair: Pair, lost: bool) -> str | None:
    """What happened, if the other side has the same named variant under another tag."""
    if any(variant in sides for sides in pair.below) or not (name := component_of(variant)):
        return None
    others = variants_of(pair.sides(lost=lost)[1])
    for other in (other for other in others if component_of(other) == name):
        if change := tag_change(name, *((variant, other) if lost else (other, variant))):
            return change
    return None


def _has_one_of(conjunction: Conjunction) -> bool:
    """Among its unions, or those of their branches."""
    parts = closure(conjunction, lambda part: chain(*part.branches))
    return any(part.role == "oneOf" for part in parts)


def _values_of(kind: str, refusing: Conjunction, lost: bool) -> str:
    if kind not in ONLY or ONLY[kind].kinds & kinds_of(refusing):
        return f"some {kind}s"
    return f"any {kind}" if lost else f"{kind}s"


def _keyword_causes(pair: Pair, solver: Solver, lost: bool) -> Iterator[Cause]:
    accepting, refusing = pair.sides(lost=lost)
    unsent = pair.unsent if lost else ()
    trust, required = pair.trust(lost=lost), Members(accepting).required
    retired = () if lost else pair.retired_fields
    kinds = [kind for kind in ONLY if kind in kinds_of(accepting)]
    for part in refusing:
        if any(solver.equality.of_parts(given, part) for given in accepting):
            continue
        broken: dict[str, Outcome] = {}
        for kind in kinds:
            for keyword, formula in solver.evaluator.clauses(part, kind):
                is_settled = isinstance(formula, Field) and formula.name in pair.settled_fields
                is_settled |= isinstance(formula, Has) and formula.name in required
                is_settled |= keyword in _PRESENCE and any(n in retired for n in _named(formula))
                is_settled |= keyword == "pattern" and _is_base64_respelled(part, accepting)
                if is_settled or isinstance(broken.get(keyword), Found):
                    continue
                outcome = solver.find(
                    All((*accepting, *unsent, Not(formula), Not(part))), trust, kind
                )
                if outcome is not IMPOSSIBLE and isinstance(formula, Has):
                    yield _requirement(pair, part, formula.name, outcome, lost)
                elif outcome is not IMPOSSIBLE:
                    broken[keyword] = outcome
        shown = {key: outcome for key, outcome in broken.items() if isinstance(outcome, Found)}
        unsettled = {key: outcome for key, outcome in broken.items() if key not in shown}
        yield from (
            _keyword_cause(pair, part, group, lost) for group in (shown, unsettled) if group
        )


def _named(formula: Formula) -> Iterator[str]:
    """The properties whose presence it asks for, or depends on."""
    if isinstance(formula, Has):
        yield formula.name
    elif isinstance(formula, Not):
        yield from _named(formula.item)
    elif isinstance(formula, Some):
        for item in formula.items:
            yield from _named(item)


def _is_base64_respelled(part: Part, other: Conjunction) -> bool:
    """`format: byte` reaches the comparison as a pattern, and `contentEncoding` does not."""
    return bool(part.get("pattern") == BASE64 and setting("contentEncoding", other) == "base64")


def _requirement(pair: Pair, part: Part, name: str, outcome: Outcome, lost: bool) -> Cause:
    owners = [owner for owner in (*pair.old, *pair.new) if name in owner.get("properties", ())]
    subject = f"{(owners or [part])[-1].label}.{name}"
    focus = All((pair.difference(lost=lost), Not(Has(name))))
    change = "is now required" if lost else "is no longer required"
    return Cause(pair, lost, outcome, subject, pair.place(part.label, "required")[1], change, focus)


def _keyword_cause(pair: Pair, part: Part, broken: Mapping[str, Outcome], lost: bool) -> Cause:
    refusing = pair.sides(lost=lost)[1]
    keywords = ["format" if is_bound_of_format(key, refusing) else key for key in broken]
    changes = (keyword_change(key, pair.old, pair.new, lost=lost) for key in keywords)
    change = ", and ".join(dict.fromkeys(changes))
    outcome = first_found(broken.values())
    focus = All((pair.difference(lost=lost), Not(part)))
    return Cause(pair, lost, outcome, *pair.place(part.label, keywords[0]), change, focus)
