from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from handlers.core.tasks import Tasks, every
from handlers.storage.database import Database

Chore: TypeAlias = tuple[float, Callable[[], Awaitable[None]]]
"""The seconds between its runs, and the work."""

_GRACE_SECONDS = 5


@dataclass
class Lifecycle:
    """Middleware for what a worker does as it starts and stops, and between requests."""

    database: Database
    tasks: Tasks
    chores: Sequence[Chore]
    closers: Sequence[Callable[[], Awaitable[None]]]
    _loops: Tasks = field(default_factory=Tasks)

    async def process_startup(self, *_: object) -> None:
        await self.database.migrate()
        self._loops.spawn(self.database.notices.relay())
        for seconds, chore in self.chores:
            self._loops.spawn(every(seconds, chore))

    async def process_shutdown(self, *_: object) -> None:
        await self._loops.stop()
        await self.tasks.stop(_GRACE_SECONDS)
        for close in self.closers:
            await close()
        await self.database.close()
