"""A stream's events over WebSocket. Whatever goes wrong here, SSE carries on from the cursor."""

import json
import os
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import httpx2
from wsproto.connection import CLIENT, Connection
from wsproto.events import CloseConnection, Ping, TextMessage

from .calls import Call
from .declarations import SocketLink
from .deprecation import warn_if_deprecated
from .frames import MAX_EVENT_BYTES, Frame
from .io import Flow
from .transport import Transport
from .values import read_json

_OPENING_SECONDS = 10
_READ_BYTES = 64 * 1024


class EventSocket:
    response: httpx2.Response

    def __init__(self, transport: Transport, call: Call, link: SocketLink) -> None:
        self._transport = transport
        self._call = call
        self._link = link
        self._protocol = Connection(CLIENT)
        self._parts: list[str] = []
        self._size = 0
        self._frames: list[Frame] = []
        self._is_ready = self._is_over = False

    def open(self) -> Flow[bool]:
        """Whether the server has taken the opening message."""
        call, io = self._call, self._transport.io
        is_plain = call.values.keys() <= self._link.parameters.keys()
        if not is_plain or call.content or "extra_query" in call.options:
            return False
        request = self._handshake((yield from self._transport.secrets_for(call)))
        try:
            self.response = yield io.http.send(
                request, stream=True, follow_redirects=False
            )
        except httpx2.HTTPError:
            return False
        try:
            if self.response.status_code == 101:
                self._network = self.response.extensions["network_stream"]
                warn_if_deprecated(self._transport.api, call.operation, self.response)
                yield from self._exchange(
                    self._opening_timeout, TextMessage(self._opening())
                )
                while not (self._is_ready or self._is_over):
                    yield from self._exchange(self._opening_timeout)
        finally:
            if not self._is_ready:
                yield io.close(self.response)
        return self._is_ready

    def frames(self) -> Flow[list[Frame]]:
        """Empty once the socket has ended."""
        while not (self._frames or self._is_over):
            yield from self._exchange(self._timeout)
        frames, self._frames = self._frames, []
        return frames

    def _handshake(self, secrets: dict[str, str]) -> httpx2.Request:
        request = self._transport.request(self._call, secrets)
        self._timeout: float = request.extensions["timeout"]["read"]
        self._opening_timeout = min(self._timeout, _OPENING_SECONDS)
        request.extensions["timeout"] = httpx2.Timeout(self._opening_timeout).as_dict()
        request.url = httpx2.URL(self._transport.base_url + self._link.path)
        request.headers.update(
            {
                "connection": "Upgrade",
                "upgrade": "websocket",
                "sec-websocket-version": "13",
                "sec-websocket-key": b64encode(os.urandom(16)).decode(),
            }
        )
        return request

    def _opening(self) -> str:
        link, call, now = self._link, self._call, datetime.now(UTC)
        payload = {
            **link.constants,
            **{link.parameters[k]: v for k, v in call.values.items()},
        }
        if cursor := call.headers.get("last-event-id"):
            is_number = link.has_numeric_cursor and cursor.isdecimal()
            payload[link.cursor_field] = int(cursor) if is_number else cursor
        values = {
            "id": str(uuid4()),
            "ms": int(now.timestamp() * 1000),
            "time": now.isoformat(),
        }
        stamps = {name: values[kind] for name, kind in link.stamps.items()}
        return json.dumps({**link.envelope, **stamps, link.payload_field: payload})

    def _exchange(
        self, timeout: float, message: TextMessage | None = None
    ) -> Flow[None]:
        # Until it has finished: one that is cancelled may have lost bytes.
        self._is_over = True
        # The errors of a raw connection have no common base.
        with suppress(Exception):
            if message:
                yield self._network.write(self._protocol.send(message), timeout)
            data = yield self._network.read(_READ_BYTES, timeout)
            self._protocol.receive_data(data or None)
            for event in self._protocol.events():
                if isinstance(event, Ping):
                    yield self._network.write(
                        self._protocol.send(event.response()), timeout
                    )
                elif isinstance(event, CloseConnection):
                    return
                elif isinstance(event, TextMessage):
                    self._take(event)
            self._is_over = self._size > MAX_EVENT_BYTES

    def _take(self, piece: TextMessage) -> None:
        self._parts.append(piece.data)
        self._size += len(piece.data)
        if not piece.message_finished:
            return
        link, text = self._link, "".join(self._parts)
        self._parts, self._size = [], 0
        envelope: dict[str, Any] = read_json(text)
        self._is_ready |= envelope.get(link.type_field) == link.ready
        # A message without a place in the stream is the socket's own.
        if (position := envelope.get(link.position_field)) is not None:
            self._frames.append(Frame(link.event, text, str(position), None))
