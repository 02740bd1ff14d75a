"""Opening, resuming and ending a session."""

import json
from contextlib import suppress
from dataclasses import dataclass

from generated import errors
from generated.v1 import models
from handlers.core import clock, session_rows
from handlers.core.callers import Caller
from handlers.core.consolidation import Consolidation
from handlers.core.ids import digest, new_id
from handlers.core.limits import Limits
from handlers.core.turns import records
from handlers.core.voice import call_records
from handlers.storage.database import Database
from handlers.storage.tables import sessions


@dataclass
class Sessions:
    database: Database
    limits: Limits
    consolidation: Consolidation

    async def open(self, caller: Caller, hello: models.Hello) -> models.HelloAck:
        session_id = hello.session or new_id("sess")
        declared = hello.model_dump(mode="json", exclude={"session"})
        async with self.database.write() as tx:
            if hello.session:
                session = await session_rows.lock(tx, caller, session_id)
                declared = session.hello | declared
                await session.update(tx, hello=declared)
                cursor, pending = session.last_seq, await records.pending_calls(tx, session)
            else:
                await self.limits.writes.spend(tx, caller.subject)
                owner = _owned(caller)
                await tx.run(sessions.insert().values(id=session_id, hello=declared, **owner))
                cursor, pending = 0, []
        return models.HelloAck(
            session=session_id,
            granted_scopes=sorted(caller.scopes),
            modalities=caller.narrowed(declared.get("modalities")),
            resume_cursor=cursor,
            pending_tool_calls=pending,
        )

    async def named(self, caller: Caller, name: str) -> str:
        """The caller's session with this id, or else one that is theirs under this name."""
        with suppress(errors.SessionNotFound):
            async with self.database.read() as tx:
                return (await session_rows.find(tx, caller, name)).id
        session_id = f"sess_{digest(json.dumps([caller.subject, caller.app, name]))[:36]}"
        async with self.database.write() as tx:
            insert = tx.insert(sessions).values(id=session_id, hello={}, **_owned(caller))
            if await tx.first(insert.on_conflict_do_nothing().returning(sessions.c.id)):
                await self.limits.writes.spend(tx, caller.subject)
        return session_id

    async def abandon_turn(self, caller: Caller, session_id: str) -> None:
        async with self.database.write() as tx:
            await records.abandon(tx, await session_rows.lock(tx, caller, session_id))

    async def end(self, caller: Caller, session_id: str, goodbye: models.Goodbye) -> models.Ended:
        async with self.database.write() as tx:
            session = await session_rows.lock(tx, caller, session_id)
            await call_records.close(tx, session, goodbye.call_gen)
            abandoned = await records.abandon(tx, session)
            jobs = await self.consolidation.queue(tx, caller, session, goodbye.transcript)
        return models.Ended(abandoned=abandoned, remembered=await self.consolidation.attend(jobs))


def _owned(caller: Caller) -> dict[str, object]:
    return {"user_id": caller.subject, "app": caller.app, "active_at": clock.now()}
