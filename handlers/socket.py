"""The socket: each message does what its REST operation does."""

import asyncio
from collections.abc import Awaitable
from contextlib import aclosing
from dataclasses import dataclass, field
from math import inf
from typing import Any

from typing_extensions import override

from generated import errors
from generated.scopes import Scope
from generated.v1 import models
from generated.v1.messages import Inbound, SocketApi
from handlers.core import clock
from handlers.core.access.tokens import Tokens
from handlers.core.callers import Caller
from handlers.core.events import Events
from handlers.core.ids import new_id
from handlers.core.sessions import Sessions
from handlers.core.social.friends import Friends
from handlers.core.turns.admission import Turns
from handlers.core.turns.run import Run
from handlers.core.voice.calls import Calls
from handlers.core.world.ingestion import World
from handlers.mapping.events import envelope
from handlers.mapping.people import person
from handlers.mapping.sessions import hello, hello_ack, tools, visitor
from handlers.mapping.turns import answer, said, tool_result
from handlers.mapping.ui import acted
from handlers.mapping.world import event as world_event

_PING_SECONDS = 15


@dataclass(kw_only=True)
class SocketHandlers(SocketApi[Caller]):
    tokens: Tokens
    sessions: Sessions
    events: Events
    turns: Turns
    world: World
    calls: Calls
    friends: Friends
    _session: str = field(default="", init=False)

    @override
    async def opened(self) -> None:
        self.socket.spawn(self.tokens.watch(self.socket.principal))

    @override
    async def on_hello(self, message: models.HelloMessage) -> None:
        caller, greeting = self.socket.principal, message.payload
        follows = greeting.events
        if follows is None:
            follows = greeting.cursor is not None or self.socket.has_scope(Scope.EVENTS_SUBSCRIBE)
        if follows:
            self.socket.require(Scope.EVENTS_SUBSCRIBE)
        resumed = greeting.session or message.session
        opened = await self.sessions.open(
            caller, resumed, hello(greeting), tools(greeting.tools), visitor(greeting)
        )
        ack = hello_ack(caller, opened)
        self._session = ack.session
        cursor = await self.events.start(caller, ack.session, greeting.cursor)
        await self.socket.send(models.HelloAckMessage(**self._head(), payload=ack))
        self.socket.spawn(self._ping())
        if follows:
            self.socket.spawn(self._follow(cursor))

    @override
    async def on_input_text(self, message: models.InputTextMessage) -> None:
        turn = self.turns.send(*self._place_of(message), said(message.payload, message.id))
        self.socket.defer(self._answer(message, turn, streams=message.payload.stream))

    @override
    async def on_ui_action(self, message: models.UiActionMessage) -> None:
        turn = self.turns.send(*self._place_of(message), acted(message.payload, message.id))
        self.socket.defer(self._answer(message, turn, streams=message.payload.stream))

    @override
    async def on_tool_result(self, message: models.ToolResultMessage) -> None:
        turn = self.turns.answer(*self._place_of(message), tool_result(message.payload))
        self.socket.defer(self._answer(message, turn))

    @override
    async def on_context_event(self, message: models.ContextEventMessage) -> None:
        event = world_event(message.payload, message.id)
        replays = await self.world.ingest(*self._place_of(message), [event])
        await self._ack(models.Ack(reply_to=message.id, duplicate=bool(replays)))

    @override
    async def on_control_ping(self, message: models.ControlPingMessage) -> None:
        await self._ack(models.Ack(reply_to=message.id))

    @override
    async def on_control_start_call(self, message: models.ControlStartCallMessage) -> None:
        self.socket.defer(self._start_call(message))

    @override
    async def on_control_pair(self, message: models.ControlPairMessage) -> None:
        friend = await self.friends.pair(*self._place_of(message), message.payload.proof)
        await self._ack(models.Ack(reply_to=message.id, friend=person(friend)))

    async def _start_call(self, message: Inbound) -> None:
        await self.calls.start(*self._place_of(message))
        await self._ack(models.Ack(reply_to=message.id))

    async def _follow(self, cursor: int) -> None:
        pages = self.events.follow(self.socket.principal, self._session, cursor, inf)
        async with aclosing(pages):
            async for page in pages:
                for event in page.events:
                    await self.socket.send(envelope(event))

    async def _ping(self) -> None:
        """A browser cannot see the WebSocket protocol's own pings."""
        while True:
            await asyncio.sleep(_PING_SECONDS)
            await self.socket.send(models.OutboundControlPingMessage(**self._head()))

    async def _answer(self, message: Inbound, turn: Awaitable[Run], streams: bool = False) -> None:
        run = await turn
        async for text in run.deltas():
            if streams:
                delta = models.TurnDelta(reply_to=message.id, text=text)
                await self.socket.send(models.CompanionDeltaMessage(**self._head(), payload=delta))
        await self._ack(models.Ack(reply_to=message.id, answer=answer(await run.answer())))

    async def _ack(self, ack: models.Ack) -> None:
        await self.socket.send(models.ControlAckMessage(**self._head(), payload=ack))

    def _place_of(self, message: Inbound) -> tuple[Caller, str]:
        if message.session not in (None, self._session):
            raise errors.InvalidRequest("This socket serves another session.", field="session")
        return self.socket.principal, self._session

    def _head(self) -> dict[str, Any]:
        return {"id": new_id("msg"), "session": self._session, "ts": clock.now()}
