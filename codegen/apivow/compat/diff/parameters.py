"""Compares named values that travel one way: parameters, headers and the parts of a form."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from apivow.common.media_types import TEXT
from apivow.compat import rules
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.diff.media_types import uncovered, usual_part_type
from apivow.compat.diff.styles import STRUCTURES, style_changes
from apivow.compat.findings import Finding, Witness
from apivow.compat.schemas import SchemaComparison, UnchangedRefs, Use
from apivow.compat.schemas.view import unknown_keywords
from apivow.contract.model import Content, Encoding, Parameter
from apivow.contract.nodes import Node, Position, Schema
from apivow.contract.schemas import Schemas
from apivow.contract.views import Direction
from apivow.solver.logic import Found

_RESERVED = "reserved characters unescaped"


class ParameterDiff:
    """With no `keys`, values are compared as a handler sees them, however they travel."""

    def __init__(
        self,
        values: SchemaComparison,
        unchanged: UnchangedRefs,
        direction: Direction,
        keys: KeyDiff | None,
    ) -> None:
        self._values, self._deprecations = values, values.deprecations
        self._old, self._new = unchanged.old, unchanged.new
        self._is_sent_by_client = direction == "request"
        self._keys = keys
        self._on_the_wire = keys is not None

    def other_keys(self, kind: str, old: Node, new: Node, label: str) -> Iterator[Finding]:
        if self._keys:
            yield from self._keys.compare(kind, old, new, f"{label} ", new.position)

    def compare(
        self,
        olds: Mapping[Hashable, Parameter],
        news: Mapping[Hashable, Parameter],
        subject_of: Callable[[Parameter], str],
        use: Use,
    ) -> Iterator[Finding]:
        for key, old in olds.items():
            if key not in news:
                gone = Finding(
                    rules.PARAMETER_REMOVED, subject_of(old), "was removed", use.position
                )
                yield self._deprecations.dated(gone, _holders(old))
        senders = olds if self._is_sent_by_client else news
        for key, new in news.items():
            subject, at = subject_of(new), new.position
            if key in olds:
                found = [*self._parameter(olds[key], new, subject, use)]
            elif new.required and self._is_sent_by_client:
                found = [Finding(rules.PRESENCE_CHANGED, subject, "was added, and is required", at)]
            else:
                found = [Finding(rules.PARAMETER_ADDED, subject, "was added", at)]
            if key not in olds:
                found += self._deprecations.of_newcomer(_holders(new), subject)
            for finding in found:
                if finding.rule is rules.PRESENCE_CHANGED:
                    witness = self._fewest(senders.values(), new.location, use)
                    finding = replace(finding, witness=witness)
                yield finding

    def _fewest(self, parameters: Iterable[Parameter], location: str, use: Use) -> Witness | None:
        """All that a sender has to put in one location, such as the query, by name."""
        values = {}
        for parameter in parameters:
            if parameter.required and parameter.location == location:
                if not isinstance(sample := self._values.sample(parameter.schema, use), Found):
                    return None
                values[parameter.name] = sample.value
        place = f"all {location} parameters"
        return Witness(values, use.operation, place, was_valid=self._is_sent_by_client)

    def presence(self, was: bool, now: bool, subject: str, at: Position) -> Iterator[Finding]:
        if was != now:
            breaks = now == self._is_sent_by_client
            rule = rules.PRESENCE_CHANGED if breaks else rules.PRESENCE_RELAXED
            yield Finding(rule, subject, f"is {'now' if now else 'no longer'} required", at)

    def _parameter(self, old: Parameter, new: Parameter, label: str, use: Use) -> Iterator[Finding]:
        yield from self.presence(old.required, new.required, label, new.position)
        yield from self._deprecations.changes(_holders(old), _holders(new), label, new.position)
        if self._on_the_wire and (old.style, old.explode) != (new.style, new.explode):
            kinds = self._old.types(old.schema) & self._new.types(new.schema)
            yield from style_changes(old, new, kinds, label, new.position)
        if self._on_the_wire:
            yield from self._writing(old, new, label, use)
        is_text = self._on_the_wire and new.style != "json"
        use = replace(
            use,
            label=label,
            position=new.position,
            place=f"{new.location} parameter {new.name}",
            is_text=is_text,
            is_optional=not (old.required or new.required),
        )
        self._values.add(old.schema, self._taking(old, new) if is_text else new.schema, use)

    def _writing(self, old: Parameter, new: Parameter, label: str, use: Use) -> Iterator[Finding]:
        """All but its style that says how a parameter is written."""
        at = new.position
        yield from self.other_keys("parameter", old.node, new.node, label)
        yield from self._allowance("an empty value", old.allow_empty, new.allow_empty, label, at)
        if not self._old.types(old.schema).isdisjoint({"string", *STRUCTURES}):
            spans = old.is_multi_segment, new.is_multi_segment
            yield from self._allowance("several segments", *spans, label, at)
            yield from self._allowance(_RESERVED, old.allow_reserved, new.allow_reserved, label, at)
        was, now = (side.media_type or TEXT for side in (old, new))
        if was.essence != now.essence and (old.style == "json") == (new.style == "json"):
            rule = rules.DETAIL_CHANGED if new.style == "json" else rules.STYLE_CHANGED
            yield Finding(rule, label, f"changed from {was} to {now}", at)
        if old.media_type and new.media_type:
            before, after = ([*side.node["content"].values()][-1] for side in (old, new))
            yield from self.other_keys("mediaType", before, after, label)
            yield from self.encodings(old, new, (before, after), replace(use, label=label))

    def _allowance(
        self, what: str, was: bool, now: bool, subject: str, at: Position
    ) -> Iterator[Finding]:
        if was != now:
            rule = rules.STYLE_CHANGED if was == self._is_sent_by_client else rules.DETAIL_CHANGED
            yield Finding(rule, subject, f"{'now' if now else 'no longer'} allows {what}", at)

    def _taking(self, old: Parameter, new: Parameter) -> Schema:
        """`tag=a` is also a list of one tag, so a scalar may become a list."""
        if not (self._is_sent_by_client and self._new.types(new.schema) == {"array"}):
            return new.schema
        was_scalar = self._old.types(old.schema).isdisjoint(STRUCTURES)
        is_list = new.style == "form" and new.explode
        keywords = {key for part in self._new.parts(new.schema) for key in part}
        is_plain = keywords.isdisjoint(
            {"prefixItems", "contains", "enum", "const", "not", "if", "anyOf", "oneOf", "allOf"}
            | {"minItems", "maxItems", "default", "unevaluatedItems"}
        )
        if was_scalar and is_list and is_plain:
            items: Schema | None = self._new.annotation("items", new.schema)
            items = True if items is None else items
            unknown = unknown_keywords(self._new.parts(new.schema))
            return Node({"allOf": [items], **unknown}, new.position) if unknown else items
        return new.schema

    def encodings(
        self,
        old: Content | Parameter,
        new: Content | Parameter,
        media: tuple[Node, Node],
        use: Use,
    ) -> Iterator[Finding]:
        olds, news = (node.child("encoding") for node in media)
        if not (olds or news):
            return
        before, after = _fields(old.schema, self._old), _fields(new.schema, self._new)
        # A field that comes or goes has a finding of its own.
        for name in (name for name in {**olds, **news} if (name in before) == (name in after)):
            was, now = (side.encodings.get(name, Encoding()) for side in (old, new))
            label, at = f"{use.label}.{name}", news.at(name)
            field = before.get(name, [])
            yield from self.other_keys("encoding", olds.child(name), news.child(name), label)
            restyled = [*style_changes(was, now, self._old.types(*field), label, at)]
            yield from restyled or self._part_types(was, now, field, label, at)
            yield from self._allowance(_RESERVED, was.allow_reserved, now.allow_reserved, label, at)
            yield from self.compare(
                {header.key: header for header in was.headers},
                {header.key: header for header in now.headers},
                partial(_header_subject, label),
                replace(use, position=at),
            )

    def _part_types(
        self, old: Encoding, new: Encoding, field: list[Schema], subject: str, at: Position
    ) -> Iterator[Finding]:
        usual = (usual_part_type(field, self._old),)
        was, now = old.content_types or usual, new.content_types or usual
        lost, gained = uncovered(was, now), uncovered(now, was)
        if broken := lost if self._is_sent_by_client else gained:
            verb = "lost" if self._is_sent_by_client else "gained"
            yield Finding(rules.CONTENT_REMOVED, subject, f"{verb} the media type {broken}", at)
        elif lost or gained:
            change = f"{'lost' if lost else 'gained'} the media type {lost or gained}"
            yield Finding(rules.CONTENT_ADDED, subject, change, at)


def _holders(parameter: Parameter) -> list[Node]:
    """Where it may be marked as deprecated."""
    return [node for node in (parameter.schema, parameter.node) if isinstance(node, Node)]


def _fields(schema: Schema, schemas: Schemas) -> dict[str, list[Schema]]:
    """The properties of any branch."""
    return schemas.properties(*schemas.possible_parts([schema]))


def _header_subject(part: str, header: Parameter) -> str:
    return f"{part} header {header.name}"
