import os

from sqlalchemy import make_url
from sqlalchemy.ext.asyncio import create_async_engine

from handlers.storage.tables import metadata


class Database:
    """Connects on first use. As middleware, it makes the tables when the server starts."""

    def __init__(self) -> None:
        url = make_url(os.environ.get("COMPANION_DATABASE_URL", "sqlite:///companion.db"))
        self.engine = create_async_engine(url.set(drivername="sqlite+aiosqlite"))

    async def process_startup(self, *_: object) -> None:
        async with self.engine.begin() as connection:
            await connection.run_sync(metadata.create_all)

    async def process_shutdown(self, *_: object) -> None:
        await self.engine.dispose()
