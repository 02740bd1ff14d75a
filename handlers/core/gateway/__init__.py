"""The model gateway, which passes a caller's requests to a provider under the operator's key."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TypeVar

import httpx2

from generated import errors
from handlers.config import Config
from handlers.core.access.tokens import Tokens, trusted_for
from handlers.core.callers import Caller
from handlers.core.gateway.messages import Answer, Call
from handlers.core.gateway.providers import ANTHROPIC, GEMINI, OPENAI, Provider
from handlers.core.gateway.screening import Screen
from handlers.core.gateway.upstream import NO_RETRY, Rejection, Upstream
from handlers.core.http_clients import CONNECTIONS, LazyClient
from handlers.core.metering.billing import one_turn
from handlers.core.metering.limits import Limits
from handlers.storage.database import Database

__all__ = ["ANTHROPIC", "GEMINI", "OPENAI", "Call", "Gateway", "Provider"]

T = TypeVar("T")

_CONNECT_SECONDS = 10


class Gateway:
    def __init__(self, config: Config, database: Database, limits: Limits, tokens: Tokens) -> None:
        self._database, self._limits, self._tokens = database, limits, tokens
        self._upstreams = {
            provider: Upstream(provider, *setting)
            for provider in (OPENAI, ANTHROPIC, GEMINI)
            if (setting := config.gateways.get(provider.name))
        }
        timeout = httpx2.Timeout(
            config.gateway_timeout, connect=_CONNECT_SECONDS, pool=_CONNECT_SECONDS
        )
        self._client = LazyClient(partial(httpx2.AsyncClient, timeout=timeout, limits=CONNECTIONS))

    async def relay(self, caller: Caller, call: Call) -> Answer:
        """An answer whose body is an iterator holds a connection until that is closed."""
        if not (upstream := self._upstreams.get(call.provider)):
            message = f"This gateway has no upstream: set {call.provider.setting('url')}"
            others = " or COMPANION_MODEL_URL" if call.provider is OPENAI else ""
            raise errors.Unavailable(f"{message}{others}.", headers=NO_RETRY)
        request, screen = upstream.request(call), Screen(upstream.key, call)
        await self._tokens.confirm(caller)
        try:
            async with one_turn(self._database, self._limits, caller), AsyncExitStack() as held:
                watch = self._tokens.watch(caller, trusted_for(caller))
                access = _Access(asyncio.create_task(watch))
                held.callback(access.close)
                with upstream.failures():
                    response = await access.wait_for(partial(self._send, request))
                    held.push_async_callback(response.aclose)
                    await access.wait_for(partial(upstream.require_success, response, screen))
                headers = upstream.headers_of(response)
                chunks = upstream.chunks_of(response, screen)
                held.push_async_callback(chunks.aclose)
                return Answer(response.status_code, headers, _Body(chunks, access, held.pop_all()))
        except Rejection as rejection:
            return rejection.answer

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        # A redirect would take the key to another host.
        return await self._client.get().send(request, stream=True, follow_redirects=False)


class _Access:
    """Interrupts a wait when the watch on the caller's token raises, without a task for each."""

    def __init__(self, watch: asyncio.Task[None]) -> None:
        self._watch = watch
        self._interruption: asyncio.Timeout | None = None
        watch.add_done_callback(self._interrupt)

    async def wait_for(self, work: Callable[[], Awaitable[T]]) -> T:
        if not self._watch.done():
            try:
                async with asyncio.timeout(None) as self._interruption:
                    return await work()
            except TimeoutError:
                if not self._watch.done():
                    raise
            finally:
                self._interruption = None
        raise self._watch.exception() or errors.InvalidToken

    def close(self) -> None:
        self._watch.cancel()

    def _interrupt(self, watch: asyncio.Task[None]) -> None:
        if not watch.cancelled() and watch.exception() and self._interruption:
            self._interruption.reschedule(0)


class _Body(AsyncIterator[bytes]):
    """A generator would not release what it holds if it were closed before its first chunk."""

    def __init__(self, chunks: AsyncIterator[bytes], access: _Access, held: AsyncExitStack) -> None:
        self._chunks, self._access, self._held = chunks, access, held

    async def __anext__(self) -> bytes:
        return await self._access.wait_for(self._chunks.__anext__)

    async def aclose(self) -> None:
        await self._held.aclose()
