"""Asks the gate about one value of two neighbouring majors, with renames set aside."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.compat.schemas import SchemaComparison, UnchangedRefs, Use
from apivow.contract.keywords import PROSE
from apivow.contract.nodes import Node, Position, Schema, referenced_name, to_node
from apivow.contract.renames import FormerNames, says_renamed
from apivow.contract.schemas import CHOICES, Schemas, descendants
from apivow.contract.views import Direction
from apivow.ir.api import Api
from apivow.ir.shapes.model import Shape
from apivow.ir.shapes.usage import Usage

_NOWHERE = Position("spec")
_OF_PARTS = ("properties", "required", "items", "prefixItems", "discriminator", "default")


class Value(NamedTuple):
    shape: Shape
    schemas: Sequence[Schema]
    """All apply to it."""


def matters(finding: Finding) -> bool:
    # No model or handler reads the keywords that this rule is about.
    return finding.fails and finding.rule is not rules.KEYWORD_CHANGED


class Renames:
    """Which of a major's schemas lead to a rename."""

    def __init__(self, schemas: Schemas) -> None:
        self._holders = Usage(schemas, []).holders(says_renamed)

    def within(self, value: Sequence[Schema]) -> bool:
        return any(
            says_renamed(node)
            or ("$ref" in node and referenced_name(node["$ref"]) in self._holders)
            for node in descendants(*value)
        )


class ValueDiff:
    """Each method takes the caller's schemas, and then those of the major that serves it."""

    def __init__(self, caller: Api, served: Api) -> None:
        self._is_caller_newer = caller.major.number > served.major.number
        self._names = caller.major.name, served.major.name
        self._written = caller.major.schemas, served.major.schemas
        self._newer = self._written[not self._is_caller_newer]
        self._as_written = UnchangedRefs(*self._written)
        self._reversed = cache(_reversed)
        self.renames = Renames(self._newer)

    @cached_property
    def _former(self) -> FormerNames:
        return FormerNames(self._newer)

    @cached_property
    def _respelled(self) -> UnchangedRefs:
        own, other = self._written
        former = self._former.schemas
        return UnchangedRefs(*((former, other) if self._is_caller_newer else (own, former)))

    def has_renames(self, own: Sequence[Schema], other: Sequence[Schema]) -> bool:
        return self.renames.within(own if self._is_caller_newer else other)

    def is_unchanged(self, own: Sequence[Schema], other: Sequence[Schema]) -> bool:
        is_same = len(own) == len(other) and all(map(self._as_written.is_unchanged, own, other))
        return is_same and not self.has_renames(own, other)

    def break_within(
        self, own: Sequence[Schema], other: Sequence[Schema], direction: Direction
    ) -> str | None:
        """At any depth."""
        return self._first_break(self._as_written, _all_of(own), _all_of(other), direction)

    def break_at_top(
        self, own: Sequence[Schema], other: Sequence[Schema], direction: Direction, is_map: bool
    ) -> str | None:
        """Taking its items, its properties and a map's values as unchanged."""
        before, after = self._in_former_names(own, other)
        hidden = (*_OF_PARTS, *["additionalProperties"] * is_map)
        unchanged = self._respelled
        tops = _top(before, unchanged.old, hidden), _top(after, unchanged.new, hidden)
        return self._first_break(unchanged, *tops, direction)

    def defaults(self, own: Schema, other: Schema) -> tuple[Any, Any]:
        before, after = self._in_former_names([own], [other])
        return self._respelled.old.default(before), self._respelled.new.default(after)

    def _first_break(
        self, unchanged: UnchangedRefs, own: Schema, other: Schema, direction: Direction
    ) -> str | None:
        if unchanged.is_unchanged(own, other):
            return None
        if not (found := next(_breaks(unchanged, own, other, direction), None)):
            return None
        start, end = self._names
        # A response goes to the caller, so its change is told as if the caller were sent a request.
        if direction == "response":
            back = _breaks(self._reversed(unchanged), other, own, "request")
            if same := next((f for f in back if f.subject == found.subject), None):
                found, start, end = same, end, start
        return f"from {start} to {end}, it {found.change}"

    def _in_former_names(
        self, own: Sequence[Schema], other: Sequence[Schema]
    ) -> tuple[Schema, Schema]:
        if self._is_caller_newer:
            return self._former.of(_all_of(own)), _all_of(other)
        return _all_of(own), self._former.of(_all_of(other))


def _breaks(
    unchanged: UnchangedRefs, old: Schema, new: Schema, direction: Direction
) -> Iterator[Finding]:
    comparison = SchemaComparison(unchanged, direction)
    comparison.add(old, new, Use(label="it", position=_NOWHERE, operation="it"))
    return filter(matters, comparison.findings())


def _reversed(unchanged: UnchangedRefs) -> UnchangedRefs:
    return UnchangedRefs(unchanged.new, unchanged.old)


def _all_of(schemas: Sequence[Schema]) -> Schema:
    if len(schemas) > 1:
        return Node({"allOf": list(schemas)}, _NOWHERE)
    return next(iter(schemas), True)


def any_of(schemas: Sequence[Schema]) -> list[Schema]:
    return [Node({"anyOf": list(schemas)}, _NOWHERE)] if len(schemas) > 1 else list(schemas)


def _top(schema: Schema, schemas: Schemas, hidden: Sequence[str]) -> Schema:
    """Without its properties, no branch of a `oneOf` excludes another, so each is an `anyOf`."""
    parts = []
    for part in schemas.parts(schema):
        top = part.without(*hidden, *CHOICES, "$ref", "allOf", "readOnly", "writeOnly")
        if isinstance(top.get("additionalProperties"), bool):
            del top["additionalProperties"]
        parts.append(top)
        for keyword in (keyword for keyword in CHOICES if keyword in part):
            # A branch that declares no property says which ones must come, and that stays.
            branches = [
                branch if _only_requires(branch) else _top(branch, schemas, hidden)
                for branch in part[keyword]
            ]
            parts.append(to_node({"anyOf": branches}, part.position))
    return schema is not False and _all_of([part for part in parts if part])


def _only_requires(branch: Schema) -> bool:
    return (
        isinstance(branch, Node)
        and "required" in branch
        and branch.keys() <= {"required", "type", *PROSE}
    )
