"""Short transactions. None is held while a model answers or a stream waits."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy
from sqlalchemy import (
    URL,
    Executable,
    Table,
    exc,
    make_url,
)

from handlers.config import BadSetting, Config
from handlers.storage.deadlines import deadline
from handlers.storage.engines import CONNECTIONS, OUTAGES, Connection, Engine, Result
from handlers.storage.notices import Notices
from handlers.storage.postgresql import PostgreSql
from handlers.storage.prepared import Prepared, inserting, updating
from handlers.storage.sqlite import Sqlite

log = logging.getLogger(__name__)

_TIMEOUTS_IN_QUEUE = 3

Row: TypeAlias = sqlalchemy.Row[*tuple[Any, ...]]
"""A prepared statement gives a named tuple, which reads the same."""
Statement: TypeAlias = Executable | Prepared


class Transaction:
    """`values` are for the parameters of a prepared statement."""

    def __init__(self, connection: Connection, engine: Engine) -> None:
        self._connection = connection
        self._engine = engine
        self.insert = engine.insert
        self.topics: set[str] = set()
        self.after_commit: list[Callable[[], None]] = []

    async def run(self, statement: Statement, /, **values: Any) -> int:
        """Returns how many rows an UPDATE or DELETE changed."""
        return (await self._execute(statement, values)).changed

    async def all(self, statement: Statement, /, **values: Any) -> Sequence[Row]:
        return (await self._execute(statement, values)).rows

    async def first(self, statement: Statement, /, **values: Any) -> Row | None:
        return next(iter(await self.all(statement, **values)), None)

    async def one(self, statement: Statement, /, **values: Any) -> Row:
        [row] = await self.all(statement, **values)
        return row

    async def add(self, table: Table, /, **row: Any) -> None:
        await self._execute(inserting(table, *row), row)

    async def update(self, table: Table, /, **values: Any) -> None:
        """Changes the row whose primary key is among the values."""
        await self._execute(updating(table, *values), values)

    def notify(self, topic: str) -> None:
        """Wakes the topic's subscribers, on every worker, once this commits."""
        self.topics.add(topic)

    async def _execute(self, statement: Statement, values: dict[str, Any]) -> Result:
        if isinstance(statement, Prepared):
            return await statement.run(self._connection, self._engine, values)
        assert not values, "Only a prepared statement takes values."
        return await self._connection.execute(statement)


class Database:
    """Connects on first use."""

    def __init__(self, config: Config, outage: type[Exception]) -> None:
        self.outage = outage
        """What is raised, with a message, when the database is in trouble."""
        self._timeout = config.database_timeout
        # A long queue is more often a crowd, as after a restart, than an outage.
        self.patience = self._timeout * _TIMEOUTS_IN_QUEUE
        """How many seconds a transaction may queue."""
        self._engine = engine_for(config.database_url.get_secret_value(), self._timeout)
        self._writers = asyncio.Semaphore(self._engine.writers)
        self._connections = asyncio.Semaphore(CONNECTIONS)
        # SQLAlchemy's pool costs more to enter than a prepared statement does to run.
        self._idle: list[Connection] = []
        self.notices = Notices(self._engine)

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Transaction]:
        async with self._connected(self._connections) as connection:
            yield Transaction(connection, self._engine)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        async with self._connected(self._writers, self._connections) as connection:
            transaction = Transaction(connection, self._engine)
            await connection.begin()
            try:
                yield transaction
            except Exception:
                await connection.rollback()
                raise
            await connection.commit(transaction.topics)
        self.notices.wake(transaction.topics)
        for callback in transaction.after_commit:
            callback()

    async def check(self) -> None:
        async with self.read() as tx:
            await tx.one(sqlalchemy.select(1))

    async def migrate(self) -> None:
        try:
            await self._engine.migrate(_upgrade)
        except (exc.DBAPIError, sqlite3.Error, OSError, alembic.util.CommandError) as error:
            cause = getattr(error, "orig", error)
            raise BadSetting(f"COMPANION_DATABASE_URL cannot be used: {cause}") from None

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    @asynccontextmanager
    async def _connected(self, *queues: asyncio.Semaphore) -> AsyncIterator[Connection]:
        entered: list[asyncio.Semaphore] = []
        try:
            for queue in queues:
                async with asyncio.timeout(self.patience) if queue.locked() else nullcontext():
                    await queue.acquire()
                entered.append(queue)
            async with deadline(self._timeout):
                connection = await self._take()
                try:
                    yield connection
                finally:
                    await self._give_back(connection)
        except OUTAGES as error:
            stage = "a transaction" if len(entered) == len(queues) else "the queue"
            log.warning("The database failed in %s: %r", stage, getattr(error, "orig", error))
            await self.close()  # The other connections have probably broken too.
            raise self.outage("The database is not answering.") from error
        finally:
            for queue in entered:
                queue.release()

    async def _take(self) -> Connection:
        while self._idle:
            connection, is_alive = self._idle.pop(), False
            try:
                if is_alive := await connection.is_alive():
                    return connection
            finally:
                if not is_alive:
                    await connection.aclose()
        return await self._engine.connect()

    async def _give_back(self, connection: Connection) -> None:
        if connection.is_idle:
            self._idle.append(connection)
        else:
            await connection.aclose()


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


def migrations(connection: sqlalchemy.Connection) -> alembic.config.Config:
    config = alembic.config.Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _upgrade(connection: sqlalchemy.Connection) -> None:
    alembic.command.upgrade(migrations(connection), "head")
