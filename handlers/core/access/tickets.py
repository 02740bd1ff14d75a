"""Secrets that work once, for one purpose: links, challenges, forms, proofs and signatures."""

import secrets
from collections.abc import Collection

from sqlalchemy import ClauseElement, ColumnElement

from handlers.core import clock
from handlers.core.ids import digest
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared, inserting_rows
from handlers.storage.tables import tickets


async def issue(tx: Transaction, purpose: str, lifetime: int, user_id: str | None = None) -> str:
    secret = secrets.token_urlsafe(32)
    insert = tickets.insert().values(digest=digest(secret), purpose=purpose, user_id=user_id)
    await tx.run(insert.values(expires_at=clock.now() + lifetime))
    return secret


async def spend(database: Database, secret: str, purpose: str) -> Row | None:
    """In a transaction of its own, so that an attempt which then fails has spent it too."""
    async with database.write() as tx:
        return await take(tx, secret, purpose)


async def take(tx: Transaction, secret: str, purpose: str) -> Row | None:
    return await tx.first(tickets.delete().where(good(secret, purpose)).returning(tickets))


async def claim(tx: Transaction, sent: Collection[str], purpose: str, lifetime: int) -> set[str]:
    """Of some secrets that were never issued, those that are used for the first time."""
    if not sent:
        return set()
    by_digest, expiry = {digest(secret): secret for secret in sent}, clock.now() + lifetime
    # Sorted, so that two workers lock the rows in one order.
    rows = [(key, purpose, None, expiry) for key in sorted(by_digest)]
    return {by_digest[row.digest] for row in await tx.all(_claim, sent=rows)}


def good(secret: str, purpose: str) -> ColumnElement[bool]:
    is_it = (tickets.c.digest == digest(secret)) & (tickets.c.purpose == purpose)
    return is_it & (tickets.c.expires_at > clock.now())


@Prepared
def _claim(engine: Engine) -> ClauseElement:
    insert = inserting_rows(engine, tickets, "sent")
    return insert.on_conflict_do_nothing().returning(tickets.c.digest)
