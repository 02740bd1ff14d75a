from collections.abc import Callable
from dataclasses import dataclass

import httpx2

CONNECTIONS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)


@dataclass
class LazyClient:
    """Made on first use, so that a worker pays nothing for a provider that it never calls."""

    create: Callable[[], httpx2.AsyncClient]
    _client: httpx2.AsyncClient | None = None

    def get(self) -> httpx2.AsyncClient:
        self._client = self._client or self.create()
        return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
            self._client = None
