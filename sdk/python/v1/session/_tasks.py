"""A session's background work."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from .. import ApiError
from ..codes import SdkCode

T = TypeVar("T")


class Tasks:
    def __init__(self) -> None:
        self.is_closed = False
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        if self.is_closed:
            task.cancel()
        return task

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """The work goes on if its caller is cancelled. Only `close` stops it."""
        task = self.start(work)
        await asyncio.wait([task])
        if task.cancelled():
            raise ApiError("The session was closed during the request.", code=SdkCode.ABORTED)
        return task.result()

    async def close(self) -> None:
        """A callback may be the one that closes, and its own task is left to return."""
        self.is_closed = True
        others = self._running - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
