"""A Falcon router for the spec's operations. Routes that users add go to Falcon's own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

import falcon.asgi
from falcon.routing import CompiledRouter

from apivow.common.path_tree import PathTree, with_plain_delimiters
from apivow.common.paths import VARIABLE, query_of, template_of
from apivow.runtime.endpoint import Endpoint
from apivow.runtime.errors import MethodNotAllowed, NotFound
from apivow.runtime.requests.request import Request
from apivow.runtime.sockets.endpoint import SocketEndpoint


@dataclass
class _Route:
    method: str
    template: str
    variables: list[tuple[int, str]]
    selector: list[tuple[str, str]]
    """What the query must hold, for a path key such as `/files?uploads=resumable`."""
    endpoint: Endpoint

    def is_selected_by(self, req: Request) -> bool:
        return all(
            key in req.params and ("{" in value or value in (req.get_param_as_list(key) or ()))
            for key, value in self.selector
        )


class Router(CompiledRouter):
    def __init__(self) -> None:
        super().__init__()
        self._tree = PathTree[_Route]()
        self._routes: list[_Route] = []
        self._has_own_routes = False
        self._sockets: dict[str, SocketEndpoint] = {}

    def add_endpoint(self, prefix: str, endpoint: Endpoint) -> None:
        """Of two endpoints that a request could mean, the first added is served."""
        path = template_of(endpoint.operation.path)
        selector = parse_qsl(query_of(endpoint.operation.path), keep_blank_values=True)
        method = endpoint.operation.method
        variables = list(enumerate(VARIABLE.findall(path)))
        route = _Route(method, prefix + path, variables, selector, endpoint)
        self._routes.append(route)
        self._tree.add(prefix + path, route, endpoint.operation.multi_segment)
        if prefix and path == "/":
            self._tree.add(prefix, route)

    def replace_endpoints(self, replacement: Callable[[Endpoint], Endpoint]) -> None:
        for route in self._routes:
            route.endpoint = replacement(route.endpoint)

    def add_socket(self, path: str, endpoint: SocketEndpoint) -> None:
        self._sockets[path] = endpoint

    def add_route(self, uri_template: str, resource: object, **options: Any) -> None:
        super().add_route(uri_template, resource, **options)
        self._has_own_routes = True

    def has_route(self, req: Request) -> bool:
        is_own = self._has_own_routes and super().find(req.path)
        return bool(is_own or req.path in self._sockets or self._routes_at(req.escaped_path()))

    def _routes_at(self, path: str) -> tuple[list[_Route], list[str]] | None:
        tree = self._tree
        found = tree.find_plain(path) or tree.find_plain(path := with_plain_delimiters(path))
        return found or tree.find_spanning(path)

    def find(self, uri: str, req: Any = None) -> Any:
        if req and req.is_websocket and (socket := self._sockets.get(uri)):
            return socket, {"WEBSOCKET": socket.on_websocket}, {}, uri
        found = self._routes_at(req.escaped_path() if req else uri)
        if self._has_own_routes and (own := super().find(uri)):
            is_more_exact = found and found[1] and (not own[2] or "/" in "".join(found[1]))
            if not found or is_more_exact:
                return own
        if not found or not req:
            return None
        (routes, captures), method = found, req.method
        route = _route_for(method, routes, req)
        if not route and method == "HEAD":
            route = _route_for("GET", routes, req)
        if route and not (method == "OPTIONS" and is_preflight(req)):
            endpoint = route.endpoint
            req.major, req.operation = endpoint.served.major, endpoint.operation
            params = {}
            for index, name in route.variables:  # A third of the cost of `dict(zip(...))`.
                params[name] = captures[index]
            return endpoint, {method: endpoint.respond}, params, route.template
        req.major = routes[0].endpoint.served.major
        methods = {route.method for route in routes}
        others = OtherMethods(methods | {"HEAD"} if "GET" in methods else methods)
        return others, {req.method: others.respond}, {}, routes[0].template


def _route_for(method: str, routes: list[_Route], req: Request) -> _Route | None:
    for route in routes:
        if route.method == method and (not route.selector or route.is_selected_by(req)):
            return route
    return None


@dataclass(frozen=True)
class OtherMethods:
    declared: set[str]

    async def respond(self, req: Request, resp: falcon.asgi.Response) -> None:
        allow = {"Allow": ", ".join(sorted(self.declared))}
        if is_preflight(req):
            resp.status = 204
            resp.set_headers(allow)
        elif req.method in self.declared:
            raise NotFound("No operation has this path and query.")
        else:
            raise MethodNotAllowed(headers=allow)


def is_preflight(req: Request) -> bool:
    return req.method == "OPTIONS" and bool(req.get_header("Access-Control-Request-Method"))
