"""From a handler's result to a checked response."""

import json
import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from functools import cached_property
from typing import Any, assert_never

import falcon.asgi
from pydantic import BaseModel

from apivow.common.media_types import MediaType, sent_type
from apivow.common.statuses import status_key
from apivow.common.styles import as_text, piece_of
from apivow.runtime.declarations import Content, Operation, Parameter, Response
from apivow.runtime.errors import ApiError, BrokenContract, Invalid
from apivow.runtime.lengths import check_length
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.request import Request
from apivow.runtime.responses.files import File, as_file
from apivow.runtime.responses.framing import EventFraming, Framing, LineFraming
from apivow.runtime.responses.headers import header_text, write_header
from apivow.runtime.responses.relays import Relay, write_relay
from apivow.runtime.responses.streams import Stream
from apivow.runtime.values.codecs import Codec
from apivow.runtime.values.json_text import write_json

_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_STREAM_HEADERS = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


class ResultWriter:
    def __init__(self, operation: Operation, served: ServedMajor) -> None:
        self._operation, self._served = operation, served
        writers = [_ResponseWriter(response, operation, served) for response in operation.responses]
        self._by_reply = {writer.response.reply: writer for writer in writers}
        bare = [writer for writer in writers if writer.response.is_bare]
        self._bare_stream = next((writer for writer in bare if writer.kind == "events"), None)
        self._bare = next((writer for writer in bare if writer.kind != "events"), None)

    def write(self, result: Any, req: Request, resp: falcon.asgi.Response) -> None:
        if writer := self._by_reply.get(type(result)):
            writer.write(getattr(result, "body", None), result, req, resp)
        elif self._operation.is_pass_through and isinstance(result, Relay):
            write_relay(result, self._operation, self._served, req, resp)
        elif self._bare_stream and isinstance(result, AsyncIterator):
            self._bare_stream.write(result, None, req, resp)
        elif self._bare:
            self._bare.write(result, None, req, resp)
        else:
            raise BrokenContract(f"{type(result).__name__} is not a response of this operation.")


