"""What generated clients and resources are built on."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, ClassVar, Generic, ParamSpec, Self, TypeVar, cast
from urllib.parse import urlsplit

import httpx2

from .calls import Call
from .declarations import Api, Operation
from .io import AsyncIO, Flow, SyncIO, run, run_async
from .responses import RawResponse, result_of
from .streams import AsyncStream, Stream, Subscription
from .transport import Transport

P = ParamSpec("P")
T = TypeVar("T")
Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)


class _Client(Generic[Http]):
    _api: ClassVar[Api]

    def __init__(
        self,
        base_url: str | None = None,
        *,
        token: str | None = None,
        credentials: Mapping[str, str] | None = None,
        renew_token: Callable[[], str | Awaitable[str]] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        max_retries: int = 2,
        max_retry_delay: float = 30,
        max_reconnects: int = 10,
        http_client: Http | None = None,
    ) -> None:
        """
        Args:
            base_url: The API's origin, such as `https://api.example.com`.
            token: The bearer token, or the credential of the API's only scheme.
            credentials: By security scheme. For Basic, `user:password`.
            renew_token: Returns a new token when the server refuses the last one.
            timeout: The longest wait, in seconds, for the server's next bytes. 60 unless the
                operation has its own.
            max_retry_delay: A longer `Retry-After` is raised instead of waited for.
            max_reconnects: How often in a row a stream tries to reconnect.
            http_client: For a proxy, certificates or limits. You close it.
        """
        if unknown := (credentials or {}).keys() - self._api.schemes.keys():
            known = ", ".join(self._api.schemes)
            raise ValueError(f"{min(unknown)!r} is not one of the API's schemes: {known}.")
        if token and not self._api.token_schemes:
            known = ", ".join(self._api.schemes)
            raise ValueError(f"Pass `credentials` by scheme instead of `token`: {known}.")
        self._owns_http = http_client is None
        self._transport = Transport(
            api=self._api,
            base_url=_checked(base_url or self._api.origin, self._api),
            io=self._io(http_client),
            token=token,
            credentials=credentials or {},
            renew_token=renew_token,
            headers=headers or {},
            timeout=timeout,
            max_retries=max_retries,
            max_retry_delay=max_retry_delay,
            max_reconnects=max_reconnects,
        )

    def _io(self, http: Http | None) -> SyncIO | AsyncIO:
        raise NotImplementedError


def _checked(base_url: str | None, api: Api) -> str:
    url = urlsplit(base_url := (base_url or "").strip().rstrip("/"))
    if url.scheme not in ("http", "https") or not url.hostname or set(base_url) & set("?#@"):
        raise ValueError("base_url must be an origin, such as https://api.example.com.")
    for prefix in api.prefixes:
        if url.path.endswith(prefix):
            raise ValueError(
                f"base_url ends in the API's prefix, {prefix}, which the SDK adds by itself. "
                f"Pass {base_url.removesuffix(prefix)}."
            )
    return base_url


class BaseClient(_Client[httpx2.Client]):
    def _io(self, http: httpx2.Client | None) -> SyncIO:
        return SyncIO(http or httpx2.Client())

    def with_raw_response(self, method: Callable[P, T]) -> Callable[P, RawResponse[T]]:
        """The same method, whose result comes with the status and headers."""
        return cast(Callable[P, RawResponse[T]], _raw(method))

    def close(self) -> None:
        if self._owns_http:
            self._transport.io.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncBaseClient(_Client[httpx2.AsyncClient]):
    def _io(self, http: httpx2.AsyncClient | None) -> AsyncIO:
        return AsyncIO(http or httpx2.AsyncClient())

    def with_raw_response(
        self, method: Callable[P, Awaitable[T]]
    ) -> Callable[P, Awaitable[RawResponse[T]]]:
        """The same method, whose result comes with the status and headers."""
        return cast(Callable[P, Awaitable[RawResponse[T]]], _raw(method))

    async def close(self) -> None:
        if self._owns_http:
            await self._transport.io.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Resource:
    def __init__(self, transport: Transport, *, is_raw: bool = False) -> None:
        self._transport = transport
        self._is_raw = is_raw

    def _flow(self, call: Call, stream_class: Callable[[Subscription], Any]) -> Flow[Any]:
        if call.operation.stream and call.is_stream:
            subscription = Subscription(self._transport, call, call.operation.stream)
            yield from subscription.open()
            data, response = stream_class(subscription), subscription.response
        else:
            response = yield from self._transport.send(call)
            data = result_of(self._transport.api, call, response)
        raw = RawResponse(data, response.status_code, response.headers, response)
        return raw if self._is_raw else data


class Resource(_Resource):
    def _call(self, operation: Operation, arguments: Mapping[str, Any]) -> T:  # type: ignore[type-var]
        result: T = run(self._flow(Call(operation, arguments), Stream))
        return result


class AsyncResource(_Resource):
    async def _call(self, operation: Operation, arguments: Mapping[str, Any]) -> T:
        result: T = await run_async(self._flow(Call(operation, arguments), AsyncStream))
        return result


def _raw(method: Any) -> Any:
    resource = method.__self__
    return getattr(type(resource)(resource._transport, is_raw=True), method.__name__)
