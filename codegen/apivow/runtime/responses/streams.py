"""A response body that is sent as its handler makes it."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable
from typing import Any

import falcon.asgi

from apivow.common.settings import Settings
from apivow.runtime.cancellation import refuse_stray
from apivow.runtime.errors import BrokenContract, Invalid
from apivow.runtime.pacing import TimeSlice, Watchdog
from apivow.runtime.request_ids import request_id_of
from apivow.runtime.requests.request import Request
from apivow.runtime.responses.framing import Framing
from apivow.runtime.security import Guard
from apivow.runtime.values.items import Reader

SEND = "apivow.send"
"""Where a request's scope has ASGI's `send`, which Falcon keeps to itself."""
_SECONDS_A_TURN = 0.001


class Stream:
    """A handler's items as bytes. The handler stops when the client goes.

    If the handler fails, or the caller's credentials are no longer good, the connection is cut,
    so that no client takes the stream for complete.
    """

    def __init__(
        self,
        items: Iterable[Any] | AsyncIterable[Any],
        framing: Framing,
        req: Request,
        resp: falcon.asgi.Response,
        guard: Guard | None,
        settings: Settings,
    ) -> None:
        self.framing = framing
        self._items = Reader[Any](items)
        self._req = req
        self._resp: Any = resp
        self._guard = guard
        self._heartbeat_seconds = settings.heartbeat_seconds
        self._reauthenticate_seconds = settings.reauthenticate_seconds
        self._unsent: list[bytes] = []
        self._unsent_bytes = 0
        self._has_news, self._has_room = asyncio.Event(), asyncio.Event()
        self._has_begun = self._is_sending = False
        self._chunks = self._chunks_until_done()

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks

    async def close(self) -> None:
        """Falcon calls this however the response ends."""
        self._resp = None  # It refers to this stream.
        try:
            await self._chunks.aclose()
            if not self._has_begun:
                await self._items.aclose()
        finally:
            self._req.release_body()
            if self._req.spool:  # The items may have come from it.
                await self._req.spool.close()

    async def whole(self, limit: int) -> bytes | None:
        """For a caller that cannot take a stream. None if it is longer than the limit."""
        data = bytearray()
        items, frame = self._items.rendered(self.framing.frame, self.framing.window)
        try:
            async for item in items:
                data += frame(item)
                if len(data) > limit:
                    return None
            return bytes(data + self.framing.end())
        except Invalid as error:
            raise BrokenContract(error.describe("response body")) from None
        finally:
            await self.close()

    async def _chunks_until_done(self) -> AsyncGenerator[bytes]:
        self._has_begun = True
        silence = Watchdog(self._heartbeat_seconds, self._has_news.set)
        producer = asyncio.create_task(self._produce(silence))
        watchers = []
        if self.framing.heartbeat or not self._req.is_simulated:
            watchers.append(asyncio.create_task(self._req.disconnection()))
        if self._guard and self._req.principals:
            watch = self._guard.watch(self._req, self._reauthenticate_seconds)
            watchers.append(asyncio.create_task(watch))
        producer.add_done_callback(lambda _: self._has_news.set())
        for watcher in watchers:
            watcher.add_done_callback(lambda _: producer.cancelling() or producer.cancel())
        heartbeat = self.framing.heartbeat
        # Some servers and proxies hold the headers back until there is a body.
        chunk = heartbeat
        try:
            while True:
                if chunk:
                    self._is_sending = True
                    yield chunk
                    self._is_sending = False
                if producer.done() and not self._unsent:
                    break
                if heartbeat:
                    silence.restart()
                await self._has_news.wait()
                is_silent = not (producer.done() or self._is_sending)
                chunk = self._take_unsent() or heartbeat * is_silent
        finally:
            silence.cancel()
            for watcher in watchers:
                watcher.cancel()
            if not producer.done():
                await asyncio.wait([producer])
        if error := _failure(producer, watchers):
            # Only an exception makes a server cut the connection, and the server logs it.
            error.add_note(f"Request {request_id_of(self._req)}: its stream was cut.")
            raise error

    def _take_unsent(self) -> bytes:
        chunk = b"".join(self._unsent)
        self._unsent, self._unsent_bytes = [], 0
        self._has_news.clear()
        self._has_room.set()
        return chunk

    async def _produce(self, silence: Watchdog) -> None:
        """One task runs the handler's iterator throughout, so its context managers work."""
        window = self.framing.window
        items, frame = self._items.rendered(self.framing.frame, window)
        # An event may not wait for others, and handing it to Falcon's task would double its cost.
        # It still goes that way if middleware reads or wraps the stream, or behind a heartbeat.
        is_for_falcon = self._req.is_past_middleware and self._resp and self._resp.stream is self
        send = self._req.scope.get(SEND) if is_for_falcon and not window else None
        time_slice = TimeSlice(_SECONDS_A_TURN)
        try:
            async for item in items:
                data = frame(item)
                if send and not self._is_sending:
                    self._is_sending = True
                    await send({"type": "http.response.body", "body": data, "more_body": True})
                    self._is_sending = False
                    silence.restart()
                    if time_slice.is_over():
                        await time_slice.pause()
                    continue
                self._add(data)
                if self._unsent_bytes > window:
                    await self._taken()
            if end := self.framing.end():
                self._add(end)
        except Invalid as error:
            raise BrokenContract(error.describe("response body")) from None
        except asyncio.CancelledError as error:
            refuse_stray(error)
            raise
        finally:
            await self._items.aclose()

    def _add(self, frame: bytes) -> None:
        self._unsent.append(frame)
        self._unsent_bytes += len(frame) or 1
        self._has_news.set()

    async def _taken(self) -> None:
        # Unless the client is behind, this is enough, and saves a turn of the loop.
        await asyncio.sleep(0)
        if self._unsent:
            self._has_room.clear()
            await self._has_room.wait()


def _failure(
    producer: asyncio.Task[None], watchers: list[asyncio.Task[None]]
) -> BaseException | None:
    ended = [task for task in (producer, *watchers) if task.done() and not task.cancelled()]
    if not ended:  # Neither the client nor its credentials stopped the handler.
        return BrokenContract("The handler was cancelled, as by a timeout around a `yield`.")
    return next(filter(None, (task.exception() for task in ended)), None)
