"""A Falcon application that serves a generated service."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeVar

import falcon
import falcon.asgi

from apivow.common.paths import precedence
from apivow.common.settings import Settings
from apivow.runtime.declarations import Major, Operation, Service
from apivow.runtime.endpoint import Endpoint
from apivow.runtime.error_mapping import error_response
from apivow.runtime.errors import ApiError, InvalidRequest
from apivow.runtime.hooks.adapters import refuse_adapters, repeatable
from apivow.runtime.hooks.hook import Hook
from apivow.runtime.majors.served import ServedMajor, served_majors
from apivow.runtime.mcp.transport import McpEndpoint
from apivow.runtime.middleware import Cors, VersionHeaders
from apivow.runtime.requests.request import Request, RequestOptions
from apivow.runtime.responses.streams import SEND, Stream
from apivow.runtime.router import Router
from apivow.runtime.sockets.endpoint import SocketEndpoint
from apivow.runtime.values.json_text import write_json

E = TypeVar("E", bound=Exception)


class App(falcon.asgi.App[Request, falcon.asgi.Response]):
    """An ordinary Falcon app: add routes, sinks, middleware and error handlers as usual."""

    req_options: RequestOptions

    def __init__(
        self,
        service: Service,
        handlers: Mapping[str, object],
        authenticators: object,
        *,
        settings: Settings,
        middleware: Iterable[Any] = (),
        release: str | None = None,
        sockets: Mapping[str, Callable[[Any], Any] | None] | None = None,
    ) -> None:
        """`handlers` has each major's `Handlers` or `Adapted` by name, if it needs any."""
        self.service = service
        self.settings = settings
        self.served = served_majors(service, handlers, authenticators, settings, sockets or {})
        self.router = router = Router()
        for served in self.served.values():
            _mount(served, router)
        versions = VersionHeaders(service, release, self._major_of)
        for served in self.served.values():
            if route := served.major.socket:
                headers = versions.for_handshake(served.major)
                socket = SocketEndpoint(route, served, served.socket_handlers, headers)
                for prefix in served.major.prefixes:
                    router.add_socket(prefix + route.path, socket)
        cors = [Cors(service, settings, self._major_of)] if settings.cors_origins else []
        middleware = [versions, *cors, *middleware]
        super().__init__(request_type=Request, router=router, middleware=middleware)
        self.req_options = RequestOptions(settings, router.has_route)
        self.req_options.served = self.served
        if any(major.socket for major in service.majors):
            self.ws_options.max_receive_queue = 0  # A socket reads its own frames.
        self.mcp = mcp = McpEndpoint(service.mcp, self.served) if service.mcp else None
        if mcp:
            for path in mcp.paths:
                self.add_route(path, mcp)
        self.add_error_handler(Exception, self._answer_error)
        self.add_error_handler(falcon.HTTPError, self._answer_error)

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:  # type: ignore[override]
        scope[SEND] = send
        try:
            await falcon.asgi.App.__call__(self, scope, receive, send)
        finally:
            scope.pop(SEND, None)  # The server's `send` refers to the scope.

    def add_hook(
        self,
        *hooks: Hook[object],
        skip_sockets: bool = False,
        adapters: Literal["once", "each_handler"] | None = None,
    ) -> None:
        """They run around every handler, after authentication and validation, first outermost.

        They cannot run on a socket, so an app that serves one must accept that by `skip_sockets`.
        Around an adapter they see its major's request, so an app that has one must say whether they
        run only `once`, or again before `each_handler` that it calls.
        """
        has_socket = any(served.socket_handlers for served in self.served.values())
        if hooks and has_socket and not skip_sockets:
            raise ValueError(
                "Hooks do not run for this app's socket. Put any check that must hold there in "
                "the authenticator or the socket's handlers, and then pass `skip_sockets=True`."
            )
        if hooks and adapters not in ("once", "each_handler"):
            refuse_adapters(self.served)
        for hook in hooks:
            if not isinstance(hook, Hook):
                raise TypeError(f"{hook!r} is not a hook. Put `@hook` on it.")
            if hook in self.req_options.hooks:
                raise ValueError(f"The hook {hook.name} is added twice.")
            if adapters == "each_handler":
                self.req_options.repeated_hooks.append(repeatable(hook))
            self.req_options.hooks.append(hook)

    def map_exception(
        self, exception: type[E], error: type[ApiError] | Callable[[E], ApiError]
    ) -> None:
        """Answers an exception of your own, and its subclasses, with an error of the API."""
        self.req_options.exceptions.add(exception, error)

    def _major_of(self, req: Request) -> Major:
        if req.major:
            return req.major
        majors = [served.major for served in self.served.values()]  # The implemented one is first.
        owners = {prefix: major for major in majors if (prefix := major.prefix_of(req.path))}
        return owners[max(owners, key=len)] if owners else majors[0]

    async def _handle_exception(  # type: ignore[override]
        self,
        req: Request,
        resp: falcon.asgi.Response | None,
        ex: Exception,
        params: dict[str, Any],
        ws: falcon.asgi.WebSocket | None = None,
    ) -> bool:
        """Falcon calls this around every error handler, ours and the user's."""
        is_failure = not isinstance(ex, falcon.HTTPStatus) or ex.status_code >= 400
        if resp and isinstance(resp.stream, Stream):
            await resp.stream.close()
        if resp and is_failure:
            _undo_handler(req, resp)
        try:
            return await super()._handle_exception(req, resp, ex, params, ws)
        except Exception as raised:  # noqa: BLE001
            await self._http_error_handler(req, resp, raised, params, ws)
            return True

    async def _http_error_handler(  # type: ignore[override]
        self,
        req: Request,
        resp: falcon.asgi.Response | None,
        error: Exception,
        params: dict[str, Any],
        ws: falcon.asgi.WebSocket | None = None,
    ) -> None:
        """For what an error handler raises."""
        if resp:
            _undo_handler(req, resp)
        await self._answer_error(req, resp, error, params, ws=ws)

    async def _answer_error(
        self,
        req: Request,
        resp: falcon.asgi.Response | None,
        ex: Exception,
        params: dict[str, Any],
        *,
        ws: falcon.asgi.WebSocket | None = None,
    ) -> None:
        if ws and isinstance(ex, OSError):  # The client left before it could be closed.
            return
        served = self.served[self._major_of(req).name]
        error, code, media_type, content = error_response(ex, req, served, req.operation)
        if ws:
            await ws.close(3000 + error.status)
        if not resp:
            return
        if isinstance(error, InvalidRequest):
            # Its frames hold the request, which would then keep its body until a collection.
            error.__traceback__ = None
        req.scope["apivow.error"] = error, code
        resp.status, resp.content_type = error.status, media_type
        resp.data, resp.text = write_json(content), None
        guard = req.operation and served.guards.get(req.operation)
        resp.set_headers(error.headers_with(guard.challenge(error) if guard else ""))


def unwrapped(app: object) -> App | None:
    """ASGI middleware keeps the app that it wraps as `app`, by custom."""
    while app is not None and not isinstance(app, App):
        app = getattr(app, "__dict__", {}).get("app")
    return app


def _undo_handler(req: Request, resp: falcon.asgi.Response) -> None:
    resp.stream = resp.sse = None
    if req.undo_response:
        req.undo_response(resp)


def _mount(served: ServedMajor, router: Router) -> None:
    documents = served.major.documents.items()
    operations = [
        *served.major.operations,
        *(Operation(file, "GET", path, serves=file) for path, file in documents),
    ]
    for operation in sorted(operations, key=lambda operation: precedence(operation.path)):
        endpoint = Endpoint(operation, served)
        for prefix in served.major.prefixes:
            router.add_endpoint(prefix, endpoint)
