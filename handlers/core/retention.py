"""How long things are kept. What has no rule here, such as a fact, stays until it is deleted."""

from sqlalchemy import Column, ColumnElement, select, true, tuple_

from handlers.core import clock
from handlers.core.world.ingestion import REPLAY_WINDOW
from handlers.storage import tables
from handlers.storage.database import Database

_BATCH = 1_000
_WEEK, _MONTH = 7 * clock.DAY, 30 * clock.DAY
_RULES: list[tuple[Column[int], int, ColumnElement[bool]]] = [
    (tables.replays.c.seen_at, REPLAY_WINDOW, true()),
    # A token that is gone counts as revoked, so it is kept until its calls and turns are over.
    (tables.tokens.c.expires_at, clock.DAY, true()),
    (tables.clients.c.expires_at, 0, true()),
    (tables.grants.c.expires_at, 0, true()),
    (tables.tickets.c.expires_at, 0, true()),
    (tables.address_counters.c.resets_at, 0, true()),
    (tables.sign_ins.c.created_at, _MONTH, true()),
    (tables.events.c.created_at, _WEEK, true()),
    (tables.turns.c.started_at, _WEEK, tables.turns.c.state.not_in(["running", "paused"])),
    (tables.confirmations.c.deadline, _WEEK, true()),
    (tables.transfers.c.created_at, 400 * clock.DAY, true()),
    (tables.consolidations.c.created_at, _MONTH, true()),
    (tables.exchanges.c.created_at, _MONTH, true()),
    (tables.sessions.c.active_at, _MONTH, true()),
    (tables.documents.c.created_at, clock.HOUR, ~tables.documents.c.is_whole),
    (tables.visitor_notes.c.created_at, 365 * clock.DAY, true()),
]


async def prune(database: Database) -> None:
    """Oldest first and in batches, so that a log keeps no gap and no writer waits long."""
    for time, kept, condition in _RULES:
        key, is_old = time.table.primary_key.columns, (time < clock.now() - kept) & condition
        batch = select(*key).where(is_old).order_by(time, *key).limit(_BATCH)
        deleted = _BATCH
        while deleted == _BATCH:
            async with database.write() as tx:
                deleted = await tx.run(time.table.delete().where(tuple_(*key).in_(batch), is_old))
