"""Event streams that outlast their connections."""

import time
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, cast

import httpx2

from .calls import Call
from .declarations import Streaming
from .downloads import Download
from .errors import ApiConnectionError, ApiError, invalid_response, json_or_text
from .frames import Frame, FrameReader
from .io import END, Flow, run, run_async
from .transport import Transport
from .values import Unknown, UnknownTag, read_json, typed

if TYPE_CHECKING:
    from .sockets import EventSocket

Name_co = TypeVar("Name_co", bound=str, covariant=True)
Data_co = TypeVar("Data_co", covariant=True)
E = TypeVar("E")
_DONE = "[DONE]"
_STEADY_SECONDS = 5
"""A connection that lasts this long has worked, even if it brought no event."""


@dataclass(frozen=True)
class Event(Generic[Name_co, Data_co]):
    event: Name_co
    data: Data_co
    id: str | None = None


class UnknownEvent(Event[UnknownTag, Any]):
    """An event that is newer than the SDK. Its data is JSON, or else text.

    Where a tag tells a stream's events apart, its data is an `Unknown` that has these in `data`.
    """


class Subscription:
    def __init__(self, transport: Transport, call: Call, rules: Streaming) -> None:
        self.cursor = call.headers.get("last-event-id")
        self._transport = transport
        self._io = transport.io
        self._call = call
        self._rules = rules
        self._frames: deque[Frame] = deque()
        self._is_over = False
        self._has_delivered = False
        self._failures = 0
        self._least_delay = 0.0
        self.socket: EventSocket | None = None

    def open(self) -> Flow[None]:
        link = self._rules.socket
        if link and self._call.options.get("websocket") and find_spec("wsproto"):
            from . import sockets

            socket = sockets.EventSocket(self._transport, self._call, link)
            if (yield from socket.open()):
                self.socket, self._opened_at = socket, time.monotonic()
                self.response: httpx2.Response = socket.response
                return
        yield from self._connect()

    def _connect(self, max_retries: int | None = None) -> Flow[None]:
        try:
            self.response = yield from self._transport.send(self._call, max_retries)
        except ApiError as error:
            if error.status in (401, 403):
                error.code = self._transport.api.own_codes.get(
                    "stream_unauthorized", error.code
                )
            raise
        self._chunks: Any = self._io.chunks(self.response)
        self._reader = FrameReader()
        self._opened_at = time.monotonic()
        if self._is_over or self.response.status_code == 204:
            yield from self.close()

    def close(self) -> Flow[None]:
        self._is_over = True
        yield self._io.close(self.response)

    def next_event(self) -> Flow[Any]:
        try:
            while not self._is_over:
                if not self._frames:
                    yield from self._receive()
                elif event := (yield from self._handle(self._frames.popleft())):
                    return event
        except Exception:
            yield from self.close()
            raise
        return END

    def _receive(self) -> Flow[None]:
        rules = self._rules
        if self.socket:
            self._frames += yield from self.socket.frames()
            if not self._frames:
                yield from self._reconnect(None)
            return
        if self._chunks is None:
            yield from self._reconnect(None)
            return
        try:
            chunk = yield self._io.next(self._chunks, None)
        except httpx2.RequestError as error:
            yield from self._reconnect(error)
            return
        except BaseException:
            # A cancelled read ends the iterator, which must not pass for the stream's end.
            self._chunks = None
            raise
        if chunk is not None:
            try:
                self._frames += self._reader.feed(chunk)
            except ValueError as error:
                raise invalid_response(
                    self._transport.api, self.response, error, ""
                ) from error
        elif (
            self._reader.is_inside_frame
            or rules.endless
            or rules.end_events
            or rules.end_data
        ):
            yield from self._reconnect(None)
        else:
            yield from self.close()

    def _handle(self, frame: Frame) -> Flow[Event[Any, Any] | None]:
        rules = self._rules
        if frame.retry_ms is not None:
            self._least_delay = min(
                frame.retry_ms / 1000, self._transport.max_retry_delay
            )
        if frame.id is not None:
            self.cursor = frame.id or None
        if frame.data is None:
            return None
        if frame.data == rules.end_data:
            yield from self.close()
            return None
        if frame.event == rules.reconnect_event:
            data = json_or_text(frame.data)
            if isinstance(data, dict) and data.get(rules.cursor_field) is not None:
                self.cursor = str(data[rules.cursor_field])
            self._failures = min(self._failures, 1)
            yield from self._reconnect(None, is_asked=True)
            return None
        event = self._event(frame, frame.data)
        if event is None:
            yield from self.close()
            return None
        self._has_delivered, self._failures = True, 0
        if frame.event in rules.end_events:
            yield from self.close()
        return event

    def _event(self, frame: Frame, data: str) -> Event[Any, Any] | None:
        """None for the `[DONE]` with which many APIs end a stream, and which few declare."""
        events = self._rules.events
        name = frame.event if frame.event in events else ""
        try:
            if events.get(name) == "text":
                return Event(frame.event, data, frame.id)
            if name in events:
                value = typed(read_json(data), events[name], by_name=False)
                return Event(frame.event, self._call.discreetly(value), frame.id)
        except (ValueError, RecursionError) as error:
            is_variant = self._rules.tag and isinstance(json_or_text(data), dict)
            if data != _DONE and (name or is_variant or frame.event == "message"):
                if not self._transport.validate_responses:
                    return Event(
                        frame.event, self._call.discreetly(json_or_text(data)), frame.id
                    )
                raise invalid_response(
                    self._transport.api, self.response, error, data
                ) from error
        if data == _DONE:
            return None
        value = json_or_text(data)
        if self._rules.tag:
            # The stream's type promises that all data has the tag.
            value = Unknown.model_validate(
                {self._rules.tag: "(unknown)", "data": value}
            )
        return UnknownEvent(cast(UnknownTag, frame.event), value, frame.id)

    def _reconnect(
        self, cause: Exception | None, *, is_asked: bool = False
    ) -> Flow[None]:
        transport = self._transport
        self._chunks = self.socket = None
        self._frames.clear()
        yield self._io.close(self.response)
        if time.monotonic() - self._opened_at > _STEADY_SECONDS:
            self._failures = 0
        is_safe = self._call.is_repeatable and (
            self._rules.resume or not self._has_delivered
        )
        if self._rules.resume and self.cursor is not None:
            self._call.headers["last-event-id"] = self.cursor.encode().decode("latin-1")
            if self._rules.cursor_parameter:
                self._call.set_query(self._rules.cursor_parameter, self.cursor)
        asked_delay = 0.0
        while not self._is_over:
            if not is_safe or self._failures >= transport.max_reconnects + is_asked:
                code = transport.api.own_codes["stream_interrupted"]
                raise ApiConnectionError(
                    "The stream was cut before its end.", code=code
                ) from cause
            backoff = transport.backoff(self._failures - 1) if self._failures else 0
            self._failures += 1
            yield self._io.sleep(max(backoff, asked_delay, self._least_delay))
            try:
                if not self._is_over:
                    yield from self._connect(max_retries=0)
            except ApiError as error:
                if not transport.is_transient(error):
                    raise
                cause, asked_delay = error, error.retry_after or 0
            else:
                return


class _Events:
    def __init__(self, subscription: Subscription | Download) -> None:
        self._subscription = subscription

    @property
    def headers(self) -> Mapping[str, str]:
        return self._subscription.response.headers

    @property
    def cursor(self) -> str | None:
        """The last event id, from which another stream can go on."""
        return self._subscription.cursor

    @property
    def transport(self) -> Literal["websocket", "sse"]:
        return "websocket" if self._subscription.socket else "sse"


class Stream(_Events, Iterator[E]):
    """Use it in `with`, or close it, if you may stop before its end."""

    def __next__(self) -> E:
        event: E = run(self._subscription.next_event())
        if event is END:
            raise StopIteration
        return event

    def close(self) -> None:
        run(self._subscription.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncStream(_Events, AsyncIterator[E]):
    """Use it in `async with`, or close it, if you may stop before its end."""

    async def __anext__(self) -> E:
        event: E = await run_async(self._subscription.next_event())
        if event is END:
            raise StopAsyncIteration
        return event

    async def close(self) -> None:
        await run_async(self._subscription.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
