"""A line for each request. It holds no path, query or credential, any of which may be secret."""

import json
import logging
import re
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from apivow.runtime.context import Principal
from apivow.runtime.declarations import Major
from apivow.runtime.log_output import BatchingHandler, JsonFormatter, PlainFormatter, timestamp
from apivow.runtime.request_ids import request_id_of
from apivow.runtime.requests.request import FieldUse, Request

log = logging.getLogger("apivow.access")
_parent = logging.getLogger("apivow")

_PLAIN = re.compile(r"[\w./:@,-]+", re.ASCII)
_LONGEST_VALUE = 200
# `apivow usage` knows a line by its first three keys, and that it is whole by `request_id`, the
# last. The keys that follow these differ for every request.
_RECURRING_KEYS = (
    *("method", "status", "major", "alias", "operation", "client", "address", "agent"),
    *("deprecated", "tool", "deprecated_used", "deprecated_unused"),
)
_Route: TypeAlias = tuple[str, int, str, str, str | None]
_Use: TypeAlias = tuple[bool, str | None, FieldUse]
"""Whether the operation is deprecated, the MCP tool that called it, and its deprecated fields."""


def log_request(req: Request, status: int, major: Major, deprecated: bool) -> None:
    """An MCP request that calls tools has a line for each call."""
    alias = major.prefix_of(req.path) or "/"
    if not req.tool_calls:
        route = (req.method, status, major.name, alias, req.operation and req.operation.id)
        _log(req, route, req.principals, (deprecated, None, req.deprecated_fields))
    for call in req.tool_calls:
        route = (req.method, status, call.major.name, alias, call.operation.id)
        notice = call.operation.notice or call.major.notice
        _log(req, route, call.principals, (bool(notice), call.tool, call.deprecated_fields))


def log_socket(req: Request, major: Major) -> None:
    if log.isEnabledFor(logging.INFO):
        route = ("WEBSOCKET", 101, major.name, major.prefix_of(req.path) or "/", "socket")
        _log(req, route, req.principals, (bool(major.notice), None, FieldUse()))


def _log(req: Request, route: _Route, principals: Mapping[str, Principal], use: _Use) -> None:
    client = ""
    for caller in principals.values():
        client = str(caller.client or caller.subject)[:_LONGEST_VALUE]
        break
    address = next(iter(req.scope.get("client") or ()), "")
    agent = req._asgi_headers.get(b"user-agent", b"")
    recurring = route, client, address[:_LONGEST_VALUE], agent[:_LONGEST_VALUE], use
    now, request_id = timestamp(time.time()), request_id_of(req)
    duration = f"{(time.perf_counter() - req.started) * 1000:.2f}"
    # A record and its trip through `logging` cost several times what the line does.
    console = _sole_handler()
    if console and type(console.formatter) is JsonFormatter:
        rest = f'"time": "{now}", "duration_ms": {duration}, "request_id": "{request_id}"'
        console.write_soon(f"{_json_start(recurring)}, {rest}}}\n")
        return
    shown_id = f'"{request_id}"' if "=" in request_id else request_id
    line = f"{_text_start(recurring)} time={now} duration_ms={duration} request_id={shown_id}"
    if console and type(console.formatter) is PlainFormatter:
        console.write_soon(f"INFO:     {line}\n")
        return
    # `log.info` would search the stack for a caller that is always the same.
    record = log.makeRecord(log.name, logging.INFO, __file__, 0, line, (), None)
    own = {"time": now, "duration_ms": float(duration), "request_id": request_id}
    record.access = _fields(recurring) | own
    log.handle(record)


def _sole_handler() -> BatchingHandler | None:
    """That of `apivow serve`, unless any other handler or a filter would see a record."""
    handlers = logging.root.handlers
    if len(handlers) != 1 or not isinstance(handler := handlers[0], BatchingHandler):
        return None
    is_shared = log.handlers or _parent.handlers or log.filters or handler.filters
    is_reached = log.propagate and _parent.propagate and handler.level <= logging.INFO
    return handler if is_reached and not is_shared else None


@lru_cache(1024)
def _fields(recurring: tuple[Any, ...]) -> dict[str, Any]:
    route, client, address, agent, (is_deprecated, tool, fields) = recurring
    caller = client, address, agent.decode("latin-1")
    values = (*route, *caller, is_deprecated and "true", tool, *fields)
    return {key: value for key, value in zip(_RECURRING_KEYS, values, strict=True) if value}


@lru_cache(1024)
def _text_start(recurring: tuple[Any, ...]) -> str:
    return " ".join(f"{key}={_quoted(str(value))}" for key, value in _fields(recurring).items())


@lru_cache(1024)
def _json_start(recurring: tuple[Any, ...]) -> str:
    return json.dumps({"level": "INFO", "logger": log.name, **_fields(recurring)})[:-1]


def _quoted(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text)
