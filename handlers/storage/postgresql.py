import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy import URL, Column, Executable, NullPool, Table, func, select
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from handlers.storage.engines import CONNECTIONS, Result, Upgrade

_CHANNEL = "companion"
_TRUSTED_SECONDS = 1
"""How long after its last use a connection is taken to be alive, without asking the server."""


class PostgreSqlConnection:
    def __init__(self, connection: AsyncConnection, driver: psycopg.AsyncConnection[Any]) -> None:
        self._connection = connection
        self._driver = driver
        self._cursor = driver.cursor()
        self._used_at = time.monotonic()

    @property
    def is_idle(self) -> bool:
        return self._driver.pgconn.transaction_status == TransactionStatus.IDLE

    async def is_alive(self) -> bool:
        before, self._used_at = self._used_at, time.monotonic()
        try:
            if self._used_at - before > _TRUSTED_SECONDS:
                await self._cursor.execute("")
        except psycopg.Error:
            return False
        return True

    async def execute(self, statement: Executable) -> Result:
        return Result.of(await self._connection.execute(statement))

    async def execute_sql(
        self, sql: str, parameters: Mapping[str, Any], can_be_slow: bool = False
    ) -> Result:
        cursor = await self._cursor.execute(sql, parameters, prepare=True)
        has_rows = cursor.rownumber is not None
        return Result(await cursor.fetchall() if has_rows else [], cursor.rowcount)

    async def begin(self) -> None:
        await self._cursor.execute("BEGIN ISOLATION LEVEL READ COMMITTED")

    async def commit(self, topics: Iterable[str]) -> None:
        for topic in topics:
            await self._cursor.execute("SELECT pg_notify(%s, %s)", [_CHANNEL, topic], prepare=True)
        await self._cursor.execute("COMMIT")

    async def rollback(self) -> None:
        await self._driver.rollback()

    async def aclose(self) -> None:
        await self._driver.close()
        await self._connection.invalidate()
        await self._connection.close()


class PostgreSql:
    writers = CONNECTIONS

    def __init__(self, url: URL, timeout: float) -> None:
        self._address = url.set(drivername="postgresql").render_as_string(hide_password=False)
        self._timeout = timeout
        self._engine = create_async_engine(
            url.set(drivername="postgresql+psycopg"),
            isolation_level="AUTOCOMMIT",
            poolclass=NullPool,
            hide_parameters=True,
        )
        self.dialect = self._engine.dialect

    def insert(self, table: Table) -> postgresql.Insert:
        return postgresql.insert(table)

    def select_from_json(self, parameter: str, columns: Sequence[Column[Any]]) -> str:
        values = (
            f"CAST(value ->> {place} AS {column.type.compile(self.dialect)}) AS {column.name}"
            for place, column in enumerate(columns)
        )
        # The planner expects 100 elements of JSON but 10 of an array, and so keeps to the indexes.
        elements = f"ARRAY(SELECT jsonb_array_elements(CAST(:{parameter} AS jsonb)))"
        return f"SELECT {', '.join(values)} FROM unnest({elements}) AS value"

    async def connect(self) -> PostgreSqlConnection:
        wrapper = await self._engine.connect()
        driver = (await wrapper.get_raw_connection()).driver_connection
        assert driver
        connection = PostgreSqlConnection(wrapper, driver)
        try:
            # A worker whose host vanishes would otherwise keep its row locks for hours.
            patience = round(self._timeout * 1000)
            await driver.execute(f"SET idle_in_transaction_session_timeout = {patience}")
            # A search's estimate grows with everyone's rows, and compiling outlasts running it.
            await driver.execute("SET jit = off")
        except BaseException:
            await connection.aclose()
            raise
        return connection

    async def migrate(self, upgrade: Upgrade) -> None:
        transactions = self._engine.execution_options(isolation_level="READ COMMITTED")
        async with transactions.begin() as connection:
            await connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(_CHANNEL))))
            await connection.run_sync(upgrade)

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
