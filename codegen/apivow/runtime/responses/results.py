"""From a handler's result to a checked response."""

import json
import re
from collections.abc import AsyncIterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import falcon.asgi

from apivow.common.settings import Settings
from apivow.runtime.declarations import Parameter, Response, status_keys
from apivow.runtime.errors import ApiError, BrokenContract, Invalid
from apivow.runtime.requests.request import Request
from apivow.runtime.responses.streams import EventStream, EventWriter
from apivow.runtime.values.codecs import Codec, SchemaRegistry
from apivow.runtime.values.json_text import write_json

_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\xa0-\xff]*")
_STREAM_HEADERS = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


class ResultWriter:
    def __init__(
        self, responses: Sequence[Response], registry: SchemaRegistry, settings: Settings
    ) -> None:
        statuses = {response.status for response in responses}
        writers = [_ResponseWriter(each, statuses, registry, settings) for each in responses]
        self._by_reply = {each.response.reply: each for each in writers if each.response.reply}
        bare = [each for each in writers if each.response.is_bare]
        self._bare_stream = next((each for each in bare if each.kind == "events"), None)
        self._bare = next((each for each in bare if each.kind != "events"), None)

    def write(self, result: Any, req: Request, resp: falcon.asgi.Response) -> None:
        if writer := self._by_reply.get(type(result)):
            writer.write(getattr(result, "body", None), result, req, resp)
        elif self._bare_stream and isinstance(result, AsyncIterator):
            self._bare_stream.write(result, None, req, resp)
        elif self._bare:
            self._bare.write(result, None, req, resp)
        else:
            raise BrokenContract(f"{type(result).__name__} is not a response of this operation.")


class _ResponseWriter:
    def __init__(
        self, response: Response, statuses: set[str], registry: SchemaRegistry, settings: Settings
    ) -> None:
        self.response = response
        self.kind = response.content.kind if response.content else None
        self._statuses = statuses
        self._registry = registry
        self._settings = settings
        self._fixed_status = int(response.status) if response.status.isdigit() else None
        self._media_type = _media_type_of(response)
        self._is_ranged = "*" in (self._media_type or "")

    @cached_property
    def _codec(self) -> Codec:
        assert self.response.content
        return Codec(self._registry, self.response.content.schema, self.response.content.type)

    @cached_property
    def _events(self) -> EventWriter:
        assert self.response.content
        return EventWriter(self.response.content.events, self._registry)

    @cached_property
    def _headers(self) -> list[tuple[Parameter, Codec]]:
        return [
            (each, Codec(self._registry, each.schema, each.type)) for each in self.response.headers
        ]

    def write(self, body: Any, reply: Any, req: Request, resp: falcon.asgi.Response) -> None:
        # All is checked before anything is set, so that a 500 carries none of it.
        status = self._fixed_status or self._chosen_status(reply)
        media_type = self._chosen_media_type(reply) if self._is_ranged else self._media_type
        headers = self._header_values(reply) if reply else ()
        if status >= 400 and not self.kind:
            # The published document promises an error body wherever the spec names none.
            raise ApiError(status=status, headers=dict(headers))
        if self.kind != "events":
            resp.data = self._encoded(body)
        elif isinstance(body, AsyncIterator):
            resp.stream = EventStream(body, self._events, req, self._settings)  # type: ignore[assignment]
            resp.set_headers(_STREAM_HEADERS)
        else:
            raise BrokenContract(f"{type(body).__name__} is not an async iterator of events.")
        resp.status = status
        resp.content_type = media_type
        for name, value in headers:
            (resp.append_header if name.lower() == "set-cookie" else resp.set_header)(name, value)

    def _chosen_status(self, reply: Any) -> int:
        status: int = reply.status if reply else 200
        key = next((key for key in status_keys(status) if key in self._statuses), None)
        if key != self.response.status or not 200 <= status <= 599:
            raise BrokenContract(f"Status {status} is not a `{self.response.status}` response.")
        return status

    def _chosen_media_type(self, reply: Any) -> str:
        assert self.response.content
        chosen, pattern = _header_text(reply.media_type), self.response.content.media_type
        if not fnmatchcase(chosen.lower(), pattern):
            raise BrokenContract(f"The media type {chosen} is not {pattern}.")
        return _with_charset(chosen) if self.kind == "text" else chosen

    def _encoded(self, body: Any) -> bytes | None:
        try:
            if self.kind == "json":
                return write_json(self._codec.encode(body))
            if self.kind == "text":
                return _plain(self._codec.encode(body)).encode()
            if not (content := self.response.content) and body is None:
                return None
            if not (content and isinstance(body, bytes)):
                raise Invalid(f"it cannot be {type(body).__name__}")
            if content.schema:
                self._codec.check(body.decode("latin-1"))
            return body
        except Invalid as error:
            raise BrokenContract(error.describe("response body")) from None

    def _header_values(self, reply: Any) -> list[tuple[str, str]]:
        values = []
        for header, codec in self._headers:
            try:
                if (value := getattr(reply, header.attribute)) is not None:
                    values.append((header.name, _header_text(_simple(codec.encode(value), header))))
                elif header.required:
                    raise Invalid("it is required")
            except Invalid as error:
                raise BrokenContract(error.describe("response header", header.name)) from None
        return values


def _media_type_of(response: Response) -> str | None:
    if not (content := response.content):
        # Left to itself, Falcon would call an empty body JSON.
        return None if response.status in ("204", "304") else "text/plain"
    if content.kind == "json" and "*" in content.media_type:
        return "application/json"
    return _with_charset(content.media_type) if content.kind == "text" else content.media_type


def _with_charset(media_type: str) -> str:
    return media_type if "charset" in media_type else f"{media_type}; charset=utf-8"


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else write_json(value).decode()


def _simple(value: Any, header: Parameter) -> str:
    if header.style == "json":
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, dict):
        joiner = "=" if header.explode else ","
        return ",".join(f"{key}{joiner}{_plain(item)}" for key, item in value.items())
    return ",".join(map(_plain, value)) if isinstance(value, list) else _plain(value)


def _header_text(text: str) -> str:
    if not _HEADER_VALUE.fullmatch(text):
        raise BrokenContract(f"A header cannot hold {text!r}.")
    return text.strip()
