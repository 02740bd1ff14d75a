"""The one comparison: what clients send may only widen, and what they receive only narrow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from apivow.compat import rules
from apivow.compat.findings import Finding, Witness, merged
from apivow.compat.schemas.causes import causes_in
from apivow.compat.schemas.declarations import Declarations
from apivow.compat.schemas.pairing import Pairing
from apivow.compat.schemas.pairs import Pair
from apivow.compat.schemas.text import NOT_NULL, Reader, readings_of
from apivow.compat.schemas.unchanged_refs import UnchangedRefs
from apivow.compat.schemas.witnesses import Attempt, WitnessBuilder
from apivow.contract.nodes import Position, Schema
from apivow.contract.schemas import Schemas
from apivow.contract.views import Direction, View
from apivow.solver.conjunctions import Conjunction, Space
from apivow.solver.logic import UNKNOWN, All, Found, Outcome
from apivow.solver.oversized import oversized_in
from apivow.solver.search import Solver

_RULES = {
    ("request", True): rules.REQUEST_NARROWED,
    ("request", False): rules.REQUEST_WIDENED,
    ("response", True): rules.RESPONSE_NARROWED,
    ("response", False): rules.RESPONSE_WIDENED,
}


@dataclass(frozen=True, kw_only=True)
class Use:
    """Where a schema is used."""

    label: str
    """The subject of findings about the schema, unless it has a name of its own."""
    position: Position
    operation: str = ""
    place: str = "value"
    is_text: bool = False
    """Whether its values travel as bare text, as a parameter's do."""
    json_fields: frozenset[str] = frozenset()
    """The fields of a form that travel as JSON instead."""
    is_optional: bool = False
    """Whether its default can take effect."""
    event: str | None = None


class _Side:
    def __init__(self, source: Schemas, direction: Direction) -> None:
        self.source = source
        self._view = View(source, direction)
        self._viewed: dict[int, tuple[Schema, Schema]] = {}

    @cached_property
    def space(self) -> Space:
        return Space(self._view.schemas)

    def viewed(self, schema: Schema) -> Schema:
        if id(schema) not in self._viewed:
            self._viewed[id(schema)] = schema, self._view.of(schema)
        return self._viewed[id(schema)][1]

    def conjunction(self, schema: Schema, use: Use) -> Conjunction:
        return self.space.conjunction(self.viewed(schema), use.label, use.position)


