"""The offline queue."""

import asyncio
from bisect import insort
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NoReturn

from .. import ApiConnectionError, ApiError
from .._core.transport import Transport
from ..codes import HttpCode, SdkCode
from . import _requests
from ._errors import NotDelivered, QueuedOffline, is_offline
from ._state import Request

MOST_FAILURES = 5
"""A queued request that the server fails this often is given up."""
_ABOUT_THE_TOKEN = (HttpCode.INVALID_TOKEN, HttpCode.MISSING_TOKEN)


@dataclass
class Outbox:
    queue: list[Request]
    limit: int
    transport: Transport
    send: Callable[[Request], Awaitable[None]]
    """Neither this nor `report` waits for a callback, which might itself call `flush`."""
    report: Callable[[Exception], object]
    save: Callable[[], Awaitable[None]]
    _sending: asyncio.Lock = field(default_factory=asyncio.Lock)
    _woken: asyncio.Event = field(default_factory=asyncio.Event)
    _held: set[str] = field(default_factory=set)
    """The lines whose first request the server has put off. Other lines may pass them."""
    _asked_delay: float = 0
    _is_moving: bool = False
    """Whether the flush that is under way has reached the server."""

    def is_ahead_of(self, request: Request) -> bool:
        """A tool's result never waits, since what is queued may be waiting for it."""
        if self._is_moving and _requests.may_overtake(request, self.queue):
            return False
        passable = self._held - {_line(request)}
        is_behind = any(_line(queued) not in passable for queued in self.queue)
        return is_behind and request.kind != "answer"

    async def add(self, request: Request, cause: ApiError | None = None) -> NoReturn:
        if len(self.queue) >= self.limit:
            message = f"The request was not queued: the queue is full, at {self.limit}."
            raise ApiConnectionError(message, code=SdkCode.CONNECTION_FAILED) from cause
        if not (self.queue and self._asked_delay):
            self._woken.set()
        insort(self.queue, request, key=attrgetter("number"))
        await self.save()
        raise QueuedOffline(request) from cause

    def wake(self) -> None:
        """Says that the server is back, or that a paused turn may be over."""
        if self.queue and not self._asked_delay:
            self._woken.set()

    async def keep_sending(self) -> NoReturn:
        rounds = 0
        while True:
            if not self.queue:
                rounds = 0
                await self._woken.wait()
            self._woken.clear()
            try:
                await self.flush()
            except Exception as error:
                self.report(error)
            if self.queue:
                delay = max(self._asked_delay, self.transport.backoff(rounds))
                with suppress(TimeoutError):
                    async with asyncio.timeout(delay):
                        await self._woken.wait()
                rounds += 1

    async def flush(self) -> None:
        """Offers each request once. If the token is refused, that is raised and all are kept."""
        async with self._sending:
            self._asked_delay = 0
            try:
                self._held = await self._offer_each()
            except ApiError as error:
                self._held = set()
                if not self._passes_by_itself(error):
                    raise
            finally:
                self._is_moving = False

    async def _offer_each(self) -> set[str]:
        held: set[str] = set()
        while request := next((queued for queued in self.queue if _line(queued) not in held), None):
            if not await self._is_settled(request):
                held.add(_line(request))
            elif request in self.queue:
                self._is_moving = True
                self.queue.remove(request)
                await self.save()
        return held

    async def _is_settled(self, request: Request) -> bool:
        """Whether it was taken, or refused for good."""
        try:
            await self.send(request)
        except ApiError as error:
            if request not in self.queue:  # It was given up with its session.
                return True
            is_transient = error.status is not None and self.transport.is_transient(error)
            if is_transient:
                self._asked_delay = max(self._asked_delay, error.retry_after or 0)
            if self._passes_by_itself(error) or error.code in _ABOUT_THE_TOKEN:
                raise
            if error.code == HttpCode.TURN_PENDING:
                return False
            request.failures += 1
            if is_transient and request.failures < MOST_FAILURES:
                return False
            self.report(NotDelivered(request, error))
        return True

    def _passes_by_itself(self, error: ApiError) -> bool:
        return is_offline(error) or (error.status == 429 and self.transport.is_transient(error))


def _line(request: Request) -> str:
    """Requests in one line never pass each other."""
    return "turn" if request.starts_a_turn else request.kind
