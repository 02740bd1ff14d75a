"""What generated clients and resources are built on."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    ParamSpec,
    Self,
    TypeAlias,
    TypeVar,
    cast,
)
from urllib.parse import urlsplit

import httpx2

from .calls import Call
from .credentials import Credentials
from .declarations import Api, Operation
from .downloads import Download, LineDownload
from .io import AsyncIO, Flow, SyncIO, run, run_async
from .logs import set_up_logs
from .pages import Position, as_page
from .requests import RequestBuilder
from .responses import RawResponse, result_of
from .streams import AsyncStream, Stream, Subscription
from .transport import Transport

P = ParamSpec("P")
T = TypeVar("T")
Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)
_Form: TypeAlias = Literal["result", "raw", "download"]


class _Client(Generic[Http]):
    _api: ClassVar[Api]

    def __init__(
        self,
        base_url: str | None = None,
        *,
        token: str | None = None,
        credentials: Mapping[str, str] | None = None,
        renew_token: Callable[[], str | Awaitable[str]] | None = None,
        client_id: str | None = None,
        client_secret: str | None = None,
        oauth_scopes: Iterable[str] = (),
        token_url: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        max_retries: int = 2,
        max_retry_delay: float = 30,
        max_reconnects: int = 10,
        validate_responses: bool = True,
        http_client: Http | None = None,
    ) -> None:
        """With no credential at all, those of the environment are used.

        Args:
            base_url: The API's origin, such as `https://api.example.com`.
            token: The bearer token, or the credential of the API's only scheme.
            credentials: By security scheme. For Basic, `user:password`.
            renew_token: Returns a new token when the server refuses the last one.
            client_id: With `client_secret`, gets and renews tokens by OAuth client credentials.
            token_url: Where it gets them, in place of the URL that the API declares.
            timeout: The longest wait, in seconds, for the server's next bytes. 60 unless the
                operation has its own.
            max_retry_delay: A longer `Retry-After` is raised instead of waited for.
            max_reconnects: How often in a row a stream tries to reconnect.
            validate_responses: If false, a response that does not fit is returned as it is.
            http_client: For a proxy, certificates or limits. You close it.
        """
        base_url = _checked(base_url or self._api.origin, self._api)
        held = Credentials(
            api=self._api,
            token=token,
            by_scheme=credentials or {},
            renew_token=renew_token,
            client_id=client_id,
            client_secret=client_secret,
            scopes=oauth_scopes.split()
            if isinstance(oauth_scopes, str)
            else list(oauth_scopes),
            token_url=token_url,
        )
        held.settle(
            base_url,
            {**(http_client.headers if http_client else {}), **(headers or {})},
        )
        set_up_logs(self._api)
        self._owns_http = http_client is None
        io = self._io(http_client)
        self._transport = Transport(
            api=self._api,
            base_url=base_url,
            io=io,
            requests=RequestBuilder(self._api, io, base_url, headers or {}),
            credentials=held,
            validate_responses=validate_responses,
            timeout=timeout,
            max_retries=max_retries,
            max_retry_delay=max_retry_delay,
            max_reconnects=max_reconnects,
        )

    def _io(self, http: Http | None) -> SyncIO | AsyncIO:
        raise NotImplementedError


def _checked(base_url: str | None, api: Api) -> str:
    url = urlsplit(base_url := (base_url or "").strip().rstrip("/"))
    if (
        url.scheme not in ("http", "https")
        or not url.hostname
        or set(base_url) & set("?#@")
    ):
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
        return cast(Callable[P, RawResponse[T]], _in_form(method, "raw"))

    def with_streaming_response(
        self, method: Callable[P, Any]
    ) -> Callable[P, Stream[bytes]]:
        """The same method, which gives the response's bytes as they arrive."""
        return cast(Callable[P, Stream[bytes]], _in_form(method, "download"))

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

    @classmethod
    def _like(cls, client: BaseClient) -> Self:
        """With a sync client's options and credentials, for a package's hand-written modules."""
        if not client._owns_http:
            raise TypeError(
                "A Client with its own http_client has no async form. Use AsyncClient."
            )
        twin, transport = cls.__new__(cls), client._transport
        io = twin._io(None)
        twin._owns_http = True
        twin._transport = replace(
            transport, io=io, requests=transport.requests.over(io)
        )
        return twin

    def with_raw_response(
        self, method: Callable[P, Awaitable[T]]
    ) -> Callable[P, Awaitable[RawResponse[T]]]:
        """The same method, whose result comes with the status and headers."""
        return cast(Callable[P, Awaitable[RawResponse[T]]], _in_form(method, "raw"))

    def with_streaming_response(
        self, method: Callable[P, Awaitable[Any]]
    ) -> Callable[P, Awaitable[AsyncStream[bytes]]]:
        """The same method, which gives the response's bytes as they arrive."""
        return cast(
            Callable[P, Awaitable[AsyncStream[bytes]]], _in_form(method, "download")
        )

    async def close(self) -> None:
        if self._owns_http:
            await self._transport.io.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Resource:
    def __init__(self, transport: Transport, form: _Form = "result") -> None:
        self._transport = transport
        self._form = form

    def _flow(
        self, call: Call, stream_class: Callable[[Subscription | Download], Any]
    ) -> Flow[Any]:
        transport, operation = self._transport, call.operation
        if self._form == "download":
            call.is_download, call.is_stream = True, False
            return stream_class(Download(transport, (yield from transport.send(call))))
        if operation.stream and call.is_stream:
            subscription = Subscription(transport, call, operation.stream)
            yield from subscription.open()
            data, response = stream_class(subscription), subscription.response
        else:
            response = yield from transport.send(call)
            if call.lines:
                data = stream_class(
                    LineDownload(transport, response, call, call.lines.type)
                )
            else:
                data = result_of(transport, call, response)
            if operation.paging:
                data = as_page(
                    data, Position(data, operation.paging, transport, call, response)
                )
        if self._form == "raw":
            return RawResponse(data, response.status_code, response.headers, response)
        return data


class Resource(_Resource):
    def _call(self, operation: Operation, arguments: Mapping[str, Any]) -> T:  # type: ignore[type-var]
        result: T = run(self._flow(Call(operation, arguments), Stream))
        return result


class AsyncResource(_Resource):
    async def _call(self, operation: Operation, arguments: Mapping[str, Any]) -> T:
        result: T = await run_async(self._flow(Call(operation, arguments), AsyncStream))
        return result


def _in_form(method: Any, form: _Form) -> Any:
    resource = method.__self__
    return getattr(type(resource)(resource._transport, form), method.__name__)
