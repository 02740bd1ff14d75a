"""The one error type, and how a response becomes one."""

import json
import math
import time
from collections.abc import Mapping, Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx2

from .declarations import Api


class ApiError(Exception):
    """A call that failed, at the server or on the way."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        code: str | None = None,
        retry_after: float | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        """None if there was no response."""
        self.code = code
        """It may be newer than the SDK. Where there is none, go by the status."""
        self.retry_after = retry_after
        """The seconds that the server asked you to wait."""
        self.body = body
        """The response's JSON, or else its text."""
        self.headers = headers or {}

    def __str__(self) -> str:
        label = " ".join(str(part) for part in (self.status, self.code) if part)
        return f"{label}: {self.message}" if label else self.message


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def status_error(api: Api, response: httpx2.Response) -> ApiError:
    body = json_or_text(response.text)
    forms = [
        {role: _at(body, way) for role, way in form.items()}
        for form in api.error_fields
    ]
    found = max(
        forms, key=lambda form: sum(isinstance(part, str) for part in form.values())
    )
    message, code = found.get("message"), found.get("code")
    delays = (
        _seconds(response.headers.get("retry-after")),
        _seconds(found.get("retry_after")),
    )
    return ApiError(
        message
        if isinstance(message, str)
        else response.reason_phrase or "The request failed.",
        status=response.status_code,
        code=code if isinstance(code, str) and code else None,
        retry_after=next((delay for delay in delays if delay is not None), None),
        body=body,
        headers=response.headers,
    )


def invalid_response(
    api: Api, response: httpx2.Response, reason: object, text: str
) -> ApiError:
    return ApiError(
        f"The response does not fit the contract: {reason}",
        status=response.status_code,
        code=api.own_codes["invalid_response"],
        body=json_or_text(text),
        headers=response.headers,
    )


def lost_connection(api: Api, cause: httpx2.RequestError) -> ApiError:
    if isinstance(cause, httpx2.TimeoutException):
        error = ApiError(
            "The server took too long.", code=api.own_codes["request_timeout"]
        )
    else:
        error = ApiError(
            f"The connection failed: {cause}", code=api.own_codes["connection_failed"]
        )
    error.__cause__ = cause
    return error


def _at(value: Any, steps: Sequence[Any]) -> Any:
    try:
        for step in steps:
            value = value[step] if isinstance(value, dict | list) else None
    except (LookupError, TypeError):
        return None
    return value


def _seconds(value: Any) -> float | None:
    try:
        seconds = float(value)
    except (TypeError, ValueError):
        moment = parsedate_tz(value) if isinstance(value, str) else None
        seconds = mktime_tz(moment) - time.time() if moment else math.nan
    return max(seconds, 0) if math.isfinite(seconds) else None
