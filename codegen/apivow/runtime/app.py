"""A Falcon application that serves a generated service."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import falcon
import falcon.asgi

from apivow.runtime.declarations import Operation, Service, status_keys
from apivow.runtime.endpoint import Endpoint, Served
from apivow.runtime.error_bodies import error_content
from apivow.runtime.errors import (
    ApiError,
    Failure,
    InternalError,
    InvalidRequest,
    MethodNotAllowed,
    NotFound,
    PayloadTooLarge,
    UnsupportedMediaType,
)
from apivow.runtime.headers import VersionHeaders, cors_middleware
from apivow.runtime.jsontext import write_json
from apivow.runtime.request import Request
from apivow.runtime.router import Router
from apivow.runtime.settings import Settings

log = logging.getLogger("apivow")

_FAILURES_BY_STATUS = {
    failure.status: failure
    for failure in (
        InvalidRequest,
        NotFound,
        MethodNotAllowed,
        PayloadTooLarge,
        UnsupportedMediaType,
    )
}


class App(falcon.asgi.App[Request, falcon.asgi.Response]):
    """An ordinary Falcon app: add routes, sinks, middleware and error handlers as usual."""

    def __init__(
        self,
        service: Service,
        handlers: Mapping[str, object],
        authenticators: object,
        *,
        settings: Settings,
        middleware: Iterable[Any] = (),
        release: str | None = None,
    ) -> None:
        """`handlers` has a `Handlers` object for each major, by name."""
        self.service = service
        self.served = {
            major.name: Served(major, handlers.get(major.name), authenticators, settings)
            for major in service.majors
        }
        self.router = router = Router()
        for served in self.served.values():
            _mount(served, router)
        versions = VersionHeaders(service, release, self._served_for)
        middleware = [versions, *cors_middleware(service, settings), *middleware]
        super().__init__(request_type=Request, router=router, middleware=middleware)
        self.add_error_handler(Exception, self._answer_error)
        self.add_error_handler(falcon.HTTPError, self._answer_error)

    def _served_for(self, req: Request) -> Served:
        if req.endpoint:
            return req.endpoint.served
        if req.served:
            return req.served
        owners = {
            prefix: served
            for served in self.served.values()
            for prefix in served.major.prefixes
            if prefix and f"{req.path}/".startswith(f"{prefix}/")
        }
        return owners[max(owners, key=len)] if owners else self.served[self.service.implemented]

    async def _answer_error(
        self,
        req: Request,
        resp: falcon.asgi.Response | None,
        ex: Exception,
        params: dict[str, Any],
        *,
        ws: falcon.asgi.WebSocket | None = None,
    ) -> None:
        error = _as_api_error(ex, req)
        if ws:
            await ws.close(3000 + error.status)
        if not resp:
            return
        served, endpoint = self._served_for(req), req.endpoint
        declared = endpoint.operation.error_bodies if endpoint else {}
        bodies = (declared[key] for key in status_keys(error.status) if key in declared)
        body = next(bodies, served.major.error_body)
        codes = self.service.failure_codes
        code = codes.get(error.kind) if isinstance(error, Failure) else error.code
        req.scope["apivow.error"] = error, code
        resp.content_type, content = error_content(error, code, body, served.responses)
        resp.status, resp.data, resp.stream = error.status, write_json(content), None
        if endpoint and endpoint.guard and (challenge := endpoint.guard.challenge(error)):
            resp.set_header("WWW-Authenticate", challenge)
        if error.retry_after is not None:
            resp.set_header("Retry-After", str(error.retry_after))
        resp.set_headers(error.headers)


def _mount(served: Served, router: Router) -> None:
    documents = served.major.documents.items()
    operations = [
        *served.major.operations,
        *(Operation(file, "GET", path, serves=file) for path, file in documents),
    ]
    # A longer query is more exact; a fragment never reaches the server.
    operations.sort(key=lambda each: (-len(each.path.partition("?")[2]), "#" in each.path))
    for operation in operations:
        endpoint = Endpoint(operation, served)
        for prefix in served.major.prefixes:
            router.add_endpoint(prefix, endpoint)


def _as_api_error(error: Exception, req: Request) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, falcon.HTTPError):
        failure = _FAILURES_BY_STATUS.get(error.status_code, ApiError)
        headers = dict(error.headers or {})
        return failure(error.description or "", status=error.status_code, headers=headers)
    subject = req.endpoint.operation.id if req.endpoint else f"{req.method} {req.path!r}"
    log.error("%s failed: %s", subject, error, exc_info=error)
    return InternalError()
