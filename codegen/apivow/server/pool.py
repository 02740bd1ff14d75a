"""One worker's HTTP connections: their clock, and which of them gives way to a newcomer."""

import asyncio
import sys
from collections import OrderedDict
from contextlib import suppress
from typing import Protocol

from apivow.common.settings import Settings


class Member(Protocol):
    def is_waiting(self) -> bool:
        """Whether it is the client's turn."""

    def tick(self, seconds: float) -> None: ...

    def evict(self) -> None:
        """Closes it at once, and removes it from the pool."""


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.members: OrderedDict[Member, None] = OrderedDict()
        """The one that has been silent longest is first."""
        self.unfinished_heads: OrderedDict[Member, None] = OrderedDict()
        self.large_heads: OrderedDict[Member, None] = OrderedDict()
        # Some files are left for the handlers, and for a burst of newcomers.
        files = _raise_file_limit(2 * settings.max_connections + 1024)
        self._capacity = min(files * 3 // 4, settings.max_connections)
        self._max_heads = max(settings.max_connections // 10, 10)
        waits = (settings.header_seconds, settings.body_seconds, settings.idle_seconds)
        self._tick_seconds = min(2, settings.response_seconds, *waits) / 4
        self._is_ticking = False

    def add(self, member: Member, open_connections: int) -> None:
        """`open_connections` counts sockets too. If all the others are busy, this one goes."""
        self.members[member] = None
        if open_connections > self._capacity:
            next(other for other in self.members if other.is_waiting()).evict()
        if not self._is_ticking:
            self._tick_later()

    def add_unfinished_head(self, member: Member) -> None:
        """Each holds memory, and an honest one lasts a moment, so few are allowed."""
        self.unfinished_heads[member] = None
        if len(self.unfinished_heads) > self._max_heads:
            next(iter(self.unfinished_heads)).evict()

    def add_large_head(self, member: Member) -> None:
        """A head is kept until the next one, so few connections with a large one may wait."""
        self.large_heads.pop(member, None)
        if len(self.large_heads) >= self._max_heads:
            oldest = next((other for other in self.large_heads if other.is_waiting()), None)
            if oldest:
                oldest.evict()
        self.large_heads[member] = None

    def remove(self, member: Member) -> None:
        self.members.pop(member, None)
        self.unfinished_heads.pop(member, None)
        self.large_heads.pop(member, None)

    def _tick_later(self) -> None:
        self._is_ticking = bool(self.members)
        if self._is_ticking:
            asyncio.get_running_loop().call_later(self._tick_seconds, self._tick)

    def _tick(self) -> None:
        """Counting ticks costs a request nothing, and blames no client for a blocked loop."""
        self._tick_later()
        for member in list(self.members):
            member.tick(self._tick_seconds)


def _raise_file_limit(wanted: int) -> int:
    """How many files the process may now have open, up to `wanted`."""
    if sys.platform == "win32":
        return wanted
    import resource

    def allowed(limit: int) -> int:
        return wanted if limit == resource.RLIM_INFINITY else min(limit, wanted)

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed(soft) < allowed(hard):
        with suppress(ValueError, OSError):  # macOS has a lower ceiling than it reports.
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed(hard), hard))
    return allowed(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
