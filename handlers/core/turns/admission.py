"""Decides whether a request starts a turn, resumes one, waits, or repeats an earlier one."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

from generated import errors
from generated.scopes import Scope
from handlers.core import clock, session_rows
from handlers.core.access import tokens
from handlers.core.callers import Caller
from handlers.core.ids import new_id
from handlers.core.metering.limits import Limits
from handlers.core.session_rows import Session
from handlers.core.turns import prompt, records
from handlers.core.turns.agent import Agent
from handlers.core.turns.messages import (
    Abandoned,
    Answer,
    Input,
    Paused,
    Replied,
    ToolResult,
    as_seen_by,
)
from handlers.core.turns.records import Progress, Turn
from handlers.core.turns.run import Run
from handlers.core.ui import views
from handlers.core.voice import call_records
from handlers.core.world.world_state import WorldEvent
from handlers.storage.database import Database, Transaction

_LARGEST_IMAGE = 5 * 1024 * 1024
_QUEUE_SECONDS = 120
_LOOK_AGAIN_SECONDS = 5
_REACTION_GAP = 15 * clock.SECOND

_Verdict = Turn | Answer | None
"""A turn to run, an answer that needs none, or None to wait for the running turn."""
_Judge = Callable[[Transaction, Session, Turn | None], Awaitable[_Verdict]]


@dataclass
class Turns:
    database: Database
    limits: Limits
    agent: Agent
    _queues: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = field(
        default_factory=WeakValueDictionary
    )

    async def send(self, caller: Caller, session_id: str, said: Input) -> Run:
        _check(caller, said)
        # Inputs that wait on this worker keep their order.
        queue = self._queues.setdefault((caller.subject, caller.app, session_id), asyncio.Lock())
        async with _patience(), queue:
            return await self._admit(caller, session_id, partial(self._judge_input, said))

    async def answer(self, caller: Caller, session_id: str, result: ToolResult) -> Run:
        async with _patience():
            return await self._admit(caller, session_id, partial(self._judge_result, result))

    async def react(self, caller: Caller, session: Session, event: WorldEvent) -> None:
        """Lets the companion speak first, if it can now. If not, the event stays in the digest."""
        may_chat = {Scope.CHAT, Scope.EVENTS_SUBSCRIBE} <= caller.scopes
        if not (may_chat and "text" in caller.modalities) or _has_just_reacted(session):
            return
        with suppress(errors.RateLimited, errors.QuotaExhausted, errors.Unavailable):
            async with self.database.write() as tx:
                session = await session_rows.lock(tx, caller, session.id)
                if _has_just_reacted(session) or await records.open_turn(tx, session, self.limits):
                    return
                await self._charge(tx, session)
                await session.update(tx, reacted_at=clock.now())
                progress = Progress(text=prompt.cue(event), trigger=event.type)
                turn = await records.create(tx, session, new_id("turn"), progress)
            self.agent.start(caller, session, turn)

    async def recover(self) -> None:
        """Fails the turns whose worker died, so that their listeners hear of it."""
        async with self.database.read() as tx:
            session_ids = await records.lapsed_sessions(tx)
        for session_id in session_ids:
            async with self.database.write() as tx:
                await records.open_turn(
                    tx, await session_rows.lock_any(tx, session_id), self.limits
                )

    async def _admit(self, caller: Caller, session_id: str, judge: _Judge) -> Run:
        with self.database.notices.subscribe(session_id) as notices:
            while True:
                async with self.database.write() as tx:
                    session = await session_rows.lock(tx, caller, session_id)
                    if await tokens.is_revoked(tx, caller.client):
                        raise errors.InvalidToken
                    verdict = await judge(
                        tx, session, await records.open_turn(tx, session, self.limits)
                    )
                if isinstance(verdict, Turn):
                    return self.agent.start(caller, session, verdict)
                if verdict:
                    return Run(as_seen_by(caller, verdict))
                await notices.wait(_LOOK_AGAIN_SECONDS)

    async def _judge_input(
        self, said: Input, tx: Transaction, session: Session, current: Turn | None
    ) -> _Verdict:
        earlier = await records.find(tx, session, said.id) if said.id else None
        if earlier and earlier.state != "failed":
            await self.limits.look_at_turns(tx, session.user_id)
            return await _repeated(tx, session, earlier)
        if current and current.state == "paused":
            raise errors.TurnPending
        if current:
            return None
        text = await views.cue(tx, session, said.action) if said.action else said.text
        await self._charge(tx, session)
        progress = Progress(text=text, images=said.images, instructions=said.instructions)
        if not earlier:
            return await records.create(tx, session, said.id or new_id("turn"), progress)
        if not earlier.progress.steps:
            earlier.progress = progress
        return await records.resume(tx, earlier)

    async def _judge_result(
        self, result: ToolResult, tx: Transaction, session: Session, current: Turn | None
    ) -> _Verdict:
        await self.limits.look_at_turns(tx, session.user_id)
        if (call := await records.find_call(tx, session, result.call_id)) is None:
            if forwarded := await call_records.answer_tool(tx, session, result):
                return forwarded
            is_paused = current and current.state == "paused"
            raise errors.UnknownCall if is_paused else errors.NoPendingTools
        turn = await records.get(tx, session, call.turn_id)
        if not call.is_answered:
            await records.answer_call(tx, turn, call, result)
            if calls := await records.pending_calls(tx, session):
                return Paused(calls=calls, views=turn.progress.views)
            return await records.resume(tx, turn)
        if turn.state == "failed" and not current and await records.is_latest(tx, session, turn):
            await self._charge(tx, session)
            return await records.resume(tx, turn)
        return await _repeated(tx, session, turn)

    async def _charge(self, tx: Transaction, session: Session) -> None:
        self.agent.model.require()
        await self.limits.spend_turn(tx, session.user_id)


async def _repeated(tx: Transaction, session: Session, turn: Turn) -> Answer | None:
    match turn.state:
        case "running":
            return None
        case "paused":
            calls = await records.pending_calls(tx, session)
            return Paused(calls=calls, views=turn.progress.views, is_repeat=True)
        case "done":
            return Replied.repeated(turn.answer or {})
        case _:
            return Abandoned()


def _has_just_reacted(session: Session) -> bool:
    return clock.now() < session.reacted_at + _REACTION_GAP


def _check(caller: Caller, said: Input) -> None:
    caller.require_modalities("text")
    if said.action:
        caller.require(Scope.UI_RENDER)
    if said.instructions:
        caller.require(Scope.CHAT_INSTRUCTIONS)
    for image in said.images:
        caller.require(Scope.FILES)
        caller.require_modalities("files")
        if len(image.partition(",")[2].rstrip("=")) * 3 // 4 > _LARGEST_IMAGE:
            message = f"An image is larger than the limit of {_LARGEST_IMAGE:,} bytes."
            raise errors.PayloadTooLarge(message, field="images")


@asynccontextmanager
async def _patience() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_QUEUE_SECONDS):
            yield
    except TimeoutError:
        raise errors.Unavailable("The session's earlier turns are still running.") from None
