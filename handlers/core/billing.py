"""A voice call, a piece of speech or a call through the gateway counts as one turn."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from apivow.runtime import ApiError
from handlers.core import clock
from handlers.core.callers import Caller
from handlers.core.limits import Limits
from handlers.storage.database import Database


@asynccontextmanager
async def one_turn(database: Database, limits: Limits, caller: Caller) -> AsyncIterator[None]:
    """Spent before the provider is asked, and given back if it fails."""
    spent_at = clock.now()
    async with database.write() as tx:
        await limits.spend_turn(tx, caller.subject)
    try:
        yield
    except ApiError:
        async with database.write() as tx:
            await limits.refund_turn(tx, caller.subject, spent_at)
        raise
