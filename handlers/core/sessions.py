"""Opening, resuming and ending a session."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from generated import errors
from handlers.core import clock, exposure, session_rows
from handlers.core.callers import Caller
from handlers.core.ids import digest, new_id
from handlers.core.memory.consolidation import Consolidation, Utterance
from handlers.core.metering.limits import Limits
from handlers.core.session_rows import Session
from handlers.core.turns import records
from handlers.core.voice import call_records
from handlers.storage.database import Database, Transaction
from handlers.storage.documents import Hello, Tool, ToolCall, Visitor
from handlers.storage.tables import session_tools, sessions

_VISIT_PREFIX = "sess_visit"


@dataclass(frozen=True)
class Opened:
    id: str
    hello: Hello
    cursor: int
    pending_calls: list[ToolCall]
    scopes: Collection[str]
    """Those of the caller's that count in this session."""
    visitor: Visitor | None


@dataclass(frozen=True)
class Ended:
    has_abandoned: bool
    """Whether a paused turn was given up."""
    remembered: int


@dataclass
class Sessions:
    database: Database
    limits: Limits
    consolidation: Consolidation

    async def open(
        self,
        caller: Caller,
        session_id: str | None,
        hello: Hello,
        tools: list[Tool] | None,
        visitor: Visitor | None = None,
    ) -> Opened:
        """With an id it resumes that session, and what is not declared stays as it was."""
        async with self.database.write() as tx:
            if session_id:
                session = await session_rows.lock(tx, caller, session_id)
                await session.update(tx, hello=session.hello | hello.stored())
                await self.limits.writes.look(tx, caller.subject)
                if visitor:
                    await _greet_again(tx, session, visitor)
                pending = await records.pending_calls(tx, session)
                pending += await call_records.pending_tools(tx, session)
            else:
                await self.limits.writes.spend(tx, caller.subject)
                session, pending = await _create(tx, caller, hello, visitor), []
            if tools is not None:
                await _declare(tx, session.id, tools)
        scopes, visit = exposure.of(caller, session).caller.scopes, session.visit
        visitor = visit.visitor if visit else None
        return Opened(session.id, session.declared, session.last_seq, pending, scopes, visitor)

    async def named(self, caller: Caller, name: str) -> str:
        """The caller's session with this id, or else one that is theirs under this name."""
        try:
            async with self.database.read() as tx:
                return (await session_rows.find(tx, caller, name)).id
        except errors.SessionNotFound:
            # Or a visitor whose session has expired would go on in a new one of the owner's.
            if name.startswith(_VISIT_PREFIX):
                raise
        session_id = f"sess_{digest(json.dumps([caller.subject, caller.app, name]))[:36]}"
        async with self.database.write() as tx:
            insert = tx.insert(sessions).values(id=session_id, hello={}, **_owned(caller))
            if await tx.first(insert.on_conflict_do_nothing().returning(sessions.c.id)):
                await self.limits.writes.spend(tx, caller.subject)
        return session_id

    async def abandon_turn(self, caller: Caller, session_id: str) -> None:
        async with self.database.write() as tx:
            await records.abandon(tx, await session_rows.lock(tx, caller, session_id))

    async def end(
        self, caller: Caller, session_id: str, call_gen: object, transcript: Sequence[Utterance]
    ) -> Ended:
        """`call_gen` is as `call_records.close` takes it."""
        async with self.database.write() as tx:
            session = await session_rows.lock(tx, caller, session_id)
            latest = await call_records.latest_gen(tx, session)
            abandoned, jobs = False, list[str]()
            # A late teardown of an earlier call ends nothing, though its transcript still counts.
            if not (latest and isinstance(call_gen, int) and call_gen != latest):
                await call_records.close(tx, session, call_gen)
                abandoned = await records.abandon(tx, session)
                # A call's transcript lacks what was typed, so it cannot stand in for the log.
                replaced = bool(transcript) and not latest
                jobs = await self.consolidation.queue_log(tx, caller, session, is_replaced=replaced)
            jobs += await self.consolidation.queue_transcript(tx, caller, session, transcript)
            await self.limits.transcripts.look(tx, caller.subject)
        return Ended(abandoned, await self.consolidation.attend(jobs))


async def _create(
    tx: Transaction, caller: Caller, hello: Hello, visitor: Visitor | None
) -> Session:
    session = Session(
        id=new_id(_VISIT_PREFIX if visitor else "sess"),
        hello=hello.stored(),
        visiting=exposure.new_visit(caller, visitor).stored() if visitor else None,
        **_owned(caller),
    )
    await tx.add(sessions, **vars(session))
    return session


async def _greet_again(tx: Transaction, session: Session, visitor: Visitor) -> None:
    """Only the visitor's name can change."""
    if (visit := session.visit) is None or visit.visitor.id != visitor.id:
        whose = "another visitor's" if visit else "the owner's"
        raise errors.InvalidRequest(f"This session is {whose}. Open a new one.", field="visitor")
    if visitor.name is not None:
        visit.visitor = visitor
        await session.update(tx, visiting=visit.stored())


async def _declare(tx: Transaction, session_id: str, tools: list[Tool]) -> None:
    insert = tx.insert(session_tools).values(
        session_id=session_id, tools=[tool.stored() for tool in tools]
    )
    replaced = {"tools": insert.excluded.tools}
    await tx.run(insert.on_conflict_do_update(index_elements=["session_id"], set_=replaced))


def _owned(caller: Caller) -> dict[str, Any]:
    return {"user_id": caller.subject, "app": caller.app, "active_at": clock.now()}
