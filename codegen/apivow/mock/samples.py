"""The headers and bodies of a major's responses: the spec's valid examples, or else made ones."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from apivow.common.media_types import essence_of
from apivow.common.styles import as_text
from apivow.contract.model import Content, Major, Operation, Parameter, Response
from apivow.contract.nodes import Node, Schema
from apivow.contract.views import View
from apivow.ir.examples import Examples, stated_examples
from apivow.mock.encoding import Payload, encoded, file_of, items_in, lines_payload, text_payload
from apivow.mock.events import event_stream, frames_in, is_valid_frame
from apivow.mock.pages import last_pages

_FRAMING = ("content-length", "content-encoding", "transfer-encoding", "connection")
# A client would follow the first for ever, and take the others for facts about the API.
_MISLEADING = ("link", "deprecation", "sunset")


class Samples:
    def __init__(self, major: Major) -> None:
        self._major = major
        self._bodies: dict[tuple[str, int], dict[str, Payload]] = {}
        self._headers: dict[int, dict[str, str]] = {}

    @cached_property
    def _examples(self) -> Examples:
        return Examples(View(self._major.schemas, "response"), is_thorough=True)

    def headers(self, response: Response) -> dict[str, str]:
        if id(response) not in self._headers:
            self._headers[id(response)] = self._made_headers(response)
        return self._headers[id(response)].copy()

    def _made_headers(self, response: Response) -> dict[str, str]:
        sent = (
            header
            for header in response.headers
            if header.name.lower() not in (_FRAMING if header.required else _FRAMING + _MISLEADING)
        )
        texts = {header.name: next(self._header_texts(header), None) for header in sent}
        return {name: text for name, text in texts.items() if text is not None}

    def _header_texts(self, header: Parameter) -> Iterator[str]:
        for _, value in self._values(header.node, header.schema, header.name):
            text = as_text("", value, header.style, header.explode, str).strip()
            if text.isascii() and text.isprintable():
                yield text

    def bodies(self, operation: Operation, content: Content) -> dict[str, Payload]:
        """By the name of each example, the default first. Empty if no value can be found."""
        if (key := (operation.id, id(content))) not in self._bodies:
            bodies = self._bodies[key] = {}
            for name, payload in self._payloads(operation, content):
                if payload:
                    bodies.setdefault(name, payload)
        return self._bodies[key]

    def error_body(self, content: Content, media_type: str, value: Any) -> dict[str, Payload]:
        """The service's own, in the form of `bodies`. Empty if the spec has an example instead."""
        parts = self._major.schemas.parts(content.schema)
        has_example = any(part.keys() & {"example", "examples"} for part in (content.node, *parts))
        is_alike = content.kind == "json" and essence_of(media_type) == content.sent_type.essence
        if has_example or not (is_alike and self._examples.accepts(content.schema, value)):
            return {}
        payload = encoded(content, value, self._major.schemas)
        return {"": payload} if payload else {}

    def _payloads(
        self, operation: Operation, content: Content
    ) -> Iterator[tuple[str, Payload | None]]:
        schemas = self._major.schemas
        if content.kind == "events":
            yield from self._streams(operation, content)
            return
        if content.kind == "lines":
            yield from self._lines(content)
            return
        is_structured = schemas.types(content.schema) <= {"object", "array", "null"}
        if content.kind == "binary":
            # Such an example is the text itself, which is not parsed in order to be judged.
            for name, value in self._stated(content.node):
                if isinstance(value, str) and (
                    is_structured or self._examples.accepts(content.schema, value)
                ):
                    yield name, text_payload(content, value)
            if not is_structured:
                yield "", file_of(content, schemas)
                return
        values = list(self._values(content.node, content.schema))
        paging, main = operation.pagination, operation.main_response
        if values and paging and main and any(content is own for own in main.contents):
            for page in last_pages(values[0][1], paging):
                if self._examples.accepts(content.schema, page):
                    yield "", encoded(content, page, schemas)
        for name, value in values:
            yield name, encoded(content, value, schemas)

    def _streams(
        self, operation: Operation, content: Content
    ) -> Iterator[tuple[str, Payload | None]]:
        rules, examples = operation.sdk.stream, self._examples
        for name, value in self._stated(content.node):
            if isinstance(value, str) and (frames := frames_in(value)):
                if all(is_valid_frame(frame, content.events, rules, examples) for frame in frames):
                    yield name, text_payload(content, value.rstrip("\r\n") + "\n\n")
            elif fitting := [e for e in content.events if examples.accepts(e.schema, value)]:
                yield name, text_payload(content, event_stream([(fitting[0], value)], rules))
        made = ((event, examples.find(event.schema)) for event in content.events)
        if events := [(event, found.value) for event, found in made if found]:
            yield "", text_payload(content, event_stream(events, rules))

    def _lines(self, content: Content) -> Iterator[tuple[str, Payload | None]]:
        """An example is the text, the list of items, or one item."""
        examples, item = self._examples, content.schema
        whole = content.node.derive({"allOf": [content.list_schema or True], "items": item})
        for name, value in self._stated(content.node):
            readings = (items for items in (items_in(value), [value]) if items is not None)
            if valid := [items for items in readings if examples.accepts(whole, items)]:
                yield name, lines_payload(content, valid[0])
        if found := examples.find(whole):
            yield "", lines_payload(content, found.value)

    def _values(
        self, holder: Node, schema: Schema, name: str = "text"
    ) -> Iterator[tuple[str, Any]]:
        """The valid examples by name, and last a made value."""
        for key, value in self._stated(holder):
            for reading in _readings(value):
                if self._examples.accepts(schema, reading):
                    yield key, reading
                    break
        if found := self._examples.find(schema, name):
            yield "", found.value

    def _stated(self, holder: Node) -> Iterator[tuple[str, Any]]:
        return stated_examples(holder, self._major.document)


def _readings(value: Any) -> Iterator[Any]:
    """Authors often write an example of JSON as a string of it."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            yield json.loads(value)
    yield value
