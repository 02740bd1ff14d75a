"""Short transactions. None is held while a model answers or a stream waits."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TypeAlias

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy
from sqlalchemy import Connection, Executable, exc
from sqlalchemy.ext.asyncio import AsyncConnection

from generated import errors
from handlers.config import BadSetting, Config
from handlers.storage.engines import CONNECTIONS, Engine, engine_for
from handlers.storage.notices import Notices

log = logging.getLogger(__name__)

_TIMEOUTS_IN_QUEUE = 3

Row: TypeAlias = sqlalchemy.Row[*tuple[Any, ...]]


class Transaction:
    def __init__(self, connection: AsyncConnection, engine: Engine) -> None:
        self._connection = connection
        self.insert = engine.insert
        """An INSERT that takes `on_conflict_…`."""
        self.topics: set[str] = set()

    async def run(self, statement: Executable) -> int:
        """Returns how many rows an UPDATE or DELETE changed."""
        return (await self._connection.execute(statement)).rowcount

    async def all(self, statement: Executable) -> Sequence[Row]:
        return (await self._connection.execute(statement)).all()

    async def first(self, statement: Executable) -> Row | None:
        return (await self._connection.execute(statement)).first()

    async def one(self, statement: Executable) -> Row:
        return (await self._connection.execute(statement)).one()

    def notify(self, topic: str) -> None:
        """Wakes the topic's subscribers, on every worker, once this commits."""
        self.topics.add(topic)


class Database:
    """Connects on first use."""

    def __init__(self, config: Config) -> None:
        self._timeout = config.database_timeout
        self._engine = engine_for(config.database_url.get_secret_value(), self._timeout)
        # The pool's own queue lets newcomers go first, which starves a waiter under load.
        self._queue = asyncio.Semaphore(CONNECTIONS)
        self.notices = Notices(self._engine)

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Transaction]:
        async with self._in_time(self._queue), self._engine.pool.connect() as connection:
            yield Transaction(connection, self._engine)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        engine = self._engine
        async with self._in_time(engine.writers, self._queue), engine.writing() as connection:
            transaction = Transaction(connection, engine)
            yield transaction
            for topic in transaction.topics:
                await engine.publish(connection, topic)
        self.notices.wake(transaction.topics)

    async def check(self) -> None:
        async with self.read() as tx:
            await tx.one(sqlalchemy.select(1))

    async def migrate(self) -> None:
        try:
            async with self._engine.migrating() as connection:
                await connection.run_sync(_upgrade)
        except (exc.DBAPIError, OSError, alembic.util.CommandError) as error:
            cause = getattr(error, "orig", error)
            raise BadSetting(f"COMPANION_DATABASE_URL cannot be used: {cause}") from None

    async def close(self) -> None:
        await self._engine.pool.dispose()

    @asynccontextmanager
    async def _in_time(self, *queues: asyncio.Semaphore) -> AsyncIterator[None]:
        try:
            async with AsyncExitStack() as places:
                # A long queue is more often a crowd, as after a restart, than an outage.
                async with asyncio.timeout(self._timeout * _TIMEOUTS_IN_QUEUE):
                    for queue in queues:
                        await places.enter_async_context(queue)
                # Once cancelled, psycopg waits on the server again. The second deadline ends that.
                async with asyncio.timeout(self._timeout + 1), asyncio.timeout(self._timeout):
                    yield
        except (TimeoutError, exc.TimeoutError, exc.DBAPIError) as error:
            is_outage = not isinstance(error, exc.DBAPIError) or error.connection_invalidated
            if not (is_outage or isinstance(error, exc.OperationalError)):
                raise
            log.warning("The database failed: %r", getattr(error, "orig", error))
            raise errors.Unavailable("The database is not answering.") from error


def migrations(connection: Connection) -> alembic.config.Config:
    config = alembic.config.Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _upgrade(connection: Connection) -> None:
    alembic.command.upgrade(migrations(connection), "head")
