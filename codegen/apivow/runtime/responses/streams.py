"""Server-sent events."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from typing import Any

from apivow.common.settings import Settings
from apivow.runtime.declarations import EventKind
from apivow.runtime.errors import BrokenContract, Invalid
from apivow.runtime.requests.request import Request
from apivow.runtime.security import Guard
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.json_text import write_json
from apivow.runtime.values.replies import Event

_HEARTBEAT = b": keep-alive\n\n"
_LINE_END = re.compile(rb"\r\n|\r|\n")


class EventWriter:
    def __init__(self, kinds: Sequence[EventKind], registry: SchemaRegistry) -> None:
        self._kinds = {kind.event: (kind, registry.codec(kind)) for kind in kinds}

    def frame(self, event: Event[Any]) -> bytes:
        if type(event) not in self._kinds:
            raise BrokenContract(f"{type(event).__name__} is not an event of this stream.")
        kind, codec = self._kinds[type(event)]
        try:
            value = codec.encode(event.data)
        except Invalid as error:
            raise BrokenContract(error.describe("event")) from None
        fields = {"event": kind.name or event.name, "id": event.id, "retry": event.retry_ms}
        lines = [f"{key}: {text}".encode() for key, text in fields.items() if text is not None]
        if any(re.search(rb"[\r\n\0]", line) for line in lines):
            raise BrokenContract("An event's name and id must each be one line.")
        data = write_json(value) if kind.is_json else value.encode()
        lines += [b"data: " + line for line in _LINE_END.split(data)]
        return b"\n".join(lines) + b"\n\n"


class EventStream:
    """A handler's events as bytes, with heartbeats. The handler stops when the client goes.

    If the handler fails, or the caller's credentials are no longer good, the connection is cut,
    so that no client takes the stream for complete.
    """

    def __init__(
        self,
        events: AsyncIterator[Any],
        writer: EventWriter,
        req: Request,
        guard: Guard | None,
        settings: Settings,
    ) -> None:
        self._events = events
        self._writer = writer
        self._req = req
        self._guard = guard
        self._settings = settings
        self._frames: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._has_begun = False
        self._chunks = self._chunks_until_done()

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks

    async def close(self) -> None:
        """Falcon calls this however the response ends."""
        await self._chunks.aclose()
        if not self._has_begun:
            await self._close_events()

    async def _chunks_until_done(self) -> AsyncGenerator[bytes]:
        self._has_begun = True
        producer = asyncio.create_task(self._produce())
        watchers = [asyncio.create_task(self._req.disconnection())]
        if self._guard and self._req.principals:
            watch = self._guard.watch(self._req, self._settings.reauthenticate_seconds)
            watchers.append(asyncio.create_task(watch))
        producer.add_done_callback(lambda _: self._frames.put_nowait(None))
        for watcher in watchers:
            watcher.add_done_callback(lambda _: producer.cancelling() or producer.cancel())
        try:
            # Some servers and proxies hold the headers back until there is a body.
            yield _HEARTBEAT
            while (chunk := await self._next_chunk()) is not None:
                yield chunk
        finally:
            for watcher in watchers:
                watcher.cancel()
            await asyncio.wait([producer])
        for task in (producer, *watchers):
            if task.done() and not task.cancelled():
                task.result()

    async def _next_chunk(self) -> bytes | None:
        try:
            async with asyncio.timeout(self._settings.heartbeat_seconds):
                frame = await self._frames.get()
        except TimeoutError:
            return _HEARTBEAT
        self._frames.task_done()
        return frame

    async def _produce(self) -> None:
        """One task runs the handler's iterator throughout, so its context managers work."""
        try:
            async for event in self._events:
                self._frames.put_nowait(self._writer.frame(event))
                await self._frames.join()
        finally:
            await self._close_events()

    async def _close_events(self) -> None:
        if close := getattr(self._events, "aclose", None):
            await close()
