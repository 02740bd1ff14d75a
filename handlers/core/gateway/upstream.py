"""One provider's server, as the operator has set it up."""

import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2
import msgspec
from pydantic import HttpUrl, SecretStr

from apivow.runtime import ApiError
from generated import errors
from handlers.core.gateway.messages import PASSED_ANSWER_HEADERS, Answer, Call
from handlers.core.gateway.providers import Provider
from handlers.core.gateway.screening import Key, KeyQuoted, Screen, without_account

log = logging.getLogger(__name__)

NO_RETRY = {"X-Should-Retry": "false"}
"""For what only the operator can mend."""

_LARGEST_ERROR = 1024 * 1024
_LONGEST_QUOTE = 1000
_LONGEST_MARK = 64
# Gemini refuses a key with a 400 or a 403.
_BAD_KEY = re.compile(rb'"API_KEY_[A-Z_]+"|"API key (?:not valid|expired)')
_HEADER_VALUE = re.compile(r"[ -~]*")


class _Error(msgspec.Struct):
    """What the three providers' errors have in common."""

    error: dict[str, msgspec.Raw]


class Rejection(ApiError):
    """The upstream's own error, which the caller gets as it is."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(status=answer.status)
        self.answer = answer


class Upstream:
    def __init__(self, provider: Provider, url: HttpUrl, key: SecretStr | None) -> None:
        self._provider = provider
        self._url = httpx2.URL(str(url))
        parent, _, last = (path := self._url.path.rstrip("/")).rpartition("/")
        self._base = parent if last in provider.versions else path
        self.key = Key(key.get_secret_value().strip() if key else "")

    def request(self, call: Call) -> httpx2.Request:
        """Built apart from any client, so that no cookie of an earlier answer is added."""
        provider = self._provider
        own = [self._url.query.decode()] if self._url.query else []
        query = "&".join([*own, *call.passed_parameters()]).encode()
        try:
            url = self._url.copy_with(path=self._base + call.path, query=query or None)
        except httpx2.InvalidURL:
            raise errors.InvalidRequest("The query is too long, or is not that of a URL.") from None
        headers = {name: text.encode("latin-1") for name, text in call.passed_headers().items()}
        headers["accept-encoding"] = b"identity"
        if self.key.whole:
            headers[provider.key_header] = provider.key_prefix.encode() + self.key.whole
        lines = [(name.encode(), value) for name, value in headers.items()]
        return httpx2.Request(call.method, url, headers=lines, content=call.body)

    async def require_success(self, response: httpx2.Response, screen: Screen) -> None:
        status, is_page = response.status_code, "html" in response.headers.get("content-type", "")
        if status == 200 and not is_page:
            return
        if not response.is_error:
            cause = "a web page" if status == 200 else f"status {status}"
            raise self._misconfigured(f"answered with {cause}", "url")
        body = b""
        async for chunk in response.aiter_bytes():
            if len(body := body + chunk) > _LARGEST_ERROR:
                body = b""
                break
        if self._has_refused_key(status, body):
            raise self._misconfigured(f"refused the operator's key with status {status}", "key")
        headers, message = self.headers_of(response), f"The upstream answered with status {status}."
        quotes_key, body = screen.quotes_key(body), without_account(body, response.headers)
        if quotes_key:
            log.warning("The %s upstream quoted its key in an error.", self._provider.name)
            message += " Its words are withheld, since they may quote the operator's key."
        elif _has_provider_shape(body):
            raise Rejection(Answer(status, headers | {"content-type": "application/json"}, body))
        elif body and not is_page:
            message += f" It said: {body[:_LONGEST_QUOTE].decode(errors='replace')}"
        headers.pop("content-type", None)
        raise ApiError(message, status=status, headers=headers)

    def headers_of(self, response: httpx2.Response) -> dict[str, str]:
        values = ((name, response.headers.get(name)) for name in PASSED_ANSWER_HEADERS)
        return {
            name: value
            for name, value in values
            if value and _HEADER_VALUE.fullmatch(value) and not self.key.is_in(value.encode())
        }

    async def chunks_of(self, response: httpx2.Response, screen: Screen) -> AsyncGenerator[bytes]:
        # Without a length or chunks, HTTP cannot tell a broken connection from the end.
        is_framed = any(map(response.headers.get, ("content-length", "transfer-encoding")))
        is_events = "event-stream" in response.headers.get("content-type", "")
        chunks = screen.passed(response.aiter_bytes(), response.headers)
        with self.failures():
            async for chunk in self._whole(chunks) if is_events and not is_framed else chunks:
                yield chunk

    async def _whole(self, events: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """Raises unless the provider's last event has come, and the last line has ended."""
        has_last_event, seen = False, b"\n"
        async for chunk in events:
            seen = seen[-_LONGEST_MARK:] + chunk
            has_last_event = has_last_event or bool(self._provider.last_event.search(seen))
            yield chunk
        if not (has_last_event and seen.endswith((b"\n", b"[DONE]"))):
            raise httpx2.RemoteProtocolError("The stream has no last event.")

    @contextmanager
    def failures(self) -> Iterator[None]:
        """The HTTP client's own words can hold the key, so none are kept."""
        try:
            yield
        except (httpx2.HTTPError, KeyQuoted) as error:
            log.warning("The %s upstream failed: %s.", self._provider.name, type(error).__name__)
            match error:
                case KeyQuoted():
                    cause = "quoted the operator's key"
                case httpx2.TimeoutException():
                    cause = "took too long"
                case _:
                    cause = "could not be reached, or its connection broke"
            raise errors.Unavailable(f"The upstream {cause}.") from None

    def _has_refused_key(self, status: int, body: bytes) -> bool:
        """A provider's own 403 is mostly about the call: its model, a file, or what it says."""
        if status == 403 and not (self.key.whole and _has_provider_shape(body)):
            return True
        return status in (401, 407) or (status in (400, 403) and bool(_BAD_KEY.search(body)))

    def _misconfigured(self, cause: str, part: str) -> ApiError:
        message = f"The upstream {cause}. The operator must check {self._provider.setting(part)}."
        log.warning("%s", message)
        return errors.Unavailable(message, headers=NO_RETRY)


def _has_provider_shape(body: bytes) -> bool:
    """Gemini puts the error in a list where the answer would have been one."""
    shape: Any = _Error | tuple[_Error]
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
        return bool(msgspec.json.decode(body, type=shape))
    return False
