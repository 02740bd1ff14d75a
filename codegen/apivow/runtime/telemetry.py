"""OpenTelemetry spans and metrics, by the semantic conventions for HTTP and MCP servers."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from time import perf_counter
from typing import Any, TypeAlias

import falcon.asgi

try:
    from opentelemetry import context, metrics, propagate, trace
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("Install apivow with its extra `otel`.", name=missing.name) from None

from apivow.runtime.app import unwrapped
from apivow.runtime.errors import ApiError
from apivow.runtime.mcp.server import ToolCaller
from apivow.runtime.mcp.tools import Tool
from apivow.runtime.request_ids import request_id_of
from apivow.runtime.requests.request import Request
from apivow.runtime.security import Outcomes

_Attributes: TypeAlias = dict[str, Any]
_METHODS = {"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"}
_HTTP_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)
_MCP_BUCKETS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300)
_REQUEST = "apivow.request"
_LONGEST_VALUE = 200


class Instrumented:
    """An ASGI app around yours. The providers default to the global ones.

    A path may hold a secret, so `url.path` has its variables redacted unless `record_paths`.
    """

    def __init__(
        self,
        app: Callable[[Any, Any, Any], Awaitable[None]],
        *,
        tracer_provider: trace.TracerProvider | None = None,
        meter_provider: metrics.MeterProvider | None = None,
        record_paths: bool = False,
    ) -> None:
        if not (own := unwrapped(app)):
            raise TypeError("Give the app from `create_app`, or a wrapper that keeps it as `.app`.")
        self.app = app
        self._record_paths = record_paths
        self._tracer_provider, self._meter_provider = tracer_provider, meter_provider
        self._tracer = trace.get_tracer("apivow", version("apivow"), tracer_provider)
        meter = metrics.get_meter("apivow", version("apivow"), meter_provider)
        self._active = meter.create_up_down_counter("http.server.active_requests", "{request}")
        self._duration = meter.create_histogram(
            "http.server.request.duration", "s", explicit_bucket_boundaries_advisory=_HTTP_BUCKETS
        )
        self._tool_duration = meter.create_histogram(
            "mcp.server.operation.duration", "s", explicit_bucket_boundaries_advisory=_MCP_BUCKETS
        )
        own.add_middleware(_RequestKeeper())
        if own.mcp:
            own.mcp.server.call_tool = partial(self._call_tool, own.mcp.server.call_tool)

    async def __call__(
        self,
        scope: dict[str, Any],
        receive: Callable[[], Awaitable[Any]],
        send: Callable[[Any], Awaitable[None]],
    ) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, partial(self._send_lifespan, send))
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        # ASGI allows iterators here, and the app has yet to read them.
        scope["headers"] = [*map(tuple, scope["headers"])]
        scope |= {key: tuple(scope[key]) for key in ("client", "server") if scope.get(key)}
        method = scope["method"] if scope["method"] in _METHODS else "_OTHER"
        basic = {"http.request.method": method, "url.scheme": scope.get("scheme", "http")}
        measured: _Attributes = {
            **basic,
            "network.protocol.version": scope.get("http_version", "1.1"),
        }

        async def watched_send(event: Any) -> None:
            if event["type"] == "http.response.start":
                measured["http.response.status_code"] = event["status"]
            await send(event)

        headers = _headers(scope)
        # Other instrumentation further out has already read the caller's context.
        is_nested = trace.get_current_span().is_recording()
        parent = context.get_current() if is_nested else propagate.extract(headers)
        name = "HTTP" if method == "_OTHER" else method
        known = measured | self._connection(scope, headers, method)
        self._active.add(1, basic)
        with self._measured(name, known, measured, self._duration, parent) as span:
            try:
                await self.app(scope, receive, watched_send)
            finally:
                self._active.add(-1, basic)
                if req := scope.pop(_REQUEST, None):
                    self._describe(span, name, req, measured)
        return None

    async def _send_lifespan(self, send: Callable[[Any], Awaitable[None]], event: Any) -> None:
        """The SDK exports what is left in `atexit`, which does not run after a SIGTERM."""
        if event["type"].startswith("lifespan.shutdown."):
            await asyncio.gather(
                _flush(self._tracer_provider or trace.get_tracer_provider()),
                _flush(self._meter_provider or metrics.get_meter_provider()),
            )
        await send(event)

    def _connection(self, scope: _Attributes, headers: dict[str, str], method: str) -> _Attributes:
        host, port = scope.get("server") or (None, None)
        attributes = {
            "url.path": scope["path"] if self._record_paths else "/REDACTED",
            "server.address": host,
            "server.port": port,
            "client.address": next(iter(scope.get("client") or ()), None),
            "user_agent.original": headers.get("user-agent", "")[:_LONGEST_VALUE],
            "http.request.method_original": method == "_OTHER" and scope["method"][:_LONGEST_VALUE],
        }
        return {key: value for key, value in attributes.items() if value}

    def _describe(self, span: trace.Span, name: str, req: Request, measured: _Attributes) -> None:
        """Adds what is known only once the request has been routed and answered."""
        span.set_attribute("apivow.request_id", request_id_of(req))
        if req.uri_template:
            measured["http.route"] = route = req.root_path + req.uri_template
            span.update_name(f"{name} {route}")
            if not self._record_paths:
                span.set_attribute("url.path", re.sub(r"\{.*?\}", "REDACTED", route))
        if req.major:
            measured["apivow.major"] = req.major.name
        if req.operation:
            measured["apivow.operation"] = req.operation.id
        error, code = req.scope.get("apivow.error", (None, None))
        if code:
            span.set_attribute("apivow.error.code", code)
        # A 4xx is the caller's failure, and not the server's.
        if (status := measured.get("http.response.status_code", 0)) >= 500:
            _fail(span, measured, error and error.__cause__, str(status))

    async def _call_tool(
        self, call: ToolCaller, tool: Tool, params: _Attributes, req: Request, outcomes: Outcomes
    ) -> dict[str, Any]:
        measured = {
            "mcp.method.name": "tools/call",
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool.name,
            "apivow.major": tool.endpoint.served.major.name,
            "apivow.operation": tool.endpoint.operation.id,
        }
        # A client's span for the call is a truer parent than the request that carried it.
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        carried = {key: value for key, value in meta.items() if isinstance(value, str)}
        parent = propagate.extract(carried, context.get_current())
        name = f"tools/call {tool.name}"
        with self._measured(name, measured, measured, self._tool_duration, parent) as span:
            try:
                result = await call(tool, params, req, outcomes)
            except (ApiError, falcon.HTTPError):
                _fail(span, measured, None, "tool_error")
                raise
            if result["isError"]:
                _fail(span, measured, None, "tool_error")
            return result

    @contextmanager
    def _measured(
        self,
        name: str,
        known: _Attributes,
        measured: _Attributes,
        duration: metrics.Histogram,
        parent: context.Context,
    ) -> Iterator[trace.Span]:
        """`measured` is filled in meanwhile. It labels the metric, so callers cannot choose it."""
        outer, own = (trace.get_current_span(c).get_span_context() for c in (None, parent))
        links = (
            [trace.Link(outer)] if outer.is_valid and not outer.is_remote and outer != own else []
        )
        span = self._tracer.start_span(name, parent, trace.SpanKind.SERVER, known, links)
        token = context.attach(trace.set_span_in_context(span, parent))
        started = perf_counter()
        try:
            yield span
        except Exception as error:
            if "error.type" not in measured:
                _fail(span, measured, error)
            raise
        finally:
            duration.record(perf_counter() - started, measured)
            context.detach(token)
            span.set_attributes(measured)
            span.end()


class _RequestKeeper:
    """Hands Falcon's request out to the ASGI layer, which alone sees a stream to its end."""

    async def process_response(self, req: Request, *_: Any) -> None:
        req.scope[_REQUEST] = req


async def _flush(provider: object) -> None:
    if force_flush := getattr(provider, "force_flush", None):  # Only the SDK's providers have it.
        try:
            await asyncio.to_thread(force_flush)
        except Exception:
            logging.getLogger("apivow").exception("The last telemetry could not be exported.")


def _headers(scope: dict[str, Any]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


def _fail(
    span: trace.Span, measured: _Attributes, cause: BaseException | None, otherwise: str = ""
) -> None:
    span.set_status(trace.StatusCode.ERROR)
    measured["error.type"] = otherwise
    if cause:
        span.record_exception(cause)
        kind = type(cause)
        measured["error.type"] = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
