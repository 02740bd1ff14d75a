"""The deprecation of a single property, parameter or response header."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Protocol

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.deprecations import deprecation_of
from apivow.contract.model import Deprecation
from apivow.contract.nodes import Node, Position, Schema, referenced_name
from apivow.contract.schemas import Schemas, subschemas


class Dates(Protocol):
    """Today, and the policy on notice."""

    @property
    def today(self) -> date: ...

    @property
    def is_live(self) -> bool: ...

    def deprecation_changes(
        self, old: Deprecation | None, new: Deprecation | None, subject: str
    ) -> Iterator[Finding]: ...


class Deprecations:
    """Without `dates` nothing is announced, and no sunset lets anything go.

    The `holders` of a field are the nodes that may mark it, the most specific last.
    """

    def __init__(self, dates: Dates | None) -> None:
        self._dates = dates

    def changes(
        self, olds: list[Node], news: list[Node], subject: str, at: Position
    ) -> Iterator[Finding]:
        if self._dates is None:
            return
        before, after = deprecation_of(*olds), deprecation_of(*news)
        was, now = (any(node.get("deprecated") for node in side) for side in (olds, news))
        if after:
            yield from self._dates.deprecation_changes(before, after, subject)
            if before and before.link != after.link:
                yield Finding(rules.ANNOTATION_CHANGED, subject, "has another deprecation link", at)
        elif now and not was:
            yield Finding(rules.DEPRECATION_ANNOUNCED, subject, "is deprecated", at)
        elif before or was != now:
            change = "lost its `x-deprecation`" if now else "is no longer deprecated"
            yield Finding(rules.ANNOTATION_CHANGED, subject, change, at)

    def of_newcomer(self, holders: list[Node], subject: str) -> Iterable[Finding]:
        if not (self._dates and self._dates.is_live):
            return ()
        return self._dates.deprecation_changes(None, deprecation_of(*holders), subject)

    def is_due(self, *holders: Schema) -> bool:
        notice = deprecation_of(*holders)
        sunset = notice and notice.sunset
        return bool(self._dates and sunset and sunset <= self._dates.today)

    def dated(self, removal: Finding, holders: list[Node]) -> Finding:
        """A removal, judged by the sunset that the baseline gives."""
        notice = deprecation_of(*holders)
        if not (self._dates and notice and notice.sunset):
            return removal
        is_due = self.is_due(*holders)
        change = f"{removal.change} {'after' if is_due else 'before'} its sunset, {notice.sunset}"
        rule = rules.FIELD_RETIRED if is_due else removal.rule
        return Finding(rule, removal.subject, change, removal.position)

    def lasting_names(self, old: Schemas, new: Schemas, roots: Iterable[Schema]) -> set[str]:
        """The old components that are reached without passing a field that went, or is free to."""
        names: set[str] = set()
        pending = list(roots)
        while pending:
            if isinstance(node := pending.pop(), Node) and not self.is_due(node):
                pending += (child for _, child in subschemas(node))
                if "$ref" in node and (name := referenced_name(node["$ref"])) not in names:
                    names.add(name)
                    pending.append(_less_removed_fields(old.target(node), new, name))
        return names


def _less_removed_fields(old: Schema, new: Schemas, name: str) -> Schema:
    if not (isinstance(old, Node) and (kept := new.properties(new.components.get(name, True)))):
        return old
    fields = old.child("properties")
    return old.derive({**old, "properties": fields.without(*fields.keys() - kept.keys())})
