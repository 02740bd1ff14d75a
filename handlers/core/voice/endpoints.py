"""Requests to voice providers. What one says of a failure can hold its key, so none is kept."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2
import msgspec
from pydantic import HttpUrl, SecretStr
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from generated import errors
from handlers.core.http_clients import LazyClient
from handlers.core.model.failures import retry_after

log = logging.getLogger(__name__)
# At DEBUG, websockets logs every header and frame.
_socket_log = log.getChild("socket")
_socket_log.setLevel(logging.INFO)

T = TypeVar("T")

_LARGEST_ANSWER = 64 * 1024 * 1024
_LARGEST_FRAME = 4 * 1024 * 1024
_ATTACH_SECONDS = 4


class Refused(errors.Unavailable):
    """The provider will not take what the client sent."""


@dataclass(frozen=True)
class Endpoint:
    name: str
    base: HttpUrl | None
    headers: dict[str, str]
    seconds: float
    client: LazyClient

    def url(self, path: str, **query: str) -> httpx2.URL:
        return httpx2.URL(str(self.base).rstrip("/") + path, params=query)

    async def request(self, method: str, path: str, **options: Any) -> tuple[bytes, httpx2.Headers]:
        client, url, answer = self.client.get(), self.url(path), bytearray()
        with self.failures():
            async with (
                asyncio.timeout(self.seconds),
                client.stream(method, url, headers=self.headers, **options) as response,
            ):
                async for chunk in response.raise_for_status().aiter_bytes():
                    answer += chunk
                    if len(answer) > _LARGEST_ANSWER:
                        raise ValueError
        return bytes(answer), response.headers

    def parse(self, answer: bytes, shape: type[T]) -> T:
        with self.failures():
            return msgspec.json.decode(answer, type=shape)

    async def attach(self, path: str, **query: str) -> ClientConnection:
        with self.failures():
            return await connect(
                "ws" + str(self.url(path, **query)).removeprefix("http"),
                additional_headers=self.headers,
                open_timeout=_ATTACH_SECONDS,
                close_timeout=1,
                max_size=_LARGEST_FRAME,
                logger=_socket_log,
            )

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            log.warning("%s answered with status %s.", self.name, status)
            failure = Refused if status in (400, 413, 415, 422) else errors.Unavailable
            delay = retry_after(error.response.headers)
            raise failure(
                f"{self.name} answered with status {status}.", retry_after=delay
            ) from None
        except (
            httpx2.HTTPError,
            WebSocketException,
            msgspec.DecodeError,
            OSError,
            ValueError,
        ) as error:
            log.warning("%s failed: %s.", self.name, type(error).__name__)
            raise errors.Unavailable(f"{self.name} gave no usable answer.") from None


def new_client() -> LazyClient:
    """One pool for all endpoints, each of which has its own time limit."""
    return LazyClient(lambda: httpx2.AsyncClient(timeout=None))


def bearer(key: SecretStr | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}


@contextmanager
def blaming(field: str, advice: str = "") -> Iterator[None]:
    """A refusal becomes the client's error, which it should not retry."""
    try:
        yield
    except Refused as error:
        message = f"{error.message} Check `{field}`. {advice}".rstrip()
        raise errors.InvalidRequest(message, field=field) from None
