"""Compares what travels one way: bodies by media type, and streams by event."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from apivow.compat import rules
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.diff.media_types import (
    identity,
    is_within,
    namesakes,
    narrowest_covering,
    reading_of,
    rivals,
)
from apivow.compat.diff.parameters import ParameterDiff
from apivow.compat.diff.sequences import frames_of, is_respelled_as_items, item_schema_of
from apivow.compat.findings import Finding
from apivow.compat.schemas import Dates, SchemaComparison, UnchangedRefs, Use
from apivow.contract.model import Content, Event
from apivow.contract.schemas import Schemas
from apivow.contract.views import Direction


class ContentDiff:
    """With no `keys`, values are compared as a handler sees them, however they travel."""

    def __init__(
        self,
        unchanged: UnchangedRefs,
        direction: Direction,
        keys: KeyDiff | None,
        dates: Dates | None,
    ) -> None:
        self.values = SchemaComparison(unchanged, direction, dates)
        self.parameters = ParameterDiff(self.values, unchanged, direction, keys)
        self._old, self._new = unchanged.old, unchanged.new
        self._is_sent_by_client = direction == "request"
        self._on_the_wire = keys is not None
        self.other_keys = self.parameters.other_keys

    def contents(
        self, olds: Sequence[Content], news: Sequence[Content], use: Use
    ) -> Iterator[Finding]:
        kept = set()
        for old in olds:
            matches = namesakes(old, news, is_sent_by_client=self._is_sent_by_client)
            if self._is_sent_by_client:
                matches = matches or narrowest_covering(old, news)
            else:
                matches = matches or [new for new in news if is_within(new, old)]
            for new in matches:
                kept.add(new.media_type)
                yield from self._content(old, new, use)
                if self._on_the_wire and identity(old.media_type) != identity(new.media_type):
                    change = f"has the media type {new.media_type} for {old.media_type}"
                    yield Finding(rules.CONTENT_ADDED, use.label, change, new.position)
            if not matches:
                change = f"lost the media type {old.media_type}"
                for new in rivals(old, olds, news):
                    kept.add(new.media_type)
                    change = f"replaced the media type {old.media_type} with {new.media_type}"
                    if is_within(new, old):
                        yield from self._content(old, new, use)
                yield Finding(rules.CONTENT_REMOVED, use.label, change, use.position)
        for new in (content for content in news if content.media_type not in kept):
            change = f"gained the media type {new.media_type}"
            yield Finding(rules.CONTENT_ADDED, use.label, change, new.position)
            # A request that only a range took before now meets this schema.
            for old in narrowest_covering(new, olds):
                yield from self._content(old, new, use)

    def _content(self, old: Content, new: Content, use: Use) -> Iterator[Finding]:
        place = f"{use.place} ({new.media_type.essence})"
        encodings = (*old.encodings.items(), *new.encodings.items())
        reading = reading_of(new)
        use = replace(
            use,
            place=place,
            position=new.position,
            is_text=self._on_the_wire and reading == "text",
            is_xml=new.media_type.essence.endswith("xml"),
            json_fields=frozenset(name for name, encoding in encodings if encoding.style == "json"),
        )
        yield from self.other_keys("mediaType", old.node, new.node, use.label)
        if reading_of(old) == reading == "events":
            yield from self._events(old.events, new.events, use)
            if self._on_the_wire and old.item_schema and new.item_schema:
                olds, news = (
                    frames_of(old.item_schema, self._old),
                    frames_of(new.item_schema, self._new),
                )
                frame = replace(use, label=f"{use.label} frame", place="stream event")
                for name in (name for name in olds if name in news):
                    self.values.add(olds[name], news[name], frame)
            return
        items = replace(use, label=f"{use.label} item", place=f"item of the {place}")
        if old.kind == new.kind == "lines":
            self.values.add(old.schema, new.schema, items)
            self.values.add(old.list_schema, new.list_schema, use)
            return
        if self._are_bytes(old, new):
            was, now = _spelling(old, self._old), _spelling(new, self._new)
            if self._on_the_wire and was != now:
                change = f"describes its {new.media_type.essence} content as {now}, not as {was}"
                yield Finding(rules.ANNOTATION_CHANGED, use.label, change, new.position)
        elif not is_respelled_as_items(old, new):
            self.values.add(old.schema, new.schema, use)
        if old.item_schema is not None or new.item_schema is not None:
            self.values.add(item_schema_of(old, self._old), item_schema_of(new, self._new), items)
        if self._on_the_wire:
            yield from self.parameters.encodings(old, new, (old.node, new.node), use)

    def _are_bytes(self, old: Content, new: Content) -> bool:
        """Bytes are bytes, however a schema spells that, unless it says more."""
        if not reading_of(old) == reading_of(new) == "bytes" or _has_limits(old, new):
            return False
        sides = (self._old, old.schema), (self._new, new.schema)
        stated = {schemas.annotation("contentMediaType", schema) for schemas, schema in sides}
        return (
            len(stated - {None, "application/octet-stream"}) < 2
            and any("string" in schemas.types(schema) for schemas, schema in sides)
            and all(schemas.types(schema) & {"string", "object"} for schemas, schema in sides)
            and not any(schemas.properties(schema) for schemas, schema in sides)
        )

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


def _spelling(content: Content, schemas: Schemas) -> str:
    """Exporters write a file in each of these ways."""
    if "string" not in schemas.types(content.schema):
        return "an object"
    return "`format: byte`" if schemas.annotation("format", content.schema) == "byte" else "a file"


def _has_limits(*contents: Content) -> bool:
    spellings = {"type", "format", "contentMediaType", "description", "title"}
    schemas = (content.schema for content in contents)
    return any(isinstance(schema, dict) and schema.keys() - spellings for schema in schemas)
