"""What differs between SQLite and PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Protocol

import psycopg
from filelock import AsyncFileLock
from sqlalchemy import URL, Table, event, exc, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from handlers.config import BadSetting
from handlers.storage.tables import notices

OUTAGES = (TimeoutError, exc.SQLAlchemyError, psycopg.Error)
"""What `listen` can raise."""

CONNECTIONS = 10
"""For each worker, beside the one that listens."""

_POOL: dict[str, Any] = {"pool_size": CONNECTIONS + 1, "max_overflow": 0, "hide_parameters": True}
_CHANNEL = "companion"
_SQLITE_LOOK_SECONDS = 0.1
_SQLITE_NOTICES_KEPT = 100_000


class Engine(Protocol):
    pool: AsyncEngine
    """Its statements commit by themselves, outside `writing` and `migrating`."""
    writers: asyncio.Semaphore

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert: ...

    def writing(self) -> AbstractAsyncContextManager[AsyncConnection]: ...

    def migrating(self) -> AbstractAsyncContextManager[AsyncConnection]:
        """A transaction that one worker is in at a time."""

    async def publish(self, connection: AsyncConnection, topic: str) -> None:
        """Tells every worker, if the transaction commits."""

    def listen(self) -> AsyncIterator[str | None]:
        """Yields None once it is listening, and then each topic that is published."""


def engine_for(text: str, timeout: float) -> Engine:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = URL.create("unknown")
    backend = url.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return PostgreSql(url, timeout)
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return Sqlite(url, timeout)
    raise BadSetting("COMPANION_DATABASE_URL must be sqlite:///FILE or postgresql://HOST/NAME.")


class Sqlite:
    def __init__(self, url: URL, timeout: float) -> None:
        self._file = url.database
        # SQLite's own wait for its one write lock is a sleep, so a worker queues for it here.
        self.writers = asyncio.Semaphore(1)
        self.pool = create_async_engine(
            url.set(drivername="sqlite+aiosqlite"),
            connect_args={"timeout": timeout * 0.8, "isolation_level": None},
            **_POOL,
        )
        event.listen(self.pool.sync_engine, "connect", _enforce_foreign_keys)

    def insert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[AsyncConnection]:
        async with self.pool.begin() as connection:
            await connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @asynccontextmanager
    async def migrating(self) -> AsyncIterator[AsyncConnection]:
        # A change of journal mode fails, rather than waits, if another is under way.
        async with AsyncFileLock(f"{self._file}-lock"), self.pool.connect() as connection:
            await connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        async with self.writing() as connection:
            yield connection

    async def publish(self, connection: AsyncConnection, topic: str) -> None:
        added = await connection.execute(notices.insert().values(topic=topic))
        if (number := added.lastrowid) % 1000 == 0:
            old = notices.c.id < number - _SQLITE_NOTICES_KEPT
            await connection.execute(notices.delete().where(old))

    async def listen(self) -> AsyncIterator[str | None]:
        """SQLite cannot signal another process, so each worker looks for new rows."""
        async with self.pool.connect() as connection:
            last = await connection.scalar(select(func.max(notices.c.id))) or 0
            yield None
            while True:
                await asyncio.sleep(_SQLITE_LOOK_SECONDS)
                for row in await connection.execute(notices.select().where(notices.c.id > last)):
                    last = max(last, row.id)
                    yield row.topic


def _enforce_foreign_keys(connection: Any, _record: object) -> None:
    connection.cursor().execute("PRAGMA foreign_keys = ON")


class PostgreSql:
    def __init__(self, url: URL, timeout: float) -> None:
        self._address = url.set(drivername="postgresql").render_as_string(hide_password=False)
        self._timeout = timeout
        self.writers = asyncio.Semaphore(CONNECTIONS)
        self.pool = create_async_engine(
            url.set(drivername="postgresql+psycopg"),
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            **_POOL,
        )
        self._transactions = self.pool.execution_options(isolation_level="READ COMMITTED")

    def insert(self, table: Table) -> postgresql.Insert:
        return postgresql.insert(table)

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[AsyncConnection]:
        async with self._transactions.begin() as connection:
            # A worker whose host vanishes would otherwise keep its row locks for hours.
            patience = f"idle_in_transaction_session_timeout = {round(self._timeout * 1000)}"
            await connection.exec_driver_sql(f"SET LOCAL {patience}")
            yield connection

    @asynccontextmanager
    async def migrating(self) -> AsyncIterator[AsyncConnection]:
        async with self._transactions.begin() as connection:
            await connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(_CHANNEL))))
            yield connection

    async def publish(self, connection: AsyncConnection, topic: str) -> None:
        await connection.execute(select(func.pg_notify(_CHANNEL, topic)))

    async def listen(self) -> AsyncIterator[str | None]:
        async with asyncio.timeout(self._timeout):
            connection = await psycopg.AsyncConnection.connect(self._address, autocommit=True)
        async with connection:
            await self._renew(connection)
            yield None
            while True:
                async for notice in connection.notifies(timeout=self._timeout):
                    yield notice.payload
                await self._renew(connection)

    async def _renew(self, connection: psycopg.AsyncConnection[Any]) -> None:
        """Listening twice is harmless, and shows that a silent connection is still alive."""
        async with asyncio.timeout(self._timeout):
            await connection.execute(f"LISTEN {_CHANNEL}")
