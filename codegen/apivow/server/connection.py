"""uvicorn's HTTP/1.1 connection, with a bound on all that a client can make it hold or await."""

import asyncio
import json
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from apivow.server.output import Output
from apivow.server.pool import Pool

MAX_PIPELINED = 64
_MAX_URL_BYTES = 65535  # httptools can split no longer one.
_LINGER_SECONDS = 5
_USUAL_HEAD_BYTES, _USUAL_HEADERS = 8192, 64


class _Refusal(Exception):
    """Stops the parser from inside a callback. Its arguments are a status and a message."""


class Connection(HttpToolsProtocol):
    """A request's head is its first line and its headers."""

    # With many more in its dict, CPython would look up all of its attributes more slowly.
    __slots__ = (
        "_head_bytes",
        "_is_discarding",
        "_is_in_body",
        "_output",
        "_pipelined_bytes",
        "_pool",
        "_running",
        "_seconds_left",
        "_settings",
        "_unread_seconds",
        "_unsent_bytes",
    )

    def __init__(self, pool: Pool, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._pool = pool
        self._settings = pool.settings
        self._seconds_left = pool.settings.header_seconds
        """Runs down only while it is the client's turn."""
        self._head_bytes = 0
        """Since a head or a piece of body last ended, so trailers and chunk lines count too."""
        self._is_in_body = False
        self._is_discarding = False
        self._running: RequestResponseCycle | None = None
        """The request that was last given to the app. `cycle` is the last that was parsed."""
        self._pipelined_bytes = 0
        self._unsent_bytes = 0
        self._unread_seconds = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = self._output = Output(transport, self.loop)  # type: ignore[assignment]
        self._pool.add(self, len(self.connections))

    def connection_lost(self, exc: Exception | None) -> None:
        self._pool.remove(self)
        self._disconnect_app()
        self._output.cycle = None  # Or the two would keep each other until a full collection.
        super().connection_lost(exc)

    def eof_received(self) -> None:
        self._output.flush()

    def handle_websocket_upgrade(self) -> None:
        self._pool.remove(self)
        self._is_discarding = True
        self._output.flush()
        self.transport, self._output.cycle = self._output.transport, None
        super().handle_websocket_upgrade()

    def data_received(self, data: bytes) -> None:
        limit = self._settings.max_header_bytes
        while data and not self._is_discarding:
            self._pool.members.move_to_end(self)
            # The parser reports a header only once it is whole, so it gets no more than may fit.
            room = limit - self._head_bytes
            piece, data = data[:room], data[room:]
            self._head_bytes += len(piece)
            try:
                self.parser.feed_data(piece)
            except httptools.HttpParserUpgrade as upgrade:
                data = self._upgrade() + piece[upgrade.args[0] :] + data
            except httptools.HttpParserError as error:
                if isinstance(error.__context__, _Refusal):
                    self._refuse(*error.__context__.args)
                else:
                    self._refuse(400, "This is not a valid HTTP request.")
            else:
                if self._head_bytes or self.scope is not self.cycle.scope:
                    self._check_unfinished()

    def _check_unfinished(self) -> None:
        limit = self._settings.max_header_bytes
        if self._head_bytes >= limit:
            self._refuse(431, f"The URL and headers are larger than the limit of {limit:,} bytes.")
        elif len(self.headers or ()) > self._settings.max_headers:
            self._refuse(*self._too_many_headers().args)
        elif not self._is_in_body and self not in self._pool.unfinished_heads:
            self._seconds_left = self._settings.header_seconds
            self._pool.add_unfinished_head(self)

    def _too_many_headers(self) -> _Refusal:
        return _Refusal(431, f"There are more than {self._settings.max_headers:,} headers.")

    def _upgrade(self) -> bytes:
        """The parser skips the body of any upgrade. To decline one, it gets the head without it."""
        method, version = self.parser.get_method(), self.parser.get_http_version()
        if method == b"CONNECT":
            self._refuse(400, "This server is not a proxy.")
        elif self._should_upgrade():
            self.scope["method"] = method.decode()
            self.handle_websocket_upgrade()
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn does.
        headers = (b"%b:%b\r\n" % header for header in self.headers if header[0] != b"upgrade")
        return b"%b %b HTTP/%b\r\n%b\r\n" % (method, self.url, version.encode(), b"".join(headers))

    def _check_head(self) -> None:
        if len(self.headers) > self._settings.max_headers:
            raise self._too_many_headers()
        if len(self.url) > _MAX_URL_BYTES:
            raise _Refusal(414, f"The URL is longer than the limit of {_MAX_URL_BYTES:,} bytes.")
        size = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        waiting_bytes = self._pipelined_bytes if self.pipeline else 0
        if len(self.pipeline) >= MAX_PIPELINED or waiting_bytes > self._settings.max_header_bytes:
            raise _Refusal(503, "Too many requests are waiting on this connection.")
        self._pipelined_bytes = waiting_bytes + size
        self._pool.unfinished_heads.pop(self, None)
        if size > _USUAL_HEAD_BYTES or len(self.headers) > _USUAL_HEADERS:
            self._pool.add_large_head(self)

    def on_headers_complete(self) -> None:
        # Most heads are small, and come whole and alone.
        if (
            not 0 < self._head_bytes <= _USUAL_HEAD_BYTES
            or len(self.headers) > _USUAL_HEADERS
            or len(self.headers) > self._settings.max_headers
            or self.pipeline
            or self in self._pool.unfinished_heads
        ):
            self._check_head()
        self._head_bytes = 0
        if not self.parser.should_upgrade():
            HttpToolsProtocol.on_headers_complete(self)
            self.headers = []  # Or trailers would join the headers, unseen by any proxy.
            self._is_in_body, self._seconds_left = True, self._settings.body_seconds

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        if not self.cycle.response_complete:
            earned = self._seconds_left + len(body) / self._settings.min_body_bytes_per_second
            self._seconds_left = min(earned, self._settings.body_seconds)
            HttpToolsProtocol.on_body(self, body)

    def on_message_complete(self) -> None:
        if self._is_in_body:
            self._head_bytes, self._is_in_body = 0, False
            self._seconds_left = self._settings.idle_seconds
            HttpToolsProtocol.on_message_complete(self)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = self._output.cycle = cycle
        HttpToolsProtocol._start_asgi_task(self, cycle, app)

    def on_response_complete(self) -> None:
        """As uvicorn's, less the timer that it would set and cancel for every request."""
        if not self.transport.is_closing():
            self.flow.resume_reading()
            if self.pipeline:
                self._start_asgi_task(*self.pipeline.pop())

    def is_waiting(self) -> bool:
        cycle = self.cycle
        if cycle is None or cycle.response_complete or cycle.disconnected:
            return True
        is_held_back = self.pipeline or self.flow.read_paused or cycle.waiting_for_100_continue
        return self._is_in_body and not is_held_back

    def tick(self, seconds: float) -> None:
        unsent = self.transport.get_write_buffer_size()
        is_unread = unsent and unsent == self._unsent_bytes and not self._is_streaming()
        self._unsent_bytes = unsent
        self._unread_seconds = self._unread_seconds + seconds if is_unread else 0
        if self._unread_seconds >= self._settings.response_seconds:
            self.transport.abort()
        elif not unsent and self.is_waiting():
            if self._seconds_left > 0:
                self._seconds_left -= seconds
            else:
                self._time_out()

    def _is_streaming(self) -> bool:
        """A stream waits for its reader, however long. A file's reader can come back for more."""
        cycle = self._running
        is_open = cycle and cycle.chunked_encoding and not cycle.response_complete
        return bool(is_open) and not self.transport.is_closing()

    def _time_out(self) -> None:
        if self._is_discarding or not (self._is_in_body or self in self._pool.unfinished_heads):
            self.transport.close()
        else:
            self._refuse(408, f"The {'body' if self._is_in_body else 'headers'} came too slowly.")

    def evict(self) -> None:
        is_idle = self.cycle and not self._is_in_body and self not in self._pool.unfinished_heads
        if not (is_idle or self._is_discarding):
            self._refuse(503, "The server has too many connections.")
        self._is_discarding = True
        self._pool.remove(self)
        self.connections.discard(self)
        # Closing would wait for a client that does not read.
        if self.transport.get_write_buffer_size():
            self.transport.abort()
        else:
            self.transport.close()

    def _refuse(self, status: int, message: str) -> None:
        """Ends the connection. Input is read for a while yet, or a reset would lose the answer."""
        self._is_discarding, self._seconds_left = True, _LINGER_SECONDS
        self._pool.unfinished_heads.pop(self, None)
        self.parser = None  # type: ignore[assignment]
        if self.headers:
            self.headers.clear()
        if self._is_in_body and self.pipeline:
            self.pipeline.popleft()
            self.cycle = self.pipeline[0][0] if self.pipeline else self._running  # type: ignore[assignment]
            self._is_in_body = False
        if self.cycle and not self.cycle.response_complete and not self._is_in_body:
            # Earlier requests are answered, and the client sends the rest again.
            self.cycle.keep_alive = False
        elif not self.transport.is_closing():
            if not (self._is_in_body and self.cycle.response_started):
                self.transport.write(_problem(status, message, self.server_state.default_headers))
            self._disconnect_app()
            self.transport.write_eof()
            self.flow.resume_reading()

    def _disconnect_app(self) -> None:
        if self._running and not self._running.response_complete:
            self._running.disconnected, self._running.waiting_for_100_continue = True, False
            self._running.message_event.set()


def _problem(status: int, message: str, usual_headers: list[tuple[bytes, bytes]]) -> bytes:
    problem = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    body = json.dumps(problem | {"detail": message}).encode()
    headers = [
        *usual_headers,
        (b"content-type", b"application/problem+json"),
        (b"content-length", b"%d" % len(body)),
        (b"connection", b"close"),
    ]
    return b"".join(
        [STATUS_LINE[status], *(b"%b: %b\r\n" % pair for pair in headers), b"\r\n", body]
    )
