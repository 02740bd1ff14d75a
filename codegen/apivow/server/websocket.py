"""uvicorn's WebSocket connection, with a bound on the frames that the app never sees."""

from __future__ import annotations

import asyncio
from collections import OrderedDict
from typing import Any

from uvicorn._types import ASGIReceiveEvent
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame

_MAX_UNREAD_PONGS = 1000
_SLICE_BYTES, _FRAMES_PER_TURN = 4096, 64


class MessageBudget:
    """The memory that one worker gives to unfinished messages. The oldest gives way to the rest."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._held_bytes = 0
        self._sizes: OrderedDict[asyncio.Transport, int] = OrderedDict()

    def hold(self, transport: asyncio.Transport, size: int) -> None:
        self._held_bytes += size - self._sizes.get(transport, 0)
        self._sizes[transport] = size
        while self._held_bytes > self._max_bytes and len(self._sizes) > 1:
            oldest = next(iter(self._sizes))
            self.release(oldest)
            oldest.abort()

    def release(self, transport: asyncio.Transport) -> None:
        self._held_bytes -= self._sizes.pop(transport, 0)


class WebSocketConnection(WebSocketsSansIOProtocol):
    _unread_pongs = 0

    def __init__(self, budget: MessageBudget, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._budget = budget
        self._unparsed = bytearray()
        self._frames_parsed = 0

    def connection_lost(self, exc: Exception | None) -> None:
        self._budget.release(self.transport)
        # The parser is in a reference cycle, so it would keep these until the next collection.
        self.conn.reader.discard()
        self._unparsed.clear()
        self.frames = []
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unparsed += data
        self._parse()

    async def receive(self) -> ASGIReceiveEvent:
        event = await super().receive()
        if self._unparsed and not self.read_paused:
            self._parse()
        return event

    def _parse(self) -> None:
        """One read can hold 40,000 frames, so it waits for the app and gives others their turn."""
        self._frames_parsed = 0
        while self._unparsed and not self.read_paused and not self.transport.is_closing():
            if self._frames_parsed > _FRAMES_PER_TURN:
                self.loop.call_soon(self._parse)
                break
            super().data_received(bytes(self._unparsed[:_SLICE_BYTES]))
            del self._unparsed[:_SLICE_BYTES]
        if self._unparsed:
            self.transport.pause_reading()
        elif not self.read_paused:
            self.transport.resume_reading()
        if size := sum(map(len, (self._unparsed, self.conn.reader.buffer, *self.frames))):
            self._budget.hold(self.transport, size)
        else:
            self._budget.release(self.transport)

    def handle_events(self) -> None:
        events = self.conn.events
        self._frames_parsed += len(events)
        super().handle_events()
        if events and isinstance(events[-1], Frame):
            events[-1].data = b""  # The parser keeps its last frame until another comes.

    def send_receive_event_to_app(self) -> None:
        self._budget.release(self.transport)
        super().send_receive_event_to_app()

    def on_task_complete(self, task: asyncio.Task[None]) -> None:
        """A client can put off the close, and nothing will read what it has sent."""
        self.queue = asyncio.Queue()
        super().on_task_complete(task)
        if self._unparsed:
            self._parse()

    def handle_ping(self) -> None:
        """Each is answered, so a client that pings and never reads would fill memory."""
        self._unread_pongs = 0 if self.writable.is_set() else self._unread_pongs + 1
        if self._unread_pongs > _MAX_UNREAD_PONGS:
            self.transport.abort()
        else:
            super().handle_ping()

    def handle_cont(self, event: Frame) -> None:
        """Fragments are joined as they come, since the limit counts only their bytes."""
        if len(self.frames) == 1:
            self.frames.append(bytearray())  # type: ignore[arg-type]
        self.frames[1] += event.data
        if event.fin:
            self.send_receive_event_to_app()
