"""Sends a call: credentials, redirects, retries and the renewal of a token."""

import random
import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import httpx2

from .calls import Call
from .declarations import Api
from .deprecation import warn_if_deprecated
from .errors import ApiError, invalid_response, lost_connection, status_error
from .io import Flow
from .media_types import essence_of
from .statuses import status_key
from .styles import escaped

_TIMEOUT = 60
_FIRST_DELAY = 0.5
_MAX_REDIRECTS = 10
_PASSING_STATUSES = (408, 429, 502, 503, 504)
_HARMLESS_HEADERS = ("accept", "content-type", "user-agent")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")


@dataclass(kw_only=True, repr=False)
class Transport:
    api: Api
    io: Any
    base_url: str
    token: str | None
    credentials: Mapping[str, str]
    renew_token: Callable[[], Any] | None
    headers: Mapping[str, str]
    timeout: float | None
    max_retries: int
    max_retry_delay: float
    max_reconnects: int

    def send(self, call: Call, max_retries: int | None = None) -> Flow[httpx2.Response]:
        """A successful response. It has been read, unless it is a stream."""
        if max_retries is None:
            max_retries = call.options.get("max_retries", self.max_retries)
        retries, may_renew = 0, self.renew_token is not None
        while True:
            token = self.token
            try:
                return (yield from self._attempt(call))
            except ApiError as error:
                if may_renew and self._wants_new_token(error):
                    may_renew = False
                    yield from self._renew(token)
                elif (
                    call.is_repeatable
                    and retries < max_retries
                    and self.may_pass(error)
                ):
                    yield self.io.sleep(
                        max(error.retry_after or 0, self.backoff(retries))
                    )
                    retries += 1
                else:
                    raise

    def may_pass(self, error: ApiError) -> bool:
        """Whether the same request could succeed after a wait that is short enough."""
        if error.status is None:
            return True
        if (error.retry_after or 0) > self.max_retry_delay:
            return False
        if advice := self.api.retries.get(error.code or ""):
            return advice in ("after_delay", "with_backoff")
        return error.status in _PASSING_STATUSES

    def backoff(self, failures: int) -> float:
        longest = min(_FIRST_DELAY * 2.0 ** min(failures, 16), self.max_retry_delay)
        return longest * random.uniform(0.5, 1)

    def _wants_new_token(self, error: ApiError) -> bool:
        advice = self.api.retries.get(error.code or "")
        return advice == "after_reauth" if advice else error.status == 401

    def _renew(self, refused: str | None) -> Flow[None]:
        yield self.io.lock.acquire()
        try:
            # Calls that were refused together share one new token.
            if self.renew_token and self.token == refused:
                self.token = yield self.renew_token()
        finally:
            self.io.lock.release()

    def _attempt(self, call: Call) -> Flow[httpx2.Response]:
        try:
            response = yield from self._final_response(call)
            is_stream = (
                call.is_stream and response.is_success and _holds_events(response)
            )
            try:
                warn_if_deprecated(self.api, call.operation, response)
                if not is_stream:
                    yield self.io.read(response)
            except BaseException:
                yield self.io.close(response)
                raise
        except httpx2.RequestError as error:
            raise lost_connection(self.api, error) from error
        status = response.status_code
        is_declared = status_key(status, call.operation.results) not in (
            None,
            "default",
        )
        if not (response.is_success or is_declared):
            raise status_error(self.api, response)
        if call.is_stream and not is_stream and status != 204:
            raise invalid_response(
                self.api, response, "it is not a stream.", response.text
            )
        return response

    def _final_response(self, call: Call) -> Flow[httpx2.Response]:
        http = self.io.http
        first = self.request(call)
        response: httpx2.Response = yield http.send(
            first, stream=True, follow_redirects=False
        )
        is_home = True
        for _ in range(
            0 if "location" in call.operation.results.values() else _MAX_REDIRECTS
        ):
            if (request := response.next_request) is None:
                break
            yield self.io.close(response)
            is_home = is_home and request.url.origin == first.url.origin
            if not is_home:
                for name in set(first.headers) - {
                    *_HARMLESS_HEADERS,
                    "host",
                    "content-length",
                }:
                    request.headers.pop(name, None)
                request.headers.pop("cookie", None)
            elif "cookie" in first.headers:
                request.headers["cookie"] = first.headers["cookie"]
            auth = http.auth if is_home else None
            response = yield http.send(
                request, stream=True, follow_redirects=False, auth=auth
            )
        return response

    def request(self, call: Call) -> httpx2.Request:
        headers = {"user-agent": self.api.user_agent}
        headers |= {name.lower(): text for name, text in self.headers.items()}
        query, cookies = [call.query_string], list(map("=".join, call.cookies))
        for (location, key), secret in self._credentials_for(call):
            if location == "authorization":
                secret = (
                    b64encode(secret.encode()).decode() if key == "basic" else secret
                )
                headers["authorization"] = f"{key.title()} {secret}"
            elif location == "header":
                headers[key.lower()] = secret
            else:
                (query if location == "query" else cookies).append(
                    f"{key}={escaped(secret)}"
                )
        headers |= call.headers
        if cookies:
            headers["cookie"] = "; ".join(
                filter(None, [headers.get("cookie"), *cookies])
            )
        for name, text in headers.items():
            if not _HEADER_VALUE.fullmatch(text):
                raise ValueError(
                    f"The {name} header holds a character that HTTP cannot carry."
                )
        search = "&".join(filter(None, query))
        timeouts = (
            call.options.get("timeout"),
            self.timeout,
            call.operation.timeout,
            _TIMEOUT,
        )
        request: httpx2.Request = self.io.http.build_request(
            call.operation.method,
            self.base_url + call.path + (f"?{search}" if search else ""),
            headers={
                name: text.strip().encode("latin-1") for name, text in headers.items()
            },
            content=call.content,
            timeout=next(seconds for seconds in timeouts if seconds is not None),
        )
        return request

    def _credentials_for(self, call: Call) -> list[tuple[Any, str]]:
        """Those of the first alternative that the client has all of."""
        held = dict.fromkeys(self.api.token_schemes, self.token) | dict(
            self.credentials
        )
        secrets = {name: secret.strip() for name, secret in held.items() if secret}
        met = (
            names for names in call.operation.security if secrets.keys() >= set(names)
        )
        return [(self.api.schemes[name], secrets[name]) for name in next(met, ())]


def _holds_events(response: httpx2.Response) -> bool:
    return essence_of(response.headers.get("content-type", "")) == "text/event-stream"
