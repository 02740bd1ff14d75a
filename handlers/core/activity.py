"""Data activity: that the companion used data, and never which."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import select

from generated.scopes import Scope
from handlers.core import clock, events, session_rows
from handlers.core.callers import Caller
from handlers.core.session_rows import Session
from handlers.storage.database import Database, Transaction
from handlers.storage.documents import Activity
from handlers.storage.tables import tokens


@dataclass
class Searches:
    """Those that were made for one prompt."""

    made: list[Activity] = field(default_factory=list)

    @contextmanager
    def timing(self, capability: str) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        except BaseException:  # A transaction that runs out of time cancels its search.
            self.made.append(ended(capability, "failed", started))
            raise
        self.made.append(ended(capability, "ok", started))


@asynccontextmanager
async def logged(database: Database, caller: Caller, session_id: str) -> AsyncIterator[Searches]:
    """It must enclose the searches' transaction, which a failure rolls back."""
    searches = Searches()
    try:
        yield searches
    finally:
        if searches.made and Scope.DATA_ACTIVITY in caller.scopes:
            async with database.write() as tx:
                session = await session_rows.lock_any(tx, session_id)
                for search in searches.made:
                    await events.append(tx, session, search)


async def log_for(tx: Transaction, session: Session, token_id: str, activity: Activity) -> None:
    """For work that outlasts the request of the token that asked for it."""
    token = await tx.first(select(tokens.c.scopes).where(tokens.c.id == token_id))
    if token and Scope.DATA_ACTIVITY in token.scopes:
        await events.append(tx, session, activity)


def ended(capability: str, outcome: Literal["ok", "failed"], started: float | None) -> Activity:
    """`started` is by `time.monotonic`, or None if the worker that knew it has died."""
    duration = None if started is None else round((time.monotonic() - started) * clock.SECOND)
    return Activity(capability=capability, outcome=outcome, duration_ms=duration)
