"""The same session for a program without asyncio. It runs on a thread of its own."""

import atexit
import inspect
import math
import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from functools import partial, wraps
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar, Unpack, overload

from anyio import CapacityLimiter, to_thread
from anyio.from_thread import BlockingPortal, start_blocking_portal

from .. import AsyncClient, Client, models, params
from ._callbacks import Kind, Remove
from ._delivery import Delta, Message, ToolCall
from ._errors import not_connected
from ._options import SessionOptions
from ._session import AsyncSession
from ._state import Request

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncSession, P], Awaitable[T]],
) -> Callable[Concatenate["Session", P], T]:
    @wraps(method)
    def call(self: "Session", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run(partial(method, self._session, *args, **kwargs))

    return call


class Session:
    """A conversation. Its callbacks run on other threads, and may call its methods."""

    def __init__(self, client: Client | AsyncClient, **options: Unpack[SessionOptions]) -> None:
        """An `AsyncClient` is taken over: the session alone uses it, and closes it."""
        self._client = AsyncClient._like(client) if isinstance(client, Client) else client
        self._session = AsyncSession(self._client, **options)
        self._portal: BlockingPortal | None = None
        self._thread, self._lock = ExitStack(), threading.Lock()
        self._is_closed = False

    listen = _blocking(AsyncSession.listen)
    say = _blocking(AsyncSession.say)
    ask = _blocking(AsyncSession.ask)
    answer = _blocking(AsyncSession.answer)
    act = _blocking(AsyncSession.act)
    report = _blocking(AsyncSession.report)
    confirmations = _blocking(AsyncSession.confirmations)
    decide = _blocking(AsyncSession.decide)
    pair = _blocking(AsyncSession.pair)
    flush = _blocking(AsyncSession.flush)
    _end = _blocking(AsyncSession.end)

    @property
    def id(self) -> str | None:
        return self._session.id

    @property
    def hello(self) -> models.HelloAck | None:
        return self._session.hello

    @property
    def queued(self) -> tuple[Request, ...]:
        return self._session.queued

    @overload
    def on(self, kind: Literal["message"], callback: Callable[[Message], object]) -> Remove: ...
    @overload
    def on(self, kind: Literal["delta"], callback: Callable[[Delta], object]) -> Remove: ...
    @overload
    def on(self, kind: Literal["tool_call"], callback: Callable[[ToolCall], object]) -> Remove: ...
    @overload
    def on(self, kind: Literal["error"], callback: Callable[[Exception], object]) -> Remove: ...
    @overload
    def on(self, kind: Kind, callback: Callable[[Any], object]) -> Remove: ...
    def on(self, kind: Kind, callback: Callable[[Any], object]) -> Remove:
        """Adds a callback, and returns a function that removes it."""
        if inspect.iscoroutinefunction(callback):
            raise TypeError("Session takes plain callbacks. For async ones, use AsyncSession.")

        async def on_a_thread(value: object) -> None:
            # With a limit, callbacks that wait for each other's turns could use up the threads.
            limiter = CapacityLimiter(math.inf)
            await to_thread.run_sync(callback, value, abandon_on_cancel=True, limiter=limiter)

        add = partial(self._session.on, kind, on_a_thread)
        return self._portal.call(add) if self._portal else add()

    def open(self) -> Self:
        """Resumes the store's session, or opens a new one. Resuming works offline too."""
        with self._lock:
            if not (self._portal or self._is_closed):
                self._portal = self._thread.enter_context(start_blocking_portal())
                atexit.register(self.close)  # An open portal would hang the exit.
        self._run(self._session.open)
        return self

    def end(
        self, *, transcript: Sequence[params.UtteranceParam | models.Utterance] | None = None
    ) -> models.Ended:
        """Gives up a paused turn, has the conversation remembered, and closes. A call goes on."""
        ended = self._end(transcript=transcript)
        self.close()
        return ended

    def close(self) -> None:
        """Stops all work here and tells the server nothing, so the store can resume it."""
        with self._lock:
            portal, self._portal, self._is_closed = self._portal, None, True
        if portal:
            atexit.unregister(self.close)
            with self._thread:
                try:
                    portal.call(self._session.close)
                finally:
                    portal.call(self._client.close)

    def __enter__(self) -> Self:
        try:
            return self.open()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, work: Callable[[], Awaitable[T]]) -> T:
        with self._lock:
            if not self._portal:
                raise not_connected(is_closed=self._is_closed)
            future = self._portal.start_task_soon(work)
        return future.result()
