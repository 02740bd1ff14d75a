"""Follows the log for as long as the session is open.

The client's stream reconnects by itself. This takes over where that gives up.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from .. import ApiError, ApiResponseValidationError, AsyncClient, AsyncStream, Event
from ..codes import HttpCode
from ._callbacks import Callbacks
from ._delivery import Delivery
from ._errors import is_offline
from ._state import State


@dataclass
class Listener:
    client: AsyncClient
    state: State
    delivery: Delivery
    callbacks: Callbacks
    greet: Callable[..., Awaitable[str]]
    on_contact: Callable[[], None]
    websocket: bool
    is_stopped: Callable[[], bool]

    async def connect(self) -> AsyncStream[Event[Any, Any]]:
        session = await self.greet()
        try:
            return await self._stream(session)
        except ApiError as error:
            if error.code == HttpCode.SESSION_NOT_FOUND:
                return await self._stream(await self.greet(again=True))
            if not _is_about_the_cursor(error):
                raise
            await self.callbacks.report(error)
        await self.greet(again=True)  # For the tool calls that were in the lost part.
        kept = await self.client.events.list(session, wait=0)
        oldest = kept.events[0].seq if kept.events else None
        self.state.advance(oldest - 1 if oldest else kept.cursor)
        return await self._stream(session)

    async def follow(self, stream: AsyncStream[Event[Any, Any]] | None) -> None:
        """Raises a refusal that no later attempt would escape."""
        failures = 0
        while not self.is_stopped():
            try:
                stream = stream or await self.connect()
                failures = 0
                await self._read(stream)
            except ApiError as error:
                if stream and error.code == HttpCode.SESSION_NOT_FOUND:
                    stream = None  # `connect` starts a new session.
                    continue
                if not self.is_transient(error):
                    raise
                if not (failures or _is_about_the_cursor(error)):
                    await self.callbacks.report(error)
                delay = self.client._transport.backoff(failures)
                await asyncio.sleep(max(delay, error.retry_after or 0))
                failures += 1
            stream = None

    def is_transient(self, error: ApiError) -> bool:
        is_the_servers = error.status == 429 or (error.status or 0) >= 500
        is_garbled = isinstance(error, ApiResponseValidationError)
        return is_offline(error) or is_the_servers or is_garbled or _is_about_the_cursor(error)

    async def _stream(self, session: str) -> AsyncStream[Event[Any, Any]]:
        return await self.client.events.list(
            session, cursor=self.state.cursor, stream=True, websocket=self.websocket
        )

    async def _read(self, stream: AsyncStream[Event[Any, Any]]) -> None:
        async with stream:
            self.on_contact()
            try:
                async for event in stream:
                    if event.id:
                        await self.delivery.from_log(event.data, int(event.id))
                    if self.is_stopped():
                        return
                    self.on_contact()
            except ApiResponseValidationError:
                # The same malformed event would otherwise end every later stream.
                self.state.advance(int(stream.cursor or 0))
                raise


def _is_about_the_cursor(error: ApiError) -> bool:
    is_invalid = error.code == HttpCode.INVALID_REQUEST and isinstance(error.body, dict)
    return is_invalid and error.body.get("field") == "cursor"
