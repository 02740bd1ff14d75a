"""Sends a call, with its credentials, through redirects and retries."""

import logging
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx2

from .calls import Call
from .credentials import Credentials
from .declarations import Api
from .deprecation import warn_if_deprecated
from .errors import (
    ApiError,
    invalid_response,
    lost_connection,
    request_id_of,
    status_error,
)
from .io import Flow
from .logs import hide_url, logger
from .media_types import essence_of
from .requests import RequestBuilder
from .statuses import status_key

_TIMEOUT = 60
_FIRST_DELAY = 0.5
_MAX_REDIRECTS = 10
_TRANSIENT_STATUSES = (408, 429, 502, 503, 504)
_HARMLESS_HEADERS = frozenset(
    {"accept", "accept-encoding", "content-type", "user-agent"}
    | {"host", "content-length", "transfer-encoding"}
)


@dataclass(kw_only=True, repr=False)
class Transport:
    api: Api
    io: Any
    requests: RequestBuilder
    base_url: str
    credentials: Credentials
    timeout: float | None
    max_retries: int
    max_retry_delay: float
    max_reconnects: int
    validate_responses: bool

    def send(self, call: Call, max_retries: int | None = None) -> Flow[httpx2.Response]:
        """A successful response. It has been read, unless it is a stream or a download."""
        if max_retries is None:
            max_retries = call.options.get("max_retries", self.max_retries)
        retries, may_renew = 0, True
        while True:
            token, secrets = self.credentials.token, None
            try:
                secrets = yield from self.secrets_for(call)
                return (yield from self._attempt(call, secrets))
            except ApiError as error:
                if (
                    may_renew
                    and secrets is not None
                    and call.is_same_origin
                    and self._wants_new_token(error)
                ):
                    may_renew = False
                    is_renewed = yield from self.credentials.renew(
                        secrets, token, self.io
                    )
                    if is_renewed and not call.is_spent:
                        continue
                # With no secrets yet, it is the token's request that failed.
                was_not_run = secrets is None or (
                    error.status == 429 and error.retry_after is not None
                )
                is_safe = (call.is_repeatable or was_not_run) and not call.is_spent
                if not (is_safe and retries < max_retries and self.is_transient(error)):
                    raise
                delay = max(error.retry_after or 0, self.backoff(retries))
                logger.info("%s: trying again in %.1f s", call.operation.name, delay)
                yield self.io.sleep(delay)
                retries += 1

    def secrets_for(self, call: Call) -> Flow[dict[str, str]]:
        if (
            call.link
            and httpx2.URL(call.link).origin != httpx2.URL(self.base_url).origin
        ):
            call.is_same_origin = False
        if not (call.is_same_origin and call.operation.security):
            return {}
        return (
            yield from self.credentials.secrets_for(
                call.operation, self.io, self._timeout(call)
            )
        )

    def is_transient(self, error: ApiError) -> bool:
        """Whether the same request could succeed after a wait that is short enough."""
        if error.status is None:
            return True
        if (error.retry_after or 0) > self.max_retry_delay:
            return False
        if advice := self.api.retries.get(error.code or ""):
            return advice in ("after_delay", "with_backoff")
        return error.status in _TRANSIENT_STATUSES

    def backoff(self, failures: int) -> float:
        longest = min(_FIRST_DELAY * 2.0 ** min(failures, 16), self.max_retry_delay)
        return longest * random.uniform(0.5, 1)

    def _wants_new_token(self, error: ApiError) -> bool:
        advice = self.api.retries.get(error.code or "")
        return advice == "after_reauth" if advice else error.status == 401

    def _attempt(self, call: Call, secrets: Mapping[str, str]) -> Flow[httpx2.Response]:
        started = time.monotonic()
        try:
            response = yield from self._final_response(call, secrets)
            _log(call, started, response.status_code, response.headers)
            is_stream = (
                call.is_stream and response.is_success and _holds_events(response)
            )
            try:
                warn_if_deprecated(self.api, call.operation, response)
                if not (is_stream or (call.is_download and response.is_success)):
                    yield self.io.read(response)
            except BaseException:
                yield self.io.close(response)
                raise
        except httpx2.RequestError as error:
            _log(call, started, type(error).__name__, {})
            raise lost_connection(self.api, error) from error
        status = response.status_code
        is_declared = status_key(status, call.operation.results) not in (
            None,
            "default",
        )
        if not (response.is_success or is_declared):
            raise status_error(self.api, response, call.operation.errors)
        if call.is_stream and not is_stream and status != 204:
            raise invalid_response(
                self.api, response, "it is not a stream.", response.text
            )
        return response

    def _final_response(
        self, call: Call, secrets: Mapping[str, str]
    ) -> Flow[httpx2.Response]:
        http, is_same_origin = self.io.http, call.is_same_origin
        request = first = self.request(call, secrets)
        redirects = (
            0 if "location" in call.operation.results.values() else _MAX_REDIRECTS
        )
        while True:
            if not is_same_origin:
                for name in {*first.headers, "cookie"} - _HARMLESS_HEADERS:
                    request.headers.pop(name, None)
            if call.operation.has_a_secret_url:
                hide_url(request.url)
            auth = http.auth if is_same_origin else None
            response: httpx2.Response = yield http.send(
                request, stream=True, follow_redirects=False, auth=auth
            )
            following = response.next_request
            if not (following and redirects) or (
                call.is_spent and following.stream is first.stream
            ):
                return response
            yield self.io.close(response)
            request, redirects = following, redirects - 1
            is_same_origin = is_same_origin and request.url.origin == first.url.origin
            if is_same_origin and "cookie" in first.headers:
                request.headers["cookie"] = first.headers["cookie"]

    def request(self, call: Call, secrets: Mapping[str, str]) -> httpx2.Request:
        return self.requests.build(call, secrets, self._timeout(call))

    def _timeout(self, call: Call) -> float:
        timeouts = (
            call.options.get("timeout"),
            self.timeout,
            call.operation.timeout,
            _TIMEOUT,
        )
        return next(seconds for seconds in timeouts if seconds is not None)


def _log(
    call: Call, started: float, outcome: int | str, headers: Mapping[str, str]
) -> None:
    if not logger.isEnabledFor(logging.INFO):
        return
    name, method, path = call.operation[:3]
    milliseconds = (time.monotonic() - started) * 1000
    line = "%s: %s %s gave %s in %.0f ms, request id %r"
    logger.info(line, name, method, path, outcome, milliseconds, request_id_of(headers))


def _holds_events(response: httpx2.Response) -> bool:
    return essence_of(response.headers.get("content-type", "")) == "text/event-stream"
