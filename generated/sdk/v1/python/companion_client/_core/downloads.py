"""A response that is read as it arrives: its bytes, or the items of its JSON Lines."""

from collections import deque
from typing import Any

import httpx2

from .calls import Call
from .errors import invalid_response, json_or_text, lost_connection
from .frames import MAX_EVENT_BYTES
from .io import END, Flow
from .media_types import RECORD_SEPARATOR
from .transport import Transport
from .values import read_json, typed


class Download:
    cursor = socket = None

    def __init__(self, transport: Transport, response: httpx2.Response) -> None:
        self.response = response
        self._transport = transport
        self._chunks: Any = transport.io.chunks(response)
        self._is_over = False

    def close(self) -> Flow[None]:
        self._is_over = True
        yield self._transport.io.close(self.response)

    def next_event(self) -> Flow[Any]:
        if self._is_over:
            return END
        if self._chunks is None:
            raise lost_connection(
                self._transport.api, httpx2.ReadError("a read was cut short.")
            )
        try:
            chunk = yield self._transport.io.next(self._chunks, END)
        except BaseException as error:
            # The iterator has ended, which must not pass for the body's end.
            self._chunks = None
            if isinstance(error, httpx2.RequestError):
                raise lost_connection(self._transport.api, error) from error
            raise
        return chunk


class LineDownload(Download):
    def __init__(
        self,
        transport: Transport,
        response: httpx2.Response,
        call: Call,
        item_type: Any,
    ) -> None:
        super().__init__(transport, response)
        self._call = call
        self._item_type = item_type
        is_sequence = "json-seq" in response.headers.get("content-type", "")
        self._separator = RECORD_SEPARATOR if is_sequence else b"\n"
        self._lines: deque[bytes] = deque()
        self._rest = bytearray()

    def next_event(self) -> Flow[Any]:
        while not (self._lines or self._is_over):
            if (chunk := (yield from super().next_event())) is END:
                if not self._rest.strip():
                    return END
                chunk = self._separator
            *lines, rest = chunk.split(self._separator)
            if lines:
                lines[0], self._rest = bytes(self._rest + lines[0]), bytearray()
            self._rest += rest
            self._lines += filter(bytes.strip, lines)
            if len(self._rest) > MAX_EVENT_BYTES:
                yield from self._refuse(
                    f"a line is over {MAX_EVENT_BYTES:,} bytes.", ""
                )
        if self._is_over:
            return END
        line = self._lines.popleft()
        try:
            item = typed(read_json(line), self._item_type, by_name=False)
        except (ValueError, RecursionError) as error:
            text = line.decode(errors="replace")
            if self._transport.validate_responses:
                yield from self._refuse(error, text)
            item = json_or_text(text)
        return self._call.discreetly(item)

    def _refuse(self, reason: object, text: str) -> Flow[None]:
        yield from self.close()
        raise invalid_response(self._transport.api, self.response, reason, text)
