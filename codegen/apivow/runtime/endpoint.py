"""One operation, from request to response."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import falcon.asgi

from apivow.runtime.context import Context, ToolContext
from apivow.runtime.declarations import Operation
from apivow.runtime.errors import Retired, Unimplemented
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.bodies import BodyReader
from apivow.runtime.requests.parameters import ParameterReader, parameter_readers
from apivow.runtime.requests.request import Request
from apivow.runtime.responses.documents import Document
from apivow.runtime.responses.results import ResultWriter
from apivow.runtime.security import Guard, Outcomes, Principal


class Endpoint:
    """Its parts are built by its first request, so that a large API starts quickly."""

    def __init__(self, operation: Operation, served: ServedMajor) -> None:
        self.operation = operation
        self.served = served
        self.guard = (
            Guard(operation.security, served.major.schemes, served.authenticators)
            if operation.security
            else None
        )
        self.notice = operation.notice or served.major.notice
        self._is_retired = operation.is_retired or served.major.is_retired
        self._document = operation.serves and Document(served.major.folder / operation.serves)

    async def respond(self, req: Request, resp: falcon.asgi.Response, /, **captures: str) -> None:
        principals = await self.admit(req, {}) if self.guard or self._is_retired else {}
        values: dict[str, Any] = {}
        for parameter in self._parameters:
            parameter.read_into(values, req, captures)
        if self._body:
            await self._body.read_into(values, req)
        if self._document:
            return await self._document.respond(req, resp)
        return await self._run(values, Context, principals, req, resp)

    async def admit(self, req: Request, outcomes: Outcomes) -> Mapping[str, Principal]:
        if self._is_retired:
            raise Retired("This operation", self.notice)
        req.principals = await self.guard.admit(req, outcomes) if self.guard else {}
        return req.principals

    async def call(
        self,
        principals: Mapping[str, Principal],
        parameters: Mapping[tuple[str, str], Any],
        body: tuple[str | None, Any],
        req: Request,
        resp: falcon.asgi.Response,
    ) -> None:
        """For values that came as JSON: parameters by location and name, and a body by type."""
        values: dict[str, Any] = {}
        for parameter in self._parameters:
            parameter.take_into(values, parameters)
        if self._body:
            self._body.take_into(values, *body)
            req.body_type = body[0] or ""
        await self._run(values, ToolContext, principals, req, resp)

    async def _run(
        self,
        values: dict[str, Any],
        kind: type[Context],
        principals: Mapping[str, Principal],
        req: Request,
        resp: falcon.asgi.Response,
    ) -> None:
        context = kind(self.operation.id, self.served.major.name, principals, req, resp)
        result = await self._handler(self.operation.request(**values), context)
        self._results.write(result, req, resp)

    @cached_property
    def _handler(self) -> Any:
        if (handler := self.served.handler_for(self.operation)) is None:
            raise Unimplemented
        return handler

    @cached_property
    def _parameters(self) -> list[ParameterReader]:
        served = self.served
        return parameter_readers(
            self.operation.parameters,
            served.major.schemes.values(),
            served.requests,
            served.settings.max_nesting,
        )

    @cached_property
    def _body(self) -> BodyReader | None:
        body = self.operation.body
        return BodyReader(body, self.served.requests, self.served.settings) if body else None

    @cached_property
    def _results(self) -> ResultWriter:
        return ResultWriter(self.operation.responses, self.served.responses, self.served.settings)
