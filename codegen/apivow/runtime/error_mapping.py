"""From anything raised while serving a request to the error that the caller is given."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import falcon

from apivow.runtime.declarations import status_keys
from apivow.runtime.endpoint import Endpoint
from apivow.runtime.error_bodies import error_content
from apivow.runtime.errors import (
    ApiError,
    Failure,
    InternalError,
    InvalidRequest,
    MethodNotAllowed,
    NotFound,
    PayloadTooLarge,
    Retired,
    UnsupportedMediaType,
)
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.request import Request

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


class ErrorResponse(NamedTuple):
    error: ApiError
    code: str | None
    media_type: str
    content: Any


def error_response(
    raised: Exception,
    req: Request,
    served: ServedMajor,
    endpoint: Endpoint | None,
    failure_codes: Mapping[str, str],
) -> ErrorResponse:
    subject = endpoint.operation.id if endpoint else f"{req.method} {req.path!r}"
    error = as_api_error(raised, subject)
    if served.major.is_retired and not endpoint and error.status in (404, 405):
        error = Retired(served.major.name, served.major.notice)
    declared = endpoint.operation.error_bodies if endpoint else {}
    bodies = (declared[key] for key in status_keys(error.status) if key in declared)
    body = next(bodies, served.major.error_body)
    code = failure_codes.get(error.kind) if isinstance(error, Failure) else error.code
    return ErrorResponse(error, code, *error_content(error, code, body, served.responses))


def as_api_error(error: Exception, subject: str) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, falcon.HTTPError):
        failure = _FAILURES_BY_STATUS.get(error.status_code, ApiError)
        headers = dict(error.headers or {})
        return failure(error.description or "", status=error.status_code, headers=headers)
    log.error("%s failed: %s", subject, error, exc_info=error)
    return InternalError()
