"""One operation, from request to response."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import falcon.asgi

from apivow.runtime.bodies import BodyReader
from apivow.runtime.codecs import SchemaBook
from apivow.runtime.context import Context
from apivow.runtime.declarations import Major, Operation
from apivow.runtime.documents import Document
from apivow.runtime.errors import Unimplemented
from apivow.runtime.parameters import ParameterReader, parameter_readers
from apivow.runtime.request import Request
from apivow.runtime.responses import ResultWriter
from apivow.runtime.security import Guard
from apivow.runtime.settings import Settings


@dataclass(frozen=True)
class Served:
    """A major, with all that its operations share."""

    major: Major
    handlers: object
    authenticators: object
    settings: Settings

    @cached_property
    def requests(self) -> SchemaBook:
        return SchemaBook(self.major.folder, "request")

    @cached_property
    def responses(self) -> SchemaBook:
        return SchemaBook(self.major.folder, "response")

    def handler_at(self, path: str) -> Any:
        """None if its tag was left out."""
        tag, method = path.split(".")
        handlers = getattr(self.handlers, tag, None)
        return None if handlers is None else getattr(handlers, method)


class Endpoint:
    """Its parts are built by its first request, so that a large API starts quickly."""

    def __init__(self, operation: Operation, served: Served) -> None:
        self.operation = operation
        self.served = served
        self.guard = (
            Guard(operation.security, served.major.schemes, served.authenticators)
            if operation.security
            else None
        )
        self._document = operation.serves and Document(served.major.folder / operation.serves)

    async def respond(self, req: Request, resp: falcon.asgi.Response, /, **captures: str) -> None:
        operation = self.operation
        principals = await self.guard.admit(req) if self.guard else {}
        values: dict[str, Any] = {}
        for parameter in self._parameters:
            parameter.read_into(values, req, captures)
        if self._body:
            await self._body.read_into(values, req)
        if self._document:
            return await self._document.respond(req, resp)
        context = Context(operation.id, self.served.major.name, principals, req, resp)
        result = await self._handler(operation.request(**values), context)
        return self._results.write(result, req, resp)

    @cached_property
    def _handler(self) -> Any:
        if (handler := self.served.handler_at(self.operation.handler)) is None:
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
