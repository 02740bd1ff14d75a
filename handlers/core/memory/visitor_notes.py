"""What a representative remembers of a visitor. It is kept apart from the owner's memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, select

from generated import errors
from handlers.core import clock, users
from handlers.core.callers import Caller
from handlers.core.ids import new_id
from handlers.core.session_rows import Session
from handlers.storage.database import Database, Transaction
from handlers.storage.documents import Visitor
from handlers.storage.prepared import Prepared
from handlers.storage.tables import consolidations, visitor_notes

MOST_ON_A_VISITOR = 50
MOST_FOR_AN_OWNER = 50_000

_NEWEST_FIRST = visitor_notes.c.id.desc()
_ON_A_VISITOR = Prepared(
    select(visitor_notes.c.text)
    .filter_by(user_id=bindparam("user_id"), app=bindparam("app"), visitor_id=bindparam("visitor"))
    .order_by(_NEWEST_FIRST)
)


@dataclass(frozen=True)
class VisitorNote:
    id: str
    app: str
    visitor: Visitor
    text: str
    created_at: int


@dataclass
class VisitorNotes:
    database: Database

    async def of(
        self, caller: Caller, visitor_id: str | None, limit: int, offset: int
    ) -> list[VisitorNote]:
        query = visitor_notes.select().filter_by(**_own(caller)).order_by(_NEWEST_FIRST)
        if visitor_id:
            query = query.filter_by(visitor_id=visitor_id)
        async with self.database.read() as tx:
            rows = await tx.all(query.limit(limit).offset(offset))
        return [
            VisitorNote(
                row.id,
                row.app,
                Visitor(id=row.visitor_id, name=row.visitor_name),
                row.text,
                row.created_at,
            )
            for row in rows
        ]

    async def delete(self, caller: Caller, note_id: str) -> None:
        async with self.database.write() as tx:
            if not await tx.run(visitor_notes.delete().filter_by(id=note_id, **_own(caller))):
                raise errors.NotFound

    async def forget_visitor(self, caller: Caller, visitor_id: str) -> None:
        """The jobs that would write more notes go first."""
        async with self.database.write() as tx:
            for table in (consolidations, visitor_notes):
                await tx.run(table.delete().filter_by(visitor_id=visitor_id, **_own(caller)))


async def recall(tx: Transaction, session: Session) -> list[str]:
    """Newest first."""
    assert session.visit
    key = {"user_id": session.user_id, "app": session.app, "visitor": session.visit.visitor.id}
    return [row.text for row in await tx.all(_ON_A_VISITOR, **key)]


async def store(
    tx: Transaction, user_id: str, app: str, visitor: Visitor, texts: Sequence[str]
) -> int:
    """Returns how many there were. A note that is repeated counts as new, and the oldest go."""
    await users.lock(tx, user_id)
    key = {"user_id": user_id, "app": app, "visitor_id": visitor.id}
    await tx.run(visitor_notes.delete().filter_by(**key).where(visitor_notes.c.text.in_(texts)))
    for text in texts:
        note = {"id": new_id("note"), "text": text, "created_at": clock.now()}
        await tx.add(visitor_notes, visitor_name=visitor.name, **key, **note)
    await tx.run(visitor_notes.delete().where(_is_beyond(MOST_ON_A_VISITOR, **key)))
    await tx.run(visitor_notes.delete().where(_is_beyond(MOST_FOR_AN_OWNER, user_id=user_id)))
    return len(texts)


def _is_beyond(most: int, **key: str) -> ColumnElement[bool]:
    held = select(visitor_notes.c.id).filter_by(**key).order_by(_NEWEST_FIRST)
    return visitor_notes.c.id.in_(held.offset(most))


def _own(caller: Caller) -> dict[str, str]:
    """The owner's own token reaches the notes of every app."""
    return {"user_id": caller.subject} | ({} if caller.kind == "owner" else {"app": caller.app})
