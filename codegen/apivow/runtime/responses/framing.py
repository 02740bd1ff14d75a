"""What each item of a stream is on the wire: an event, a line of JSON, or bytes."""

import re
from typing import Any

from apivow.common.media_types import RECORD_SEPARATOR, MediaType
from apivow.runtime.declarations import Content
from apivow.runtime.errors import BrokenContract, Invalid
from apivow.runtime.lengths import check_length
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.json_text import write_json
from apivow.runtime.values.replies import Event

_EVENT = b"%bdata: %b\n\n"
_NOT_IN_A_FIELD = re.compile(r"[\r\n\0]")


class Framing:
    """Of one response. As it stands, it sends bytes."""

    heartbeat = b""
    """What may be sent to break a silence, if anything may."""
    window = 64 * 1024
    """How many bytes may wait while the handler goes on, so that small items travel together."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._length = 0

    def frame(self, item: Any) -> bytes:
        if not isinstance(item, bytes | bytearray | memoryview):
            raise Invalid(f"it cannot hold {type(item).__name__}")
        self._count(len(chunk := bytes(item)))
        return chunk

    def end(self) -> bytes:
        """What follows the last item, if all went well."""
        check_length(self._content, self._length)
        return b""

    def _count(self, length: int) -> None:
        self._length += length
        if self._content.max_length is not None:
            check_length(self._content, self._length, is_whole=False)


class LineFraming(Framing):
    def __init__(self, content: Content, registry: SchemaRegistry) -> None:
        super().__init__(content)
        self._codec = registry.codec(content)
        self._start = RECORD_SEPARATOR * MediaType.parse(content.media_type).is_json_seq

    def frame(self, item: Any) -> bytes:
        try:
            text = write_json(self._codec.encode(item))
        except Invalid as error:
            raise Invalid(error.reason, self._length, *error.path) from None
        self._count(1)
        return b"%b%b\n" % (self._start, text)


class EventFraming(Framing):
    heartbeat = b": keep-alive\n\n"
    window = 0

    def __init__(self, content: Content, registry: SchemaRegistry) -> None:
        super().__init__(content)
        self._kinds = {kind.event: kind for kind in content.events}
        self._registry = registry
        self._last_data: bytes | None = None

    def frame(self, event: Event[Any]) -> bytes:
        if not (kind := self._kinds.get(type(event))):
            raise BrokenContract(f"{type(event).__name__} is not an event of this stream.")
        try:
            value = self._registry.codec(kind).encode(event.data)
        except Invalid as error:
            raise BrokenContract(error.describe("event")) from None
        fields = b""
        if (name := kind.name or event.name) is not None:
            fields += _field("event", name)
        if event.id is not None:
            fields += _field("id", event.id)
        if event.retry_ms is not None:
            fields += _field("retry", event.retry_ms)
        self._last_data = data = write_json(value) if kind.is_json else value.encode()
        return _EVENT % (fields, data if kind.is_json else _as_lines(data))

    def end(self) -> bytes:
        if (end_data := self._content.end_data) is None or end_data.encode() == self._last_data:
            return b""
        return _EVENT % (b"", _as_lines(end_data.encode()))


def _field(name: str, value: object) -> bytes:
    if _NOT_IN_A_FIELD.search(line := f"{name}: {value}"):
        raise BrokenContract("An event's name and id must each be one line.")
    return f"{line}\n".encode()


def _as_lines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\ndata: ")
