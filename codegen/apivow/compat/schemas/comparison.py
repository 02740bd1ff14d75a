"""The one comparison: what clients send may only widen, and what they receive only narrow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from apivow.compat import rules
from apivow.compat.findings import Finding, Witness, merged
from apivow.compat.schemas.blame import Blame
from apivow.compat.schemas.causes import causes_in
from apivow.compat.schemas.declarations import Declarations
from apivow.compat.schemas.deprecations import Dates, Deprecations
from apivow.compat.schemas.echoes import in_one_sentence, without_echoes
from apivow.compat.schemas.pairing import Pairing
from apivow.compat.schemas.pairs import Pair
from apivow.compat.schemas.text import NOT_NULL, Reader, readings_of
from apivow.compat.schemas.unchanged_refs import UnchangedRefs
from apivow.compat.schemas.view import AnnotatedSpace, MarkingView
from apivow.compat.schemas.witnesses import Attempt, WitnessBuilder
from apivow.compat.schemas.wording import setting
from apivow.contract.nodes import Position, Schema
from apivow.contract.schemas import Schemas
from apivow.contract.views import Direction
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
    is_xml: bool = False


class _Side:
    def __init__(self, source: Schemas, direction: Direction) -> None:
        self.source = source
        self._view = MarkingView(source, direction)
        self._viewed: dict[int, tuple[Schema, Schema]] = {}

    @cached_property
    def space(self) -> Space:
        return AnnotatedSpace(self._view.schemas)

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

    def __init__(
        self, unchanged: UnchangedRefs, direction: Direction, dates: Dates | None = None
    ) -> None:
        self.deprecations = Deprecations(dates)
        self._direction = direction
        self._unchanged = unchanged
        self._old, self._new = _Side(unchanged.old, direction), _Side(unchanged.new, direction)
        self._solver = Solver()
        self._declarations = Declarations(self._solver.evaluator.allowances, direction)
        self._blame = Blame(unchanged.old.components.keys(), unchanged.new.components.keys())
        self._pairing = Pairing(
            self._solver, self._declarations, self.deprecations, self._blame, direction
        )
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
        self._walk()
        found = [*self._defaults, *self._notes()]
        for lost in (True, False):
            found += self._value_changes(lost)
        distinct = in_one_sentence(merged(without_echoes(found)))
        return merged(self._blame.folded(distinct))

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

    def _walk(self) -> None:
        self._pairing.walk()
        for holder, string in self._pairing.encoded:
            self._add_content(holder, string)
            self._pairing.walk()

    def _add_content(self, holder: Pair, string: Pair) -> None:
        """A `contentSchema` describes a value of its own, which is compared as a whole."""
        old, new = (setting("contentSchema", side) for side in (string.old, string.new))
        old, new = (True if schema is None else schema for schema in (old, new))
        label, position = string.place_of("contentSchema")
        for use in self._uses_of(holder.ancestors()):
            place = f"content of a string in the {use.place}"
            self.add(
                old,
                new,
                Use(
                    label=f"{label} content",
                    position=position,
                    operation=use.operation,
                    place=place,
                ),
            )

    def _notes(self) -> Iterator[Finding]:
        for pair in self._pairing.pairs.values():
            above = pair.ancestors() if pair.notes else ()
            for note in pair.notes:
                if note.rule is rules.XML_CHANGED and not any(
                    use.is_xml for use in self._uses_of(above)
                ):
                    note = replace(note, rule=rules.ANNOTATION_CHANGED)
                note = replace(note, operations=self._operations(above))
                yield self._blame.to_its_edit(note, pair)

    def _value_changes(self, lost: bool) -> Iterator[Finding]:
        builder = WitnessBuilder(self._solver, self._uses)
        causes = [
            cause
            for pair in self._pairing.pairs.values()
            if not self._solver.equality.of_conjunctions(pair.old, pair.new)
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
                for finding in self._finding(attempt, builder.roots_above(attempt.cause)):
                    yield self._blame.to_its_edit(finding, attempt.cause.pair)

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

    def _uses_of(self, pairs: Iterable[Pair]) -> list[Use]:
        return [use for pair in pairs for use, _, _ in self._uses.get(pair, ())]

    def _operations(self, pairs: Iterable[Pair]) -> tuple[str, ...]:
        return tuple({use.operation for use in self._uses_of(pairs) if use.operation})
