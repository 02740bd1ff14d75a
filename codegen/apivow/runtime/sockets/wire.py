"""Frames in and out, within their limits."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import falcon
import falcon.asgi

from apivow.common.settings import Settings
from apivow.runtime.errors import Invalid, PayloadTooLarge
from apivow.runtime.pacing import TimeSlice, Watchdog
from apivow.runtime.requests.request import Request
from apivow.runtime.values.json_text import write_json

_SECONDS_A_TURN = 0.001


class SocketClosed(Exception):
    """The client has gone, or has been dropped. A handler need not catch it."""


class SlowReader(SocketClosed):
    pass


class Format(NamedTuple):
    is_binary: bool
    as_json: Callable[[bytes, int], bytes]
    """Takes the limit on nesting too."""
    write: Callable[[Any], bytes]


JSON_FORMAT = Format(False, lambda data, _: data, write_json)


class Wire:
    def __init__(
        self,
        req: Request,
        ws: falcon.asgi.WebSocket,
        format_: Format,
        max_frame_bytes: int,
        settings: Settings,
    ) -> None:
        self._req = req
        self._ws = ws
        self._format = format_
        self._max_frame_bytes = max_frame_bytes
        self._settings = settings
        self._turn = asyncio.Lock()
        self._backlog = 0
        self._sender: asyncio.Task[Any] | None = None
        self._has_stalled = False
        self._stall = Watchdog(settings.send_seconds, self._interrupt)
        self.time_slice = TimeSlice(_SECONDS_A_TURN)
        self._left_at: float | None = None

    async def receive(self) -> bytes:
        """An envelope as JSON text, which may be malformed."""
        # Frames that are already buffered would otherwise be read without a pause.
        if self.time_slice.is_over():
            await self.time_slice.pause()
        # Once a send has failed, Falcon withholds what the client sent before it left.
        event = await self._req.next_event()
        if event["type"] != "websocket.receive":
            self._left_at = self._left_at or time.monotonic()
            raise SocketClosed
        text = event.get("text")
        data = event["bytes"] if text is None else text.encode()
        if len(data) > (limit := self._max_frame_bytes):
            raise PayloadTooLarge(f"The message is larger than the limit of {limit:,} bytes.")
        if self._format.is_binary != (text is None):
            kind = "binary" if self._format.is_binary else "text"
            raise Invalid(f"this socket's subprotocol takes {kind} frames")
        return self._format.as_json(data, self._settings.max_nesting)

    async def send(self, envelope: Any) -> None:
        """Waits for the client to make room, so only concurrent senders build a backlog."""
        data = self._format.write(envelope)
        if self._left_at:
            self._discard(data, self._left_at)
        else:
            await self._deliver(data)
        # A send that finds room never suspends, and a loop of them would starve the worker.
        if self.time_slice.is_over():
            await self.time_slice.pause()

    async def close(self, code: int, reason: str = "") -> None:
        if not self._sender:
            self._stall.cancel()
        await self._ws.close(code, reason.encode()[:123].decode(errors="ignore"))

    async def _deliver(self, data: bytes) -> None:
        if self._backlog > self._settings.max_backlog_bytes:
            raise SlowReader
        sender = asyncio.current_task()
        assert sender
        self._backlog += len(data)
        try:
            await self._turn.acquire()
            self._sender, cancellations = sender, sender.cancelling()
            self._stall.restart()
            try:
                if self._format.is_binary:
                    await self._ws.send_data(data)
                else:
                    await self._ws.send_text(data.decode())
            finally:
                self._sender = None
                self._turn.release()
                has_stalled, self._has_stalled = self._has_stalled, False
                if has_stalled and sender.uncancel() <= cancellations:
                    raise SlowReader from None
        except falcon.WebSocketDisconnected:
            self._left_at = self._left_at or time.monotonic()
        finally:
            self._backlog -= len(data)

    def _interrupt(self) -> None:
        """As `asyncio.timeout` would, which costs more to enter than a message does to send."""
        if self._sender:
            self._has_stalled = self._sender.cancel()

    def _discard(self, data: bytes, left_at: float) -> None:
        """Handlers may finish with a client's last messages, but not send to nobody for ever."""
        self._backlog += len(data)
        is_late = time.monotonic() - left_at > self._settings.send_seconds
        if is_late or self._backlog > self._settings.max_backlog_bytes:
            raise SocketClosed
