"""A session's row is its lock: every change to a session starts by taking it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from sqlalchemy import (
    ClauseElement,
    bindparam,
    select,
    tuple_,
)

from apivow.runtime import MissingScope
from generated import errors
from handlers.core import clock
from handlers.core.callers import Caller
from handlers.storage.database import Row, Transaction
from handlers.storage.documents import Hello, Tool, Visit
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared, rows
from handlers.storage.tables import session_tools, sessions

_IS_NAMED = sessions.c.id == bindparam("session_id")
# A session holds its app's memories, so the user's other apps cannot see it either.
_OWNERSHIP = (sessions.c.id, sessions.c.user_id, sessions.c.app)
_IS_OWN = (
    _IS_NAMED
    & (sessions.c.user_id == bindparam("owner"))
    & (sessions.c.app == bindparam("owners_app"))
)
_TOUCH = sessions.update().values(active_at=bindparam("now")).returning(sessions)

_FIND = Prepared(sessions.select().where(_IS_OWN))
_LOCK = Prepared(_TOUCH.where(_IS_OWN))
_LOCK_ANY = Prepared(_TOUCH.where(_IS_NAMED))
_TOOLS = Prepared(
    select(session_tools.c.tools).where(session_tools.c.session_id == bindparam("id"))
)


@dataclass(eq=False, kw_only=True)
class Session:
    id: str
    user_id: str
    app: str
    hello: dict[str, Any]
    world: list[dict[str, Any]] = field(default_factory=list)
    last_seq: int = 0
    consolidated_seq: int = 0
    reacted_at: int = 0
    active_at: int
    visiting: dict[str, Any] | None

    @cached_property
    def declared(self) -> Hello:
        return Hello.model_validate(self.hello)

    @property
    def visit(self) -> Visit | None:
        """None in the owner's own session."""
        return Visit.model_validate(self.visiting) if self.visiting else None

    async def tools(self, tx: Transaction) -> list[Tool]:
        row = await tx.first(_TOOLS, id=self.id)
        return [Tool.model_validate(tool) for tool in row.tools] if row else []

    async def update(self, tx: Transaction, **values: Any) -> None:
        await tx.update(sessions, id=self.id, **values)
        vars(self).update(values)


async def find(tx: Transaction, caller: Caller, session_id: str) -> Session:
    return _admitting(caller, await tx.first(_FIND, **_own(caller, session_id)))


async def lock(tx: Transaction, caller: Caller, session_id: str) -> Session:
    return _admitting(caller, await tx.first(_LOCK, now=clock.now(), **_own(caller, session_id)))


async def lock_any(tx: Transaction, session_id: str) -> Session:
    """Whoever's it is: for the server's own work."""
    return _found(await tx.first(_LOCK_ANY, now=clock.now(), session_id=session_id))


async def lock_many(
    tx: Transaction, wanted: Sequence[tuple[Caller, str]], *, waits: bool
) -> list[Session | None]:
    """None for one that the caller may not use or, unless it `waits`, that is locked already."""
    keys = [(session_id, caller.subject, caller.app) for caller, session_id in wanted]
    found = await tx.all(_locking_many(waits), wanted=set(keys))
    by_key = {(row.id, row.user_id, row.app): _found(row) for row in found}
    return [
        session if (session := by_key.get(key)) and not _lacking(caller, session) else None
        for key, (caller, _) in zip(keys, wanted, strict=True)
    ]


async def save_worlds(tx: Transaction, locked: Collection[Session]) -> None:
    if worlds := [(session.id, session.world) for session in locked]:
        await tx.run(_save_worlds, worlds=worlds, now=clock.now())


@cache
def _locking_many(waits: bool) -> Prepared:
    def build(engine: Engine) -> ClauseElement:
        is_wanted = tuple_(*_OWNERSHIP).in_(select(rows(engine, "wanted", *_OWNERSHIP)))
        query = sessions.select().where(is_wanted)
        return query.with_for_update(key_share=True, skip_locked=not waits)

    return Prepared(build)


@Prepared
def _save_worlds(engine: Engine) -> ClauseElement:
    worlds = rows(engine, "worlds", sessions.c.id, sessions.c.world)
    update = sessions.update().where(sessions.c.id == worlds.c.id)
    return update.values(world=worlds.c.world, active_at=bindparam("now"))


def _own(caller: Caller, session_id: str) -> dict[str, str]:
    return {"session_id": session_id, "owner": caller.subject, "owners_app": caller.app}


def _admitting(caller: Caller, row: Row | None) -> Session:
    if lacking := _lacking(caller, session := _found(row)):
        raise MissingScope(lacking)
    return session


def _lacking(caller: Caller, session: Session) -> list[str]:
    """A visit's history and log hold what its scopes exposed, so a narrower token stays out."""
    visit = session.visit
    return [scope for scope in visit.scopes if scope not in caller.scopes] if visit else []


def _found(row: Row | None) -> Session:
    if row is None:
        raise errors.SessionNotFound
    return Session(**row._asdict())
