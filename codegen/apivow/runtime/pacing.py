"""Timing for loops that run once for each item, where asyncio's own means would cost the most."""

import asyncio
from collections.abc import Callable
from time import monotonic


class TimeSlice:
    """How long a task that finds no need to wait goes on before it lets the others run."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._ends_at = monotonic() + seconds

    def is_over(self) -> bool:
        return monotonic() > self._ends_at

    def end(self) -> None:
        self._ends_at = 0

    async def pause(self) -> None:
        await asyncio.sleep(0)
        self._ends_at = monotonic() + self._seconds


class Watchdog:
    """A timer that is cheap to restart, since the loop hears of that only when it would be due."""

    def __init__(self, seconds: float, on_expiry: Callable[[], object]) -> None:
        self._seconds, self._on_expiry = seconds, on_expiry
        self._loop = asyncio.get_running_loop()
        self._deadline = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def restart(self) -> None:
        self._deadline = self._loop.time() + self._seconds
        if not self._timer:
            self._schedule()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _schedule(self) -> None:
        self._timer = self._loop.call_at(self._deadline, self._check, self._deadline)

    def _check(self, deadline: float) -> None:
        if deadline < self._deadline:
            self._schedule()
        else:
            self._timer = None
            self._on_expiry()
