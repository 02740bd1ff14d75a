"""From anything raised while serving a request to the error that the caller is given."""

import logging
from http.client import responses as reason_phrases
from itertools import product
from typing import Any, NamedTuple

import falcon

from apivow.common.error_templates import filled
from apivow.common.error_watchers import ERROR_WATCHERS
from apivow.common.statuses import status_key
from apivow.runtime.declarations import ErrorBody, Operation
from apivow.runtime.errors import ApiError, Failure, InternalError, Retired, UnsupportedMediaType
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.request_ids import request_id_of
from apivow.runtime.requests.request import Request
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.jsonable import jsonable

log = logging.getLogger("apivow")

_FAILURES_BY_STATUS = {failure.status: failure for failure in Failure.__subclasses__()}
# With any other status, an error of Falcon's does not say which of our failures it is.
_FALCON_FAILURES = {status: _FAILURES_BY_STATUS[status] for status in (400, 404, 405, 413, 415)}


class ErrorResponse(NamedTuple):
    error: ApiError
    code: str | None
    media_type: str
    content: Any


def error_response(
    raised: Exception, req: Request, served: ServedMajor, operation: Operation | None
) -> ErrorResponse:
    request_id = request_id_of(req)
    subject = operation.id if operation else f"{req.method} {req.path!r}"
    raised = req.mapped(raised)
    error = as_api_error(raised, f"Request {request_id}: {subject}")
    if served.major.is_retired and not operation and error.status in (404, 405):
        error = Retired(served.major.name, served.major.notice)
    code = served.failure_codes.get(error.kind) if isinstance(error, Failure) else error.code
    # MCP clients start to sign in on a 401, and on nothing else.
    if isinstance(error, Failure) and operation and not req.is_mcp:
        error.status, code = operation.failures.get(error.kind, (error.status, code))
    for watch in ERROR_WATCHERS:
        watch(error, req, served.major, operation)
    declared = operation.error_bodies if operation else {}
    key = status_key(error.status, declared) if declared else None
    body = declared[key] if key else served.major.error_body
    content = error_content(error, code, body, served.responses, request_id)
    return ErrorResponse(error, code, *content)


def as_api_error(error: Exception, subject: str) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, falcon.HTTPError):
        failure = _FALCON_FAILURES.get(error.status_code, ApiError)
        headers = dict(error.headers or {})
        return failure(error.description or "", status=error.status_code, headers=headers)
    log.error("%s failed: %s", subject, error, exc_info=error)
    internal = InternalError()
    internal.__cause__ = error
    return internal


def error_content(
    error: ApiError,
    code: str | None,
    body: ErrorBody | None,
    registry: SchemaRegistry,
    request_id: str | None = None,
) -> tuple[str, Any]:
    """The media type and the JSON: the declared body, or else RFC 9457 problem details."""
    details = jsonable(error.details, serialize_unknown=True) if error.details else {}
    title = reason_phrases.get(error.status, "Error")
    known = {"title": title, "status": error.status, "code": code, "field": error.field}
    if isinstance(details.get("request_id"), str):
        request_id = details["request_id"]
    if body:
        roles = {
            **known,
            "message": error.message,
            "retry_after": error.retry_after,
            "status_text": str(error.status),
            "fields": [error.field] if error.field else None,
            "path": ["body"] if isinstance(error, UnsupportedMediaType) else None,
        }
        violations = _violation_roles(error)
        roles |= violations[0] if violations else {}
        detailed = roles | {f"details.{key}": value for key, value in details.items()}
        for attempt in (detailed, roles) if details else (roles,):
            # An id or a list that the schema refuses costs the body nothing else.
            for listed, shown_id in product((violations, violations[:1], []), (request_id, None)):
                content = filled(body.template, attempt | {"request_id": shown_id}, listed)
                if registry.test(body.schema)(content):
                    return body.media_type, content
            log.warning("A %s does not fit the error body %s.", code or error.status, body.schema)
    problem = {"type": "about:blank", **known, "detail": error.message, "request_id": request_id}
    if error.has_several_violations:
        problem["errors"] = [
            {"in": bad.location, "field": bad.field, "detail": bad.message, "keyword": bad.keyword}
            for bad in error.violations
        ]
    for key, value in details.items():
        problem.setdefault(key, value)
    return "application/problem+json", {k: v for k, v in problem.items() if v is not None}


def _violation_roles(error: ApiError) -> list[dict[str, Any]]:
    """The first is the one that the error's own message tells of."""
    return [
        {
            "message": bad.sentence if index else error.message,
            "field": bad.field or None,
            "fields": [bad.field] if bad.field else None,
            "path": [bad.location, *bad.path],
            "keyword": bad.keyword,
        }
        for index, bad in enumerate(error.violations)
    ]
