"""Sends a small response in one system call, once the requests that are ready have been handled.

uvicorn writes the head and the body apart, and each write may wake the client. Making all of one
turn's writes together saves a quarter of a small request's CPU time.
"""

import asyncio

from uvicorn.protocols.http.httptools_impl import RequestResponseCycle

_MAX_HELD_BYTES = 16 * 1024


class Output:
    """As much of a transport as a connection and its responses use."""

    __slots__ = ("_held", "_loop", "cycle", "is_closing", "transport")

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self.transport = transport
        self.is_closing = transport.is_closing
        self.cycle: RequestResponseCycle | None = None
        """The one that is being answered."""
        self._held = b""
        self._loop = loop

    def write(self, data: bytes) -> None:
        # What makes a stream's next piece may block the loop, so no piece waits for it.
        is_stream = self.cycle and self.cycle.chunked_encoding
        if is_stream or len(self._held) + len(data) > _MAX_HELD_BYTES:
            self.flush()
            self.transport.write(data)
            return
        if not self._held:
            self._loop.call_soon(self.flush)
        self._held += data

    def flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self.transport.write(held)

    def get_write_buffer_size(self) -> int:
        self.flush()
        return self.transport.get_write_buffer_size()

    def write_eof(self) -> None:
        self.flush()
        self.transport.write_eof()

    def close(self) -> None:
        self.flush()
        self.transport.close()

    def abort(self) -> None:
        self.transport.abort()
