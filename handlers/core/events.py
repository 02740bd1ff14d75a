"""Each session's event log, numbered from 1 without gaps, and its delivery."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from generated import errors
from generated.scopes import Scope
from handlers.core import clock, session_rows
from handlers.core.access import tokens
from handlers.core.callers import Caller
from handlers.core.ids import new_id
from handlers.core.session_rows import Session
from handlers.core.tasks import Tasks
from handlers.storage.database import Database, Transaction
from handlers.storage.documents import Activity, Event, Payload, View
from handlers.storage.prepared import Prepared
from handlers.storage.tables import events

PAGE_SIZE = 200

_Read = tuple[Caller, str, int]
# An app's tokens share its sessions, whatever their scopes.
_SCOPES_TO_READ = {View.type: Scope.UI_RENDER, Activity.type: Scope.DATA_ACTIVITY}

_OF_SESSION = events.c.session_id == bindparam("session_id")
_OLDEST = Prepared(select(func.min(events.c.seq).label("seq")).where(_OF_SESSION))
_ONE = Prepared(select(events.c.envelope).where(_OF_SESSION, events.c.seq == bindparam("seq")))
_PAGE = Prepared(
    select(events.c.envelope)
    .where(_OF_SESSION, events.c.seq > bindparam("cursor"))
    .order_by(events.c.seq)
    .limit(PAGE_SIZE)
)


class Page(NamedTuple):
    events: list[Event]
    """Those that the caller may read, which can be none."""
    cursor: int
    """It is past the others too."""


async def append(tx: Transaction, session: Session, payload: Payload) -> Event:
    """The session must be locked, so that events commit in the order of their numbers."""
    await session.update(tx, last_seq=session.last_seq + 1)
    seq, now = session.last_seq, clock.now()
    event = Event(id=new_id("msg"), session=session.id, seq=seq, ts=now, payload=payload)
    await tx.add(events, session_id=session.id, seq=seq, envelope=event.stored(), created_at=now)
    tx.notify(session.id)
    return event


async def find(tx: Transaction, session: Session, seq: int) -> Event | None:
    row = await tx.first(_ONE, session_id=session.id, seq=seq)
    return Event.read(row.envelope) if row else None


@dataclass
class Events:
    database: Database
    tasks: Tasks
    _unstarted: dict[_Read, asyncio.Task[list[Event]]] = field(default_factory=dict)

    async def start(self, caller: Caller, session_id: str, cursor: int | None) -> int:
        """The cursor to follow from. One that would miss events is refused."""
        async with self.database.read() as tx:
            last = (await session_rows.find(tx, caller, session_id)).last_seq
            first = (await tx.one(_OLDEST, session_id=session_id)).seq
        lowest: int = first - 1 if first else last
        if cursor is not None and not lowest <= cursor <= last:
            message = f"The cursor must be from {lowest} to {last}: the log holds no other events."
            raise errors.InvalidRequest(message, field="cursor")
        return lowest if cursor is None else cursor

    async def follow(
        self, caller: Caller, session_id: str, cursor: int, seconds: float
    ) -> AsyncGenerator[Page]:
        """The events after a cursor from `start`, until the time or the token runs out."""
        hidden = {kind for kind, scope in _SCOPES_TO_READ.items() if scope not in caller.scopes}
        loop = asyncio.get_running_loop()
        closes_at = loop.time() + seconds
        with self.database.notices.subscribe(session_id, caller.client) as notices:
            while True:
                page = await self._page(caller, session_id, cursor)
                if page:
                    cursor = page[-1].seq
                    yield Page(
                        [event for event in page if event.payload.type not in hidden], cursor
                    )
                if len(page) == PAGE_SIZE:
                    continue
                if (left := closes_at - loop.time()) <= 0:
                    return
                if caller.expires_at:
                    left = min(left, (caller.expires_at - clock.now()) / clock.SECOND)
                await notices.wait(left)

    async def poll(self, caller: Caller, session_id: str, cursor: int, seconds: float) -> Page:
        async with aclosing(self.follow(caller, session_id, cursor, seconds)) as pages:
            async for page in pages:
                if page.events:
                    return page
                cursor = page.cursor
        return Page([], cursor)

    async def _page(self, caller: Caller, session_id: str, cursor: int) -> list[Event]:
        """Listeners that wake together share a read. One that has begun may be stale already."""
        key = (caller, session_id, cursor)
        if key not in self._unstarted:
            self._unstarted[key] = self.tasks.spawn(self._read(*key))
        return await asyncio.shield(self._unstarted[key])

    async def _read(self, caller: Caller, session_id: str, cursor: int) -> list[Event]:
        del self._unstarted[caller, session_id, cursor]
        async with self.database.read() as tx:
            rows = await tx.all(_PAGE, session_id=session_id, cursor=cursor)
            await tokens.require_live(tx, caller)
        return [Event.read(row.envelope) for row in rows]
