"""Compares what travels one way: parameters or headers, and bodies by media type."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.findings import Finding, Witness
from apivow.compat.schemas import SchemaComparison, UnchangedRefs, Use
from apivow.contract.model import Content, Encoding, Event, Parameter
from apivow.contract.nodes import Position, Schema
from apivow.contract.views import Direction
from apivow.solver.logic import Found

_STRUCTURES = frozenset({"array", "object"})


class ContentDiff:
    """With `on_the_wire` off, values are compared as a handler sees them, however they travel."""

    def __init__(self, unchanged: UnchangedRefs, direction: Direction, on_the_wire: bool) -> None:
        self.values = SchemaComparison(unchanged, direction)
        self._old, self._new = unchanged.old, unchanged.new
        self._is_sent_by_client = direction == "request"
        self._on_the_wire = on_the_wire

    def parameters(
        self,
        olds: Mapping[Hashable, Parameter],
        news: Mapping[Hashable, Parameter],
        subject_of: Callable[[Parameter], str],
        use: Use,
    ) -> Iterator[Finding]:
        for key, old in olds.items():
            if key not in news:
                yield Finding(rules.PARAMETER_REMOVED, subject_of(old), "was removed", use.position)
        senders = olds if self._is_sent_by_client else news
        for key, new in news.items():
            subject, at = subject_of(new), new.position
            if key in olds:
                found = [*self._parameter(olds[key], new, subject, use)]
            elif new.required and self._is_sent_by_client:
                found = [Finding(rules.PRESENCE_CHANGED, subject, "was added, and is required", at)]
            else:
                found = [Finding(rules.PARAMETER_ADDED, subject, "was added", at)]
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
                if not isinstance(sample := self.values.sample(parameter.schema, use), Found):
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
        if self._on_the_wire and (old.style, old.explode) != (new.style, new.explode):
            kinds = self._old.types(old.schema) & self._new.types(new.schema)
            yield from _style_changes(old, new, kinds, label, new.position)
        is_text = self._on_the_wire and new.style != "json"
        use = replace(
            use,
            label=label,
            position=new.position,
            place=f"{new.location} parameter {new.name}",
            is_text=is_text,
            is_optional=not (old.required or new.required),
        )
        self.values.add(old.schema, self._taking(old, new) if is_text else new.schema, use)

    def _taking(self, old: Parameter, new: Parameter) -> Schema:
        """`tag=a` is also a list of one tag, so a scalar may become a list."""
        if not (self._is_sent_by_client and self._new.types(new.schema) == {"array"}):
            return new.schema
        was_scalar = self._old.types(old.schema).isdisjoint(_STRUCTURES)
        is_list = new.style == "form" and new.explode
        keywords = {key for part in self._new.parts(new.schema) for key in part}
        is_plain = keywords.isdisjoint(
            {"prefixItems", "contains", "enum", "const", "not", "if", "anyOf", "oneOf", "allOf"}
            | {"minItems", "maxItems", "default", "unevaluatedItems"}
        )
        if was_scalar and is_list and is_plain:
            items: Schema | None = self._new.annotation("items", new.schema)
            return True if items is None else items
        return new.schema

    def contents(
        self, olds: Sequence[Content], news: Sequence[Content], use: Use
    ) -> Iterator[Finding]:
        kept = set()
        for old in olds:
            matches = [new for new in news if new.media_type.essence == old.media_type.essence]
            if self._is_sent_by_client:
                matches = matches or _narrowest_covering(old, news)
            else:
                matches = matches or [new for new in news if old.media_type.covers(new.media_type)]
            for new in matches:
                kept.add(new.media_type)
                yield from self._content(old, new, use)
            if not matches:
                change = f"lost the media type {old.media_type.essence}"
                yield Finding(rules.CONTENT_REMOVED, use.label, change, use.position)
        for new in (content for content in news if content.media_type not in kept):
            change = f"gained the media type {new.media_type.essence}"
            yield Finding(rules.CONTENT_ADDED, use.label, change, new.position)
            # A request that only a range took before now meets this schema.
            for old in _narrowest_covering(new, olds):
                yield from self._content(old, new, use)

    def _content(self, old: Content, new: Content, use: Use) -> Iterator[Finding]:
        place = f"{use.place} ({new.media_type.essence})"
        encodings = (*old.encodings.items(), *new.encodings.items())
        use = replace(
            use,
            place=place,
            position=new.position,
            is_text=self._on_the_wire and new.kind in ("text", "form", "multipart"),
            json_fields=frozenset(name for name, encoding in encodings if encoding.style == "json"),
        )
        if old.kind == new.kind == "events":
            yield from self._events(old.events, new.events, use)
            return
        is_described = self._old.properties(old.schema) or self._new.properties(new.schema)
        if not (old.kind == new.kind == "binary") or is_described or _has_limits(old, new):
            self.values.add(old.schema, new.schema, use)
        fields = self._old.properties(old.schema) if self._on_the_wire else {}
        for name in sorted({*old.encodings, *new.encodings} & fields.keys()):
            was, now = (side.encodings.get(name, Encoding()) for side in (old, new))
            kinds = self._old.types(*fields[name])
            yield from _style_changes(was, now, kinds, f"{use.label}.{name}", new.position)

    def _events(self, olds: Sequence[Event], news: Sequence[Event], use: Use) -> Iterator[Finding]:
        before, after = ({event.name: event for event in side} for side in (olds, news))
        for name in dict.fromkeys([*before, *after]):
            label = f"{use.label} event {name or ''}".strip()
            old, new = before.get(name, before.get(None)), after.get(name, after.get(None))
            if old and new:
                if old.is_json != new.is_json:
                    change = f"is {'now' if new.is_json else 'no longer'} sent as JSON"
                    yield Finding(rules.STYLE_CHANGED, label, change, use.position)
                event = replace(use, label=label, place="stream event", event=name)
                self.values.add(old.schema, new.schema, event)
                if name is not None and name not in after:
                    yield Finding(rules.CONTENT_REMOVED, label, "lost its name", use.position)
            elif new:
                yield Finding(rules.CONTENT_ADDED, label, "was added", use.position)
            elif name is not None:
                yield Finding(rules.CONTENT_REMOVED, label, "was removed", use.position)


def _narrowest_covering(content: Content, ranges: Sequence[Content]) -> list[Content]:
    covering = (wider for wider in ranges if wider.media_type.covers(content.media_type))
    return sorted(covering, key=lambda wider: wider.media_type.essence.count("*"))[:1]


def _has_limits(*contents: Content) -> bool:
    """Bytes are bytes, however a schema spells that, unless it says more."""
    spellings = {"type", "format", "contentMediaType", "description", "title"}
    schemas = (content.schema for content in contents)
    return any(isinstance(schema, dict) and schema.keys() - spellings for schema in schemas)


def _style_changes(
    old: Parameter | Encoding,
    new: Parameter | Encoding,
    kinds: frozenset[str],
    subject: str,
    at: Position,
) -> Iterator[Finding]:
    if any(_spelling(old, kind) != _spelling(new, kind) for kind in kinds - {"null"}):
        change = f"changed from {_described(old)} to {_described(new)}"
        yield Finding(rules.STYLE_CHANGED, subject, change, at)


def _spelling(holder: Parameter | Encoding, kind: str) -> object:
    """Equal where a value of this JSON type is written the same."""
    style = holder.style
    if style == "json":
        return style
    if kind not in _STRUCTURES:
        return style if style in ("label", "matrix") else "bare"
    if kind == "array" and holder.explode and style.endswith("Delimited"):
        style = "form"
    return style, holder.explode and (style, kind) != ("simple", "array")


def _described(holder: Parameter | Encoding) -> str:
    if holder.style == "json":
        return "JSON"
    return f"`style: {holder.style}, explode: {str(holder.explode).lower()}`"
