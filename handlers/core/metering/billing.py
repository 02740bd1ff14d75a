"""A voice call, a piece of speech or a call through the gateway counts as one turn."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from apivow.runtime import ApiError
from generated import errors
from handlers.core import clock
from handlers.core.callers import Caller
from handlers.core.metering.limits import Limits
from handlers.storage.database import Database, Transaction


@asynccontextmanager
async def one_turn(database: Database, limits: Limits, caller: Caller) -> AsyncIterator[None]:
    """Spent before the provider is asked, and given back if it fails."""
    spent_at = clock.now()
    await _commit(database, lambda tx: limits.spend_turn(tx, caller.subject))
    try:
        yield
    except errors.InvalidToken:
        raise  # The provider has done its work, and a caller can revoke its own token at will.
    except ApiError:
        await _commit(database, lambda tx: limits.refund_turn(tx, caller.subject, spent_at))
        raise


async def _commit(database: Database, work: Callable[[Transaction], Awaitable[None]]) -> None:
    """Goes on if the client leaves, since an interrupted transaction costs its connection."""

    async def write() -> None:
        async with database.write() as tx:
            await work(tx)

    writing = asyncio.create_task(write())
    try:
        await asyncio.shield(writing)
    except asyncio.CancelledError:
        await asyncio.gather(writing, return_exceptions=True)
        raise