class _ResponseWriter:
    def __init__(self, response: Response, operation: Operation, served: ServedMajor) -> None:
        self.response = response
        self.kind = response.content.kind if response.content else None
        self._operation = operation
        self._served = served
        self._fixed_status = int(response.status) if response.status.isdigit() else None
        self._media_type = _media_type_of(response)
        self._charset = MediaType.parse(self._media_type or "").charset
        declared = MediaType.parse(response.content.media_type if response.content else "")
        self._is_ranged = declared.is_range and self.kind != "json"

    @cached_property
    def _codec(self) -> Codec:
        assert self.response.content
        return self._served.responses.codec(self.response.content)

    @cached_property
    def _headers(self) -> list[tuple[Parameter, Codec]]:
        return [(header, self._served.responses.codec(header)) for header in self.response.headers]

    def write(self, body: Any, reply: Any, req: Request, resp: falcon.asgi.Response) -> None:
        # All is checked before anything is set, so that a 500 carries none of it.
        status = self._fixed_status or self._chosen_status(reply)
        media_type, charset = self._media_type, self._charset
        if self._is_ranged and reply:
            media_type, charset = self._chosen_media_type(reply)
        headers = self._header_values(reply) if reply else ()
        if status >= 400 and not self.kind:
            # The published document promises an error body wherever the spec names none.
            raise ApiError(status=status, headers=dict(headers))
        try:
            file = self._write_body(body, charset, req, resp)
        except Invalid as error:
            raise BrokenContract(error.describe("response body")) from None
        resp.status = status
        resp.content_type = media_type
        for name, value in headers:
            write_header(resp, name, value)
        if file:
            file.describe(req, resp)

    def _chosen_status(self, reply: Any) -> int:
        status: int = reply.status if reply else 200
        key = status_key(status, [response.status for response in self._operation.responses])
        if key != self.response.status or not 200 <= status <= 599:
            raise BrokenContract(f"Status {status} is not a `{self.response.status}` response.")
        return status

    def _chosen_media_type(self, reply: Any) -> tuple[str, str | None]:
        """With its charset."""
        assert self.response.content
        chosen, pattern = header_text(reply.media_type), self.response.content.media_type
        if not MediaType.parse(pattern).covers(MediaType.parse(chosen)):
            raise BrokenContract(f"The media type {chosen} is not {pattern}.")
        charset = MediaType.parse(chosen).charset
        if self.kind == "text" and not charset:
            return f"{chosen}; charset={self._charset}", self._charset
        return chosen, charset

    def _write_body(
        self, body: Any, charset: str | None, req: Request, resp: falcon.asgi.Response
    ) -> File | None:
        """Gives the file, if it is one."""
        if (content := self.response.content) is None:
            if body is not None:
                raise Invalid(f"it cannot be {type(body).__name__}")
            return None
        match content.kind:
            case "json":
                data = write_json(self._codec.encode(body))
                is_utf8 = charset in (None, "utf-8")
                resp._data = data if is_utf8 else _encoded(_ascii_json(data), charset)
            case "text":
                value = self._codec.encode(body)
                text = value if isinstance(value, str) else write_json(value).decode()
                resp.data = _encoded(text, charset)
            case "events":
                if not isinstance(body, AsyncIterator):
                    raise Invalid(f"{type(body).__name__} is not an async iterator of events")
                self._stream(body, EventFraming(content, self._served.responses), req, resp)
                resp.set_headers(_STREAM_HEADERS)
            case "lines":
                self._stream(body, LineFraming(content, self._served.responses), req, resp)
                resp.set_header("X-Accel-Buffering", "no")
            case "binary" | "form" | "multipart":
                return self._write_bytes(body, content, req, resp)
            case kind:
                assert_never(kind)
        return None

    def _write_bytes(
        self, body: Any, content: Content, req: Request, resp: falcon.asgi.Response
    ) -> File | None:
        if isinstance(body, bytes):
            check_length(content, len(body))
            resp.data = body
            return None
        file = as_file(body)
        size = file.size if file else None
        # A file's length is checked here, since only a range of it may be sent.
        counted = content if size is None else Content(content.media_type, content.kind)
        self._stream(file or body, Framing(counted), req, resp)
        if size is not None:
            check_length(content, size)
        return file

    def _stream(
        self, body: Any, framing: Framing, req: Request, resp: falcon.asgi.Response
    ) -> None:
        is_one_value = isinstance(body, str | bytes | bytearray | dict | BaseModel)
        if is_one_value or not isinstance(body, Iterable | AsyncIterable):
            raise Invalid(f"it cannot be {type(body).__name__}")
        # A download is one thing, which its caller was allowed when it began.
        guard = None if self.kind == "binary" else self._served.guards.get(self._operation)
        resp.stream = Stream(body, framing, req, resp, guard, self._served.settings)  # type: ignore[assignment]

    def _header_values(self, reply: Any) -> list[tuple[str, str]]:
        values: list[tuple[str, str]] = []
        for header, codec in self._headers:
            try:
                if (value := getattr(reply, header.attribute)) is not None:
                    lines = _header_lines(header, codec.encode(value))
                    values += ((header.name, header_text(line)) for line in lines)
                elif header.required:
                    raise Invalid("it is required")
            except Invalid as error:
                raise BrokenContract(error.describe("response header", header.name)) from None
        return values


def _media_type_of(response: Response) -> str | None:
    if not (content := response.content):
        # Left to itself, Falcon would call an empty body JSON.
        return None if response.status in ("204", "304") else "text/plain"
    media_type = sent_type(MediaType.parse(content.media_type), content.kind)
    if content.kind == "text" or (content.kind == "events" and media_type.charset):
        # An event stream is UTF-8 by definition.
        declared = media_type.charset if content.kind == "text" else None
        media_type = media_type.with_charset(declared or "utf-8")
    return str(media_type)


def _encoded(text: str, charset: str | None) -> bytes:
    try:
        return text.encode(charset or "utf-8")
    except (UnicodeEncodeError, LookupError):
        raise Invalid(f"it cannot be written in {charset}") from None


def _ascii_json(data: bytes) -> str:
    """Any charset can hold it."""
    return _BEYOND_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], data.decode())


def _header_lines(header: Parameter, value: Any) -> list[str]:
    """Cookies cannot be joined with commas, which their dates hold."""
    if isinstance(value, list | dict) and header.name.lower() == "set-cookie":
        if isinstance(value, list):
            return [piece_of(cookie) for cookie in value]
        return [f"{name}={piece_of(cookie)}" for name, cookie in value.items()]
    return [as_text("", value, header.style, header.explode, str)]