class SchemaComparison:
    """`add` each use of a schema, then ask for the `findings`. Shared schemas are compared once.

    The direction is `request` for whatever clients send, and `response` for whatever they receive.
    """

    def __init__(self, unchanged: UnchangedRefs, direction: Direction) -> None:
        self._direction = direction
        self._unchanged = unchanged
        self._old, self._new = _Side(unchanged.old, direction), _Side(unchanged.new, direction)
        self._solver = Solver()
        self._declarations = Declarations(self._solver.evaluator.allowances, direction)
        self._pairing = Pairing(self._solver, self._declarations, direction)
        self._uses: dict[Pair, list[tuple[Use, Schema, Schema]]] = {}
        self._defaults: list[Finding] = []

    def add(self, old: Schema, new: Schema, use: Use) -> None:
        if self._unchanged.is_unchanged(old, new):
            return
        if use.is_text and self._direction == "request":
            new = self._reader(self._old, self._new, use).whole(old, new, use.json_fields)
        elif use.is_text:
            old = self._reader(self._new, self._old, use).whole(new, old, use.json_fields)
        before, after = self._old.conjunction(old, use), self._new.conjunction(new, use)
        if use.is_optional:
            changes = self._declarations.default_changes(before, after, use.label, use.position)
            self._defaults += [replace(change, operations=(use.operation,)) for change in changes]
        if use.is_text:
            before, after = before + NOT_NULL, after + NOT_NULL
        if pair := self._pairing.pair(before, after, use.label, use.position):
            self._uses.setdefault(pair, []).append((use, old, new))

    def findings(self) -> list[Finding]:
        self._pairing.walk()
        found = [*self._defaults, *self._notes()]
        for lost in (True, False):
            found += self._value_changes(lost)
        return merged(_without_echoes(found))

    def sample(self, schema: Schema, use: Use) -> Outcome:
        """A value that the sender's schema accepts."""
        side = self._old if self._direction == "request" else self._new
        # Not the comparison's own solver, which must not search before the pairs are walked.
        outcome = Solver().find(All(side.conjunction(schema, use)))
        validator = self._declarations.validators(side.space.schemas).validator(side.viewed(schema))
        if not isinstance(outcome, Found) or any(oversized_in(outcome.value)):
            return UNKNOWN
        return outcome if validator.is_valid(outcome.value) else UNKNOWN

    def _reader(self, sender: _Side, receiver: _Side, use: Use) -> Reader:
        conjunction_of = partial(receiver.conjunction, use=use)
        return Reader(sender.source, receiver.source, conjunction_of, Solver())

    def _notes(self) -> Iterator[Finding]:
        for pair in self._pairing.pairs.values():
            operations = self._operations(list(pair.ancestors())) if pair.notes else ()
            yield from (replace(note, operations=operations) for note in pair.notes)

    def _value_changes(self, lost: bool) -> Iterator[Finding]:
        builder = WitnessBuilder(self._solver, self._uses)
        causes = [
            cause
            for pair in self._pairing.pairs.values()
            for cause in causes_in(pair, self._solver, lost=lost)
        ]
        results = [(cause, attempt) for cause in causes if (attempt := builder.build(cause))]
        explained: set[Pair] = set()
        if any(attempt.cause is not cause for cause, attempt in results):
            direct = (attempt for cause, attempt in results if attempt.cause is cause)
            shown = (attempt.cause for attempt in direct if isinstance(attempt.outcome, Found))
            explained = {pair for cause in shown for pair in cause.pair.ancestors()}
        for cause, attempt in results:
            if attempt.cause is cause or attempt.cause.pair not in explained:
                yield from self._finding(attempt, builder.roots_above(attempt.cause))

    def _finding(self, attempt: Attempt, roots: list[Pair]) -> Iterator[Finding]:
        cause = attempt.cause
        rule = _RULES[self._direction, cause.lost]
        finding = Finding(
            rule, cause.subject, cause.change, cause.position, self._operations(roots)
        )
        outcome = attempt.outcome
        if not rule.is_breaking:
            yield from [finding] if isinstance(outcome, Found) else ()
        elif isinstance(outcome, Found) and (described := next(oversized_in(outcome.value), "")):
            yield replace(finding, change=f"{cause.change}, as {described} shows")
        elif isinstance(outcome, Found) and (witness := self._verified(attempt, outcome.value)):
            yield replace(finding, witness=witness)
        elif roots:
            yield replace(finding, is_undecided=True)

    def _verified(self, attempt: Attempt, value: Any) -> Witness | None:
        cause = attempt.cause
        use, old, new = self._uses[attempt.root][0]
        before, after = (
            self._declarations.validators(side.space.schemas).validator(side.viewed(schema))
            for side, schema in ((self._old, old), (self._new, new))
        )
        accepting, refusing = (before, after) if cause.lost else (after, before)
        readings = readings_of(value) if use.is_text else [value]
        if not accepting.is_valid(value) or any(map(refusing.is_valid, readings)):
            return None
        whole = value if use.event is None else {"event": use.event, "data": value}
        return Witness(whole, use.operation, use.place, was_valid=cause.lost)

    def _operations(self, pairs: list[Pair]) -> tuple[str, ...]:
        uses = (use for pair in pairs for use, _, _ in self._uses.get(pair, ()))
        return tuple({use.operation for use in uses if use.operation})


def _without_echoes(findings: list[Finding]) -> Iterator[Finding]:
    """That a field came or went says all there is to say of the values that it allows."""
    removed = (finding for finding in findings if finding.rule is rules.FIELD_REMOVED)
    removals = {finding.subject: finding for finding in removed}
    additions = (rules.FIELD_ADDED, rules.VALUE_ADDED)
    added = {finding.subject for finding in findings if finding.rule in additions}
    for finding in findings:
        if finding.rule not in _RULES.values():
            yield finding
        elif removal := removals.get(finding.subject):
            yield replace(removal, witness=finding.witness, operations=finding.operations)
        elif finding.rule.is_breaking or finding.subject not in added:
            yield finding
