"""One operation, from request to response."""

import asyncio
from collections.abc import Awaitable, Mapping
from functools import cached_property, partial
from typing import Any, cast

from falcon.asgi import Response

from apivow.runtime.cancellation import refuse_stray
from apivow.runtime.context import Context, Principal, ToolContext
from apivow.runtime.declarations import Operation
from apivow.runtime.errors import ApiError, BrokenContract, Retired, Unimplemented
from apivow.runtime.hooks.running import after_hooks, run_hooks
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.deprecations import FieldWatcher, watcher_for
from apivow.runtime.requests.reader import RequestReader
from apivow.runtime.requests.request import Request
from apivow.runtime.responses.checkpoint import checkpoint
from apivow.runtime.responses.documents import Document
from apivow.runtime.responses.results import ResultWriter
from apivow.runtime.responses.streams import Stream
from apivow.runtime.security import Outcomes

_NO_BODY = (None,) * 5
_CLIENT_CLOSED_REQUEST = 499
"""As nginx logs it."""


class Endpoint:
    """Its parts are built by its first request, so that a large API starts quickly."""

    def __init__(self, operation: Operation, served: ServedMajor) -> None:
        self.operation = operation
        self.served = served
        self._guard = served.guards.get(operation)
        self._is_retired = operation.is_retired or served.major.is_retired
        self._document = operation.serves and Document(served.major.folder / operation.serves)

    async def respond(self, req: Request, resp: Response, /, **captures: str) -> None:
        if self.watcher:
            req.deprecated_fields = self.watcher.none_used
        if admission := self._admission(req, {}):
            req.principals = await admission
        try:
            values = await self._reader.read(req, captures)
            if self._document:
                return await self._document.respond(req, resp)
            req.undo_response = checkpoint(resp)
            await self._run(values, Context, req, resp)
        finally:
            # A relay may need the request's body until its stream is closed.
            if req.held_bytes and not (
                self.operation.is_pass_through and isinstance(resp.stream, Stream)
            ):
                req.release_body()
            if req.spool and not isinstance(resp.stream, Stream):
                await req.spool.close()
        if isinstance(resp.stream, Stream) and (req.method == "HEAD" or resp.status in (204, 304)):
            await resp.stream.close()
        return None

    def lacks_handler(self) -> bool:
        """Whether every valid call would get a 501."""
        if self._is_retired or self._document:
            return False
        return self.served.lacks_handler(self.operation)

    async def admit(self, req: Request, outcomes: Outcomes) -> None:
        admission = self._admission(req, outcomes)
        req.principals = await admission if admission else {}

    def _admission(
        self, req: Request, outcomes: Outcomes
    ) -> Awaitable[dict[str, Principal]] | None:
        if self._is_retired:
            raise Retired("This operation", self.operation.notice or self.served.major.notice)
        if not (guard := self._guard):
            return None
        if guard.may_be_ambient:
            guard.refuse_forgery(req, self.served.settings)
        return guard.admit(req, outcomes)

    async def call(
        self,
        parameters: Mapping[tuple[str, str], Any],
        body: tuple[str | None, Any],
        req: Request,
        resp: Response,
    ) -> None:
        """For an MCP tool, whose values came as JSON."""
        await self._run(self._reader.take(parameters, body, req), ToolContext, req, resp)

    def _run(
        self, values: Any, kind: type[Context], req: Request, resp: Response
    ) -> Awaitable[None]:
        context = kind(self.operation.id, self.served.major.name, req.principals, req, resp)
        request = self.operation.request(**values)
        if hooks := req.options.hooks:
            answer = partial(self._answer, self._hooked_handler, request, context, req, resp)
            return run_hooks(hooks, answer, request, context, req)
        return self._answer(self._handler, request, context, req, resp)

    async def _answer(
        self, handler: Any, request: Any, context: Context, req: Request, resp: Response
    ) -> None:
        if handler is None:
            raise Unimplemented
        usual_status = resp.status
        try:
            result = await handler(request, context)
        except asyncio.CancelledError as error:
            refuse_stray(error)
            raise
        # A body or a status that is set there would pass by the spec's checks.
        if (resp.text, resp._data, resp._media, resp.stream, resp._sse) != _NO_BODY:
            raise BrokenContract("A handler must return its body, not set it on `http_response`.")
        status = None if resp.status is usual_status else resp.status_code
        self._results.write(result, req, resp)
        if status and status != resp.status_code:
            raise BrokenContract("A handler must return its status, not set it on `http_response`.")

    @cached_property
    def watcher(self) -> FieldWatcher | None:
        """None unless the operation has deprecated parameters or request fields."""
        return watcher_for(self.operation, self.served.major)

    @cached_property
    def _handler(self) -> Any:
        return self._watched(self.served.handler_for(self.operation))

    @cached_property
    def _hooked_handler(self) -> Any:
        return self._watched(self.served.handler_for(self.operation, after_hooks))

    def _watched(self, handler: Any) -> Any:
        is_watched = handler and self.operation.is_pass_through
        return partial(_until_client_leaves, handler) if is_watched else handler

    @cached_property
    def _reader(self) -> RequestReader:
        major, registry, settings = self.served.major, self.served.requests, self.served.settings
        return RequestReader(self.operation, major, registry, settings, self.watcher)

    @cached_property
    def _results(self) -> ResultWriter:
        return ResultWriter(self.operation, self.served)


async def _until_client_leaves(handler: Any, request: Any, context: Context) -> Any:
    """Cancels the handler, so that another server does not go on working for nobody."""
    req, interruption = cast(Request, context.http_request), asyncio.timeout(None)

    async def watch() -> None:
        if not req.is_simulated:
            await req.disconnection()
            interruption.reschedule(0)

    watcher = asyncio.create_task(watch())
    try:
        async with interruption:
            return await handler(request, context)
    except TimeoutError:
        if interruption.expired():
            raise ApiError("The client left.", status=_CLIENT_CLOSED_REQUEST) from None
        raise
    finally:
        watcher.cancel()
