"""Falcon's request, with what the runtime needs beyond it."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, MutableMapping
from functools import cached_property
from string import punctuation
from time import perf_counter
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import falcon.asgi

from apivow.common.settings import Settings
from apivow.runtime.context import Principal
from apivow.runtime.declarations import Major, Operation
from apivow.runtime.errors import ApiError, Invalid, InvalidRequest
from apivow.runtime.exception_map import ExceptionMap
from apivow.runtime.request_ids import request_id_of
from apivow.runtime.requests.budget import BodyBudget, too_large
from apivow.runtime.requests.escapes import percent_decoded
from apivow.runtime.requests.fields import MAX_FIELDS, Fields
from apivow.runtime.threads import Thread, ThreadPool
from apivow.runtime.values.spool import Spool

log = logging.getLogger("apivow")


def escaped(raw: bytes) -> str:
    """Bytes that should have been percent-encoded, as if they had been."""
    return raw.decode() if raw.isascii() else quote(raw, punctuation + " ")


class FieldUse(NamedTuple):
    """The names of deprecated fields, joined by commas. Of any other, nothing is known."""

    used: str = ""
    unused: str = ""


class ToolCall(NamedTuple):
    tool: str
    major: Major
    operation: Operation
    principals: Mapping[str, Principal]
    deprecated_fields: FieldUse


class RequestOptions(falcon.RequestOptions):
    """What the requests of one app share."""

    def __init__(self, settings: Settings, has_route: Callable[["Request"], bool]) -> None:
        super().__init__()
        self.budget = BodyBudget(settings.max_body_bytes_in_flight)
        self.disk_budget = BodyBudget(settings.max_spooled_bytes)
        self.has_route = has_route
        self.threads = ThreadPool(settings.max_threads)
        self.served: Mapping[str, Any] = {}
        self.hooks: list[Any] = []
        self.repeated_hooks: list[Any] = []
        """Those that also run before each handler that an adapter calls."""
        self.exceptions = ExceptionMap()


class Request(falcon.asgi.Request):
    operation: Operation | None = None
    """Set once the request is routed to an operation."""
    major: Major | None = None
    """Set once its path is known, even if no operation there has its method."""
    principals: Mapping[str, Principal] = MappingProxyType({})
    body_type = ""
    """The declared media type that its body was read as."""
    raw_body: bytes | None = None
    """What the body was parsed from, if it was read whole."""
    is_mcp = False
    """Whether it is for the MCP endpoint, which outlives any major whose prefix it is under."""
    offered_token: str | None = None
    """From a socket's opening message."""
    undo_response: Callable[[falcon.asgi.Response], None] | None = None
    """Set once its handler is called."""
    held_bytes = 0
    """Of the app's budget for bodies."""
    deprecated_fields = FieldUse()
    tool_calls: tuple[ToolCall, ...] = ()
    mapped_exception: tuple[Exception, ApiError] | None = None
    """What a handler raised, with its error in the names of the caller's major."""
    begin_hooks: Callable[[object, Operation], Awaitable[None]]
    """Set for each call of an app that has hooks."""
    hook_headers: MutableMapping[str, str]
    """What its hooks send with the response."""
    is_past_middleware = False
    """Whether all that is left is to send the response."""
    thread: Thread | None = None
    """Held while a `def` hook is open."""
    spool: Spool | None = None
    """Where a large body is. It must be closed once the response no longer needs it."""
    options: RequestOptions
    _root_path = ""
    _is_disconnected = False

    def __init__(
        self,
        scope: dict[str, Any],
        receive: Callable[[], Awaitable[Any]],
        first_event: Any = None,
        options: Any = None,
    ) -> None:
        self.started = perf_counter()
        if not scope["query_string"].isascii():
            scope["query_string"] = escaped(scope["query_string"]).encode()
        self.next_event = receive
        self._whole_body: bytes | None = None
        if first_event and not first_event.get("more_body"):
            self._whole_body = first_event.get("body", b"")
        else:
            receive = self._watched_event
        falcon.asgi.Request.__init__(self, scope, receive, first_event, options)
        if root_path := scope.get("root_path"):
            self._leave_out(root_path)

    def _leave_out(self, root_path: str) -> None:
        """Most servers and mounts leave the root at the start of the path, and some do not."""
        self._root_path = root = root_path.rstrip("/")
        if not f"{self.path}/".startswith(f"{root}/"):
            return
        is_doubled = self.path.startswith(f"{root_path}/")  # uvicorn joins `/shop/` to `/items`.
        whole = self.path
        is_routed_whole = self.options.has_route(self)
        self.path = whole.removeprefix(root_path if is_doubled else root) or "/"
        if is_routed_whole and not self.options.has_route(self):
            self.path, self._root_path = whole, ""  # The spec's own prefix includes the root.

    @property
    def root_path(self) -> str:
        """What precedes `path` in the URL that the client used."""
        return self._root_path

    def escaped_path(self) -> str:
        """`path` as it was sent, so that `%2F` is told from `/`."""
        if raw := self.scope.get("raw_path"):
            sent = raw.decode() if raw.isascii() else escaped(raw)
            if self.path == self.scope["path"]:
                return sent
            root = self.scope.get("root_path") or ""
            for depth in (root.count("/"), self._root_path.count("/"), 0):
                if unquote(rest := "/" + "/".join(sent.split("/")[depth + 1 :])) == self.path:
                    return rest
        # Middleware has rewritten the path, or the server keeps no raw one.
        return quote(self.path, punctuation.replace("%", ""))

    @property
    def has_faithful_params(self) -> bool:
        """Whether `params`, which Falcon has parsed already, may stand for `query_fields`."""
        return self.options.keep_blank_qs_values and len(self.query_string) < MAX_FIELDS

    @cached_property
    def query_fields(self) -> Fields:
        try:
            return Fields.of_query(self.query_string)
        except Invalid as error:
            raise error.bad_request("query") from None

    @cached_property
    def cookie_fields(self) -> Fields:
        return Fields(((unquote(name), text) for name, text in self.cookie_pairs), percent_decoded)

    @property
    def cookie_pairs(self) -> list[tuple[str, str]]:
        return [
            (name, text) for name in self.cookies for text in self.get_cookie_values(name) or ()
        ]

    async def read_body(self, limit: int) -> bytes:
        """The caller must `release_body` when the request has been handled."""
        data = self._whole_body
        if data is None and (self.content_length or 0) <= limit:
            data = await self.options.budget.read(self.stream, limit)
            self.held_bytes += len(data)
            if self._is_disconnected:
                raise InvalidRequest("The body was cut short.")
        if data is None or len(data) > limit:
            raise too_large(limit)
        return data

    async def body_chunks(self, limit: int) -> AsyncIterator[bytes]:
        if (self.content_length or 0) > limit:
            raise too_large(limit)
        async for chunk in self.stream:
            yield chunk
        if self._is_disconnected:
            raise InvalidRequest("The body was cut short.")

    def hold_body(self, size: int) -> None:
        """Counts a decompressed body in place of what arrived."""
        self.release_body()
        self.options.budget.hold(size)
        self.held_bytes = size

    def release_body(self) -> None:
        self.options.budget.release(self.held_bytes)
        self.held_bytes, self.raw_body = 0, None

    def mapped(self, raised: Exception) -> Exception:
        """The error that the service maps it to, or else the exception itself."""
        if self.mapped_exception and self.mapped_exception[0] is raised:
            self.mapped_exception[1].__cause__ = raised
            return self.mapped_exception[1]
        error = self.options.exceptions.mapped(raised)
        if error is not raised and isinstance(error, ApiError) and error.status >= 500:
            message = "Request %s: answered %s for: %s"
            log.error(message, request_id_of(self), error.status, raised, exc_info=raised)
        return error

    def in_thread(self, function: Callable[..., Any], *arguments: Any) -> Awaitable[Any]:
        return self.options.threads.run(self.thread, function, *arguments)

    @property
    def is_simulated(self) -> bool:
        """Falcon's test client says that it has left before it reads any of the response."""
        return getattr(self.next_event, "disconnected", False) is True

    async def disconnection(self) -> None:
        while not self._is_disconnected:
            await self._watched_event()

    async def _watched_event(self) -> Any:
        event = await self.next_event()
        self._is_disconnected = event["type"] == "http.disconnect"
        return event
