"""A line for each request. It holds no path, query or credential, any of which may be secret."""

import json
import logging
import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias

from apivow.runtime.declarations import Major
from apivow.runtime.log_output import (
    BatchingHandler,
    JsonFormatter,
    Lines,
    PlainFormatter,
    timestamp,
)
from apivow.runtime.request_ids import request_id_of
from apivow.runtime.requests.request import Request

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
_Recurring: TypeAlias = tuple[Any, ...]


def log_request(req: Request, status: int, major: Major, deprecated: bool) -> None:
    answer = req, status, major, deprecated, time.time(), time.perf_counter()
    # A record and its trip through `logging` cost several times what the line does.
    if console := _sole_handler():
        console.write_soon(_LAYOUTS[type(console.formatter)], answer)
        return
    for entry in _entries(*answer):
        recurring, now, duration, request_id = entry
        # `log.info` would search the stack for a caller that is always the same.
        record = log.makeRecord(log.name, logging.INFO, __file__, 0, _text(*entry), (), None)
        own = {"time": now, "duration_ms": float(duration), "request_id": request_id}
        record.access = _fields(recurring) | own
        log.handle(record)


def log_socket(req: Request, major: Major) -> None:
    if log.isEnabledFor(logging.INFO):
        log_request(req, 101, major, bool(major.notice))


def _entries(
    req: Request, status: int, major: Major, deprecated: bool, now: float, ended: float
) -> Iterator[tuple[_Recurring, str, str, str]]:
    """An MCP request that calls tools has one for each call."""
    method, operation = req.method, req.operation.id if req.operation else ""
    if req.is_websocket:
        method, operation = "WEBSOCKET", "socket"
    calls = [
        (tool, own, called.id, bool(called.notice or own.notice), principals, fields)
        for tool, own, called, principals, fields in req.tool_calls
    ] or [("", major, operation, deprecated, req.principals, req.deprecated_fields)]
    alias = None if (prefix := major.prefix_of(req.path)) is None else prefix or "/"
    address = next(iter(req.scope.get("client") or ()), "")[:_LONGEST_VALUE]
    agent = (req.user_agent or "")[:_LONGEST_VALUE]
    duration = f"{(ended - req.started) * 1000:.2f}"
    for tool, own, operation, is_deprecated, principals, (used, unused) in calls:
        caller = next(iter(principals.values()), None)
        client = caller and str(caller.client or caller.subject)[:_LONGEST_VALUE]
        route = method, status, own.name, alias, operation
        recurring = *route, client, address, agent, is_deprecated and "true", tool, used, unused
        yield recurring, timestamp(now), duration, request_id_of(req)


def _text(recurring: _Recurring, now: str, duration: str, request_id: str) -> str:
    shown_id = f'"{request_id}"' if "=" in request_id else request_id
    return f"{_text_start(recurring)} time={now} duration_ms={duration} request_id={shown_id}"


def _plain_lines(*answer: Any) -> Iterator[str]:
    for entry in _entries(*answer):
        yield f"INFO:     {_text(*entry)}\n"


def _json_lines(*answer: Any) -> Iterator[str]:
    for recurring, now, duration, request_id in _entries(*answer):
        rest = f'"time": "{now}", "duration_ms": {duration}, "request_id": "{request_id}"'
        yield f"{_json_start(recurring)}, {rest}}}\n"


_LAYOUTS: dict[type, Lines] = {PlainFormatter: _plain_lines, JsonFormatter: _json_lines}


def _sole_handler() -> BatchingHandler | None:
    """That of `apivow serve`, unless any other handler or a filter would see a record."""
    handlers = logging.root.handlers
    if len(handlers) != 1 or not isinstance(handler := handlers[0], BatchingHandler):
        return None
    is_shared = log.handlers or _parent.handlers or log.filters or handler.filters
    is_reached = log.propagate and _parent.propagate and handler.level <= logging.INFO
    is_ours = type(handler.formatter) in _LAYOUTS
    return handler if is_reached and is_ours and not is_shared else None


@lru_cache(1024)
def _fields(recurring: tuple[Any, ...]) -> dict[str, Any]:
    return {key: value for key, value in zip(_RECURRING_KEYS, recurring, strict=True) if value}


@lru_cache(1024)
def _text_start(recurring: tuple[Any, ...]) -> str:
    return " ".join(f"{key}={_quoted(str(value))}" for key, value in _fields(recurring).items())


@lru_cache(1024)
def _json_start(recurring: tuple[Any, ...]) -> str:
    return json.dumps({"level": "INFO", "logger": log.name, **_fields(recurring)})[:-1]


def _quoted(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text)
