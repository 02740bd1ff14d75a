"""A line for each request. It holds no path, query or credential, any of which may be secret."""

import json
import logging
import re

import falcon.asgi

from apivow.runtime.declarations import Major
from apivow.runtime.requests.request import Request

log = logging.getLogger("apivow.access")

_PLAIN = re.compile(r"[\w./:@-]+", re.ASCII)
_LONGEST_VALUE = 200


def log_access(req: Request, resp: falcon.asgi.Response, major: Major, deprecated: bool) -> None:
    """The record's `access` attribute has the same fields, for handlers that write JSON."""
    caller = next(iter(req.principals.values()), None)
    fields = {
        "method": req.method,
        "status": resp.status_code,
        "major": major.name,
        "alias": major.prefix_of(req.path) or "/",
        "operation": req.operation and req.operation.id,
        "client": caller and (caller.client or caller.subject),
        "address": next(iter(req.scope.get("client") or ()), None),
        "agent": req.user_agent,
        "deprecated": deprecated and "true",
    }
    known = {key: value for key, value in fields.items() if value}
    line = " ".join(f"{key}={_quoted(str(value))}" for key, value in known.items())
    # `log.info` would search the stack for a caller that is always the same.
    record = log.makeRecord(log.name, logging.INFO, __file__, 0, line, (), None)
    record.access = known
    log.handle(record)


def _quoted(text: str) -> str:
    text = text[:_LONGEST_VALUE]
    return text if _PLAIN.fullmatch(text) else json.dumps(text)
