"""Server-sent events, from bytes that may be cut anywhere."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

MAX_EVENT_BYTES = 64 * 1024 * 1024
_LINE_END = re.compile(rb"\r\n|\r|\n")


class Frame(NamedTuple):
    event: str
    data: str | None
    """None in a frame that only moves the cursor or sets the delay."""
    id: str | None
    retry_ms: int | None


class FrameReader:
    """For one connection. A frame that its end cuts short is never given out."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._fields: dict[str, str] = {}
        self._data: list[str] = []
        self._size = 0
        self._is_first_line = True
        self._follows_cr = False

    @property
    def is_inside_frame(self) -> bool:
        return bool(self._line or self._fields or self._data)

    def feed(self, chunk: bytes) -> Iterator[Frame]:
        if not chunk:
            return
        *whole, rest = _LINE_END.split(
            chunk.removeprefix(b"\n") if self._follows_cr else chunk
        )
        self._follows_cr = chunk.endswith(b"\r")
        for piece in whole:
            line, self._line = self._line + piece, bytearray()
            if self._is_first_line:
                line, self._is_first_line = line.removeprefix(BOM_UTF8), False
            if line:
                self._take(line)
            elif self._fields or self._data:
                yield self._frame()
        self._line += rest
        if self._size + len(self._line) > MAX_EVENT_BYTES:
            raise ValueError(
                f"an event is over the limit of {MAX_EVENT_BYTES:,} bytes."
            )

    def _take(self, line: bytearray) -> None:
        name, _, value = line.decode(errors="replace").partition(":")
        value = value.removeprefix(" ")
        if name == "data":
            self._data.append(value)
            self._size += len(line)
        elif name in ("event", "retry") or (name == "id" and "\0" not in value):
            self._fields[name] = value

    def _frame(self) -> Frame:
        fields, data = self._fields, self._data
        self._fields, self._data, self._size = {}, [], 0
        retry = fields.get("retry", "")
        return Frame(
            fields.get("event") or "message",
            "\n".join(data) if data else None,
            fields.get("id"),
            int(retry) if re.fullmatch(r"[0-9]{1,15}", retry) else None,
        )
