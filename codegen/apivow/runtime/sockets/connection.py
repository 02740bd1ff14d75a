"""One socket, from its opening message to its close."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from apivow.runtime import errors
from apivow.runtime.access_log import log_socket
from apivow.runtime.context import Context, P_co, unsent_response
from apivow.runtime.declarations import SocketRoute
from apivow.runtime.error_mapping import as_api_error
from apivow.runtime.errors import ApiError, Invalid, InvalidRequest
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.request import Request
from apivow.runtime.security import Guard
from apivow.runtime.sockets.messages import Messages
from apivow.runtime.sockets.wire import SlowReader, SocketClosed, Wire

M_contra = TypeVar("M_contra", contravariant=True)
Work: TypeAlias = Coroutine[Any, Any, object]

MAX_DEFERRED = 64
_NORMAL, _TOO_BIG, _TRY_AGAIN = 1000, 1009, 1013


@dataclass(slots=True)
class Socket(Context[P_co], Generic[M_contra, P_co]):
    """An open socket and its caller. `http_request` is the handshake."""

    _connection: Connection

    async def send(self, message: M_contra) -> None:
        """A message whose scopes the caller lacks is left out. Raises SocketClosed."""
        await self._connection.send(message)

    def spawn(self, work: Work) -> None:
        """Runs until the socket closes. If it raises, the socket closes with that error."""
        self._connection.spawn(work)

    def defer(self, work: Work) -> None:
        """Finishes handling the current message while later ones are read."""
        self._connection.defer(work)

    def close(self, code: int = _NORMAL, reason: str = "") -> None:
        self._connection.end((code, reason))


class Connection:
    def __init__(
        self,
        route: SocketRoute,
        served: ServedMajor,
        guard: Guard,
        messages: Messages,
        wire: Wire,
        req: Request,
    ) -> None:
        self._route = route
        self._major, self._settings = served.major, served.settings
        self._guard = guard
        self._messages = messages
        self._wire = wire
        self._req = req
        self._socket = Socket[Any, Any](
            "socket", served.major.name, {}, req, unsent_response(), self
        )
        self._handlers: Any = None
        self._is_open = False
        self._text = b""
        """Of the message that is being handled."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._deferred: set[asyncio.Task[None]] = set()
        self._ending: asyncio.Future[tuple[int, str] | ApiError] = asyncio.Future()

    async def run(self, factory: Callable[[Any], Any] | None) -> None:
        self.spawn(self._converse(factory))
        try:
            ending = await self._ending
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            if self._handlers:
                await self._guarded(self._handlers.closed())
        if isinstance(ending, ApiError):
            with suppress(SocketClosed):
                await self._tell(ending, b"" if self._is_open else self._text)
            code = _TOO_BIG if isinstance(ending, errors.PayloadTooLarge) else 4000 + ending.status
            ending = code, ending.message
        await self._wire.close(*ending)

    def end(self, ending: tuple[int, str] | ApiError) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    def spawn(self, work: Work) -> asyncio.Task[None]:
        task = asyncio.create_task(self._guarded(work))
        self._tasks.add(task)
        self._wire.time_slice.end()  # So that it begins before the next message is read.
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())  # It may never have begun.
        if self._ending.done():
            task.cancel()
        return task

    def defer(self, work: Work) -> None:
        task = self.spawn(self._answering(work, self._text))
        self._deferred.add(task)
        task.add_done_callback(self._deferred.discard)
        task.add_done_callback(lambda _: work.close())

    async def send(self, message: object) -> None:
        kind, envelope = self._messages.encode(message)
        if self._ending.done():
            raise SocketClosed
        if kind and (not kind.scopes or all(map(self._socket.has_scope, kind.scopes))):
            await self._transmit(envelope)

    async def _converse(self, factory: Callable[[Any], Any] | None) -> None:
        with suppress(SocketClosed):
            try:
                await self._open(factory)
            finally:
                log_socket(self._req, self._major)
            self._is_open = True
            while not self._ending.done():
                await self._take_message()
        # What the client sent before it left is still handled.
        if self._deferred:
            await asyncio.wait(self._deferred)
        self.end((_NORMAL, ""))

    async def _open(self, factory: Callable[[Any], Any] | None) -> None:
        if self._major.is_retired:
            raise errors.Retired("This socket", self._major.notice)
        if opening := self._route.opening:
            # Beside a stale cookie, the opening message may yet bring a good token.
            if not self._guard.is_ambient(self._req):
                with suppress(errors.MissingToken):
                    await self._guard.admit(self._req, {})
            name = await self._first_type()
            if name == opening:
                try:
                    self._req.offered_token = self._messages.token_in(self._text)
                except Invalid as error:
                    raise error.bad_request("message") from None
        self._req.principals = self._socket.principals = await self._guard.admit(self._req, {})
        if opening and name != opening:
            raise InvalidRequest(f"The first message must be `{opening}`.")
        if factory is None:
            raise errors.Unimplemented
        self._handlers = factory(self._socket)
        self.spawn(self._guard.watch(self._req, self._settings.reauthenticate_seconds))
        await self._handlers.opened()
        if opening:
            await self._dispatch(opening)

    async def _first_type(self) -> str:
        seconds = self._settings.opening_seconds
        try:
            async with asyncio.timeout(seconds):
                return await self._next_type()
        except TimeoutError:
            message = f"`{self._route.opening}` did not come within {seconds:g} seconds."
            raise InvalidRequest(message, status=408) from None

    async def _next_type(self) -> str:
        """Of the next message that this major knows."""
        while True:
            self._text = b""
            try:
                self._text = await self._wire.receive()
                if (name := self._messages.type_of(self._text)) in self._route.inbound:
                    return name
            except Invalid as error:
                raise error.bad_request("message") from None

    async def _take_message(self) -> None:
        while len(self._deferred) >= MAX_DEFERRED:
            await asyncio.wait(self._deferred, return_when=asyncio.FIRST_COMPLETED)
        try:
            name = await self._next_type()
            if name == self._route.opening:
                raise InvalidRequest(f"`{name}` is sent once, as the first message.")
        except InvalidRequest as error:
            return await self._refuse(error, self._text)
        if self._route.security:
            self._socket.principals = await self._guard.readmit(self._req)
        return await self._answering(self._dispatch(name), self._text)

    async def _dispatch(self, name: str) -> None:
        kind = self._route.inbound[name]
        if kind.scopes:
            self._socket.require(*kind.scopes)
        try:
            message = self._messages.read(name, self._text)
        except Invalid as error:
            raise error.bad_request("message") from None
        await getattr(self._handlers, kind.handler)(message)

    async def _answering(self, work: Awaitable[object], cause: bytes) -> None:
        try:
            await work
        except SocketClosed:
            pass
        except Exception as error:  # noqa: BLE001
            await self._refuse(self._api_error(error), cause)

    async def _guarded(self, work: Awaitable[object]) -> None:
        try:
            await work
        except SocketClosed:
            pass
        except Exception as error:  # noqa: BLE001
            self.end(self._api_error(error))

    def _api_error(self, error: Exception) -> ApiError:
        return as_api_error(self._req.mapped(error), "A socket's handler")

    async def _refuse(self, error: ApiError, cause: bytes) -> None:
        with suppress(SocketClosed):
            if not await self._tell(error, cause):
                self.end(error)

    async def _tell(self, error: ApiError, cause: bytes) -> bool:
        if envelope := self._messages.error(error, cause, self._socket.request_id):
            await self._transmit(envelope)
        return bool(envelope)

    async def _transmit(self, envelope: Any) -> None:
        try:
            await self._wire.send(envelope)
        except SlowReader:
            self.end((_TRY_AGAIN, "The client reads too slowly."))
            raise
