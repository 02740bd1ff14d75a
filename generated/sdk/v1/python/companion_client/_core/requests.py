"""A call as a request, with its credentials."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import httpx2

from .calls import Call
from .declarations import Api
from .files import Upload
from .styles import escaped

_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
_METHODS_WITH_CONTENT = ("POST", "PUT", "PATCH", "QUERY")


class RequestBuilder:
    """The HTTP client's own `build_request` is slow, and puts its `params` in place of a query."""

    def __init__(
        self, api: Api, io: Any, base_url: str, headers: Mapping[str, str]
    ) -> None:
        self._api, self._io, self._base_url, self._headers = api, io, base_url, headers
        self._parsed = lru_cache(64)(httpx2.URL)

    def over(self, io: Any) -> "RequestBuilder":
        return RequestBuilder(self._api, io, self._base_url, self._headers)

    def build(
        self, call: Call, secrets: Mapping[str, str], timeout: float
    ) -> httpx2.Request:
        http, content = self._io.http, call.content
        method = "GET" if call.link else call.operation.method
        url = self._url(call, secrets)
        headers = {b"host": url.netloc} | {
            name.lower(): text for name, text in http.headers.raw
        }
        for name, text in self._own_headers(call, secrets).items():
            if not _HEADER_VALUE.fullmatch(text):
                raise ValueError(
                    f"The {name} header holds a character that HTTP cannot carry."
                )
            headers[name.encode()] = text.strip().encode("latin-1")
        stream = None
        if isinstance(content, Upload):
            length, content = content.length, self._io.content(content)
        else:
            has_length = content is not None or method in _METHODS_WITH_CONTENT
            length = len(content or b"") if has_length else None
            # With `stream`, httpx2 does not go through the headers again.
            stream, content = httpx2.ByteStream(content or b""), None
        if length is not None:
            headers[b"content-length"] = b"%d" % length
        request = httpx2.Request(
            method,
            url,
            headers=headers,
            cookies=http.cookies,
            content=content,
            stream=stream,
            extensions={"timeout": dict(_timeouts(timeout))},
        )
        if stream:
            request.read()
        return request

    def _url(self, call: Call, secrets: Mapping[str, str]) -> httpx2.URL:
        keys = self._pairs_in("query", secrets)
        if call.link:
            url = httpx2.URL(call.link)
        else:
            query = "&".join(filter(None, [call.query_string, *keys]))
            url, keys = (
                self._parsed(self._base_url + call.path + (query and f"?{query}")),
                [],
            )
        # The HTTP client's own parameters may hold a credential.
        if call.is_same_origin and (params := self._io.http.params):
            keys += str(params).split("&")
        return _with_pairs(url, keys) if keys else url

    def _own_headers(self, call: Call, secrets: Mapping[str, str]) -> dict[str, str]:
        headers = {"user-agent": self._api.user_agent}
        headers |= {name.lower(): text for name, text in self._headers.items()}
        for scheme, secret in secrets.items():
            location, key = self._api.schemes[scheme]
            if location == "authorization":
                secret = (
                    b64encode(secret.encode()).decode() if key == "basic" else secret
                )
                headers["authorization"] = f"{key.title()} {secret}"
            elif location == "header":
                headers[key.lower()] = secret
        headers |= call.headers
        if headers_from_body := call.options.get("headers_from_body"):
            if isinstance(call.content, Upload):
                raise TypeError(
                    "headers_from_body needs a body in memory, not a file or a stream."
                )
            derived = headers_from_body(call.content or b"")
            headers |= {name.lower(): text for name, text in derived.items()}
        if cookies := [
            *map("=".join, call.cookies),
            *self._pairs_in("cookie", secrets),
        ]:
            headers["cookie"] = "; ".join(
                filter(None, [headers.get("cookie"), *cookies])
            )
        return headers

    def _pairs_in(self, location: str, secrets: Mapping[str, str]) -> list[str]:
        schemes = self._api.schemes
        return [
            f"{schemes[name][1]}={escaped(secret)}"
            for name, secret in secrets.items()
            if schemes[name][0] == location
        ]


@lru_cache(16)
def _timeouts(seconds: float) -> Mapping[str, float | None]:
    return httpx2.Timeout(seconds).as_dict()


def _with_pairs(url: httpx2.URL, pairs: Iterable[str]) -> httpx2.URL:
    """Adds those whose names it lacks, and leaves its own as they are spelt."""
    held = url.params.keys()
    added = [
        pair.encode() for pair in pairs if held.isdisjoint(httpx2.QueryParams(pair))
    ]
    return (
        url.copy_with(query=b"&".join(filter(None, [url.query, *added])))
        if added
        else url
    )
