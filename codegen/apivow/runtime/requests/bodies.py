"""Request bodies, of every media type."""

import re
from collections.abc import AsyncIterator
from functools import cached_property
from typing import Any, TypeAlias, assert_never

from apivow.common.media_types import MediaType
from apivow.common.settings import SPOOLING_THRESHOLD, Settings
from apivow.runtime.declarations import Body, Content
from apivow.runtime.errors import Invalid, UnsupportedMediaType
from apivow.runtime.lengths import check_length
from apivow.runtime.requests.budget import too_large
from apivow.runtime.requests.coercion import Coercer
from apivow.runtime.requests.compression import decompressed, decompressed_chunks, is_gzip
from apivow.runtime.requests.escapes import charset_of, decoded_text
from apivow.runtime.requests.fields import Fields
from apivow.runtime.requests.forms import Form
from apivow.runtime.requests.lines import read_items
from apivow.runtime.requests.multipart import Part, PartReader
from apivow.runtime.requests.part_headers import PartHeaders
from apivow.runtime.requests.request import Request
from apivow.runtime.requests.uploads import receive_upload
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.json_text import check_syntax, write_json
from apivow.runtime.values.models import ABSENT, UploadedFile

_FREE_PARAMETERS = {"charset", "boundary"}
_SMALL_BODY_BYTES = 1024 * 1024
_VALUES_PER_ITEM = 10
"""An item of JSON Lines costs about as much, and gzip packs hundreds of them into a byte."""
_Upload: TypeAlias = UploadedFile | list[Part]


class BodyReader:
    def __init__(self, body: Body, registry: SchemaRegistry, settings: Settings) -> None:
        self._required = body.required
        self._max_bytes = body.max_bytes or settings.max_body_bytes
        self._is_large = self._max_bytes > SPOOLING_THRESHOLD
        self._readers = {
            content.media_type: _ContentReader(content, registry, settings)
            for content in body.contents
        }

    async def read_into(self, values: dict[str, Any], req: Request) -> None:
        content_type = req.content_type or ""
        try:
            if self._is_large and (reader := self._spooling_reader(req, content_type)):
                upload, sent_bytes = await self._spooled(req, reader)
                if upload is not None:
                    values["body"] = await reader.read_upload(upload, sent_bytes)
                    return
                data = b""
            else:
                data = await req.read_body(self._max_bytes)
            req.raw_body = data
            if not data and not self._required:
                return
            if not data and not content_type:
                raise Invalid("it is required", keyword="required")
            reader = self._readers.get(content_type) or self._reader_for(content_type)
            req.body_type = reader.media_type
            sent_bytes = len(data)
            if data and _is_compressed(req):
                data = decompressed(data, self._max_bytes)
                req.hold_body(len(data))
                req.raw_body = data
            if reader.kind == "lines":
                values["body"] = await reader.read_upload(UploadedFile(data), sent_bytes)
            else:
                values["body"] = reader.read(data, content_type)
        except Invalid as error:
            raise error.bad_request("body field" if error.path else "body") from None

    def take_into(self, values: dict[str, Any], media_type: str | None, body: Any) -> None:
        try:
            if body is ABSENT or media_type is None:
                if self._required:
                    raise Invalid("it is required", keyword="required")
            elif len(write_json(body)) > self._max_bytes:
                raise too_large(self._max_bytes)
            else:
                values["body"] = self._readers[media_type].take(body)
        except Invalid as error:
            raise error.bad_request("argument" if error.path else "body") from None

    def _spooling_reader(self, req: Request, content_type: str) -> "_ContentReader | None":
        """None for a body that is small, or of a kind that is read whole."""
        size = req.content_length
        if size == 0 or (size and size <= _SMALL_BODY_BYTES and not _is_compressed(req)):
            return None
        if not size and not content_type and not req.get_header("Transfer-Encoding"):
            return None
        reader = self._readers.get(content_type) or self._reader_for(content_type)
        return reader if reader.takes_uploads else None

    async def _spooled(self, req: Request, reader: "_ContentReader") -> tuple[_Upload | None, int]:
        """With the number of bytes that were sent."""
        req.body_type, limit, sent_bytes = reader.media_type, self._max_bytes, 0

        async def sent() -> AsyncIterator[bytes]:
            nonlocal sent_bytes
            async for chunk in req.body_chunks(limit):
                sent_bytes += len(chunk)
                yield chunk

        chunks = decompressed_chunks(sent(), limit) if _is_compressed(req) else sent()
        upload = await receive_upload(req, chunks, limit, is_multipart=reader.kind == "multipart")
        return upload, sent_bytes

    def _reader_for(self, content_type: str) -> "_ContentReader":
        sent = MediaType.parse(content_type or "application/octet-stream")
        fits = {r: fit for r in self._readers.values() if (fit := _fit(r.declared, sent))}
        best = [reader for reader, fit in fits.items() if fit == max(fits.values())]
        if len(best) != 1:
            raise UnsupportedMediaType(f"The Content-Type must be {' or '.join(self._readers)}.")
        return best[0]


def _is_compressed(req: Request) -> bool:
    if b"content-encoding" not in (sent := req._asgi_headers) and b"transfer-encoding" not in sent:
        return False  # Nearly every body, at a fraction of the cost of `get_header`.
    coding = req.get_header("Content-Encoding", default="")
    if framing := req.get_header("Transfer-Encoding"):
        # A server undoes only the chunks.
        coding += "," + framing.lower().removesuffix("chunked")
    return bool(coding) and is_gzip(coding)


def _fit(declared: MediaType, sent: MediaType) -> tuple[int, ...] | None:
    """Greater is closer. A parameter may be left out, but only a charset or boundary may differ."""
    given = dict(sent.parameters)
    agree = {k: given[k].lower() == v.lower() for k, v in declared.parameters if k in given}
    if not declared.covers(sent) or not all(agree[k] for k in agree.keys() - _FREE_PARAMETERS):
        return None
    essence, agreed = declared.essence, sum(agree.values())
    return not declared.is_range, len(essence), agreed, agreed - len(declared.parameters)


class _ContentReader:
    def __init__(self, content: Content, registry: SchemaRegistry, settings: Settings) -> None:
        self.media_type = content.media_type
        self.declared = MediaType.parse(content.media_type)
        self.kind = content.kind
        self._is_file = content.kind == "binary" and content.type is UploadedFile
        self.takes_uploads = self._is_file or content.kind in ("multipart", "lines")
        self._content = content
        self._registry = registry
        self._settings = settings
        self._codec = registry.codec(content) if content.schema else None

    @cached_property
    def _coercer(self) -> Coercer:
        return Coercer(self._content, self._registry, self._settings.max_nesting)

    @cached_property
    def _form(self) -> Form:
        return Form(self._coercer, self._content.encodings)

    @cached_property
    def _part_headers(self) -> dict[str, PartHeaders]:
        encodings = self._content.encodings.items()
        return {name: PartHeaders(how, self._registry) for name, how in encodings if how.headers}

    def take(self, value: Any) -> Any:
        assert self._codec
        return self._codec.decode(value)

    async def read_upload(self, upload: _Upload, sent_bytes: int) -> Any:
        held_bytes = self._settings.max_body_bytes
        if isinstance(upload, list):
            fields = self._form.multipart_fields(upload, held_bytes, self._part_headers)
            return self._coercer.decode(self._form.whole(fields))
        if self._codec:
            max_items = max(self._settings.max_body_values // _VALUES_PER_ITEM, sent_bytes)
            return await read_items(upload, self._content, self._codec, held_bytes, max_items)
        check_length(self._content, upload.size)
        return upload

    def read(self, data: bytes, content_type: str) -> Any:
        if (codec := self._codec) is None:
            check_length(self._content, len(data))
            if self.declared.is_json and not self._is_file:  # It is passed through.
                check_syntax(data)
            label = content_type or UploadedFile.content_type
            return UploadedFile(data, None, label) if self._is_file else data
        match self._content.kind:
            case "json":
                if not data:
                    raise Invalid("it is required", keyword="required")
                # JSON is UTF-8 by RFC 8259, and clients do label it with their usual charset.
                if self.declared.parameters and self.declared.charset not in (None, "utf-8"):
                    charset = charset_of(content_type, self.declared)
                    data = data if charset == "utf-8" else decoded_text(data, charset).encode()
                return codec.read(data)
            case "binary" | "events" | "lines":
                return data
            case "text":
                text = decoded_text(data, charset_of(content_type, self.declared))
                return self._coercer.decode(text)
            case "multipart":
                (parts := PartReader(content_type)).write(data)
                fields = self._form.multipart_fields(parts.finish(), len(data), self._part_headers)
            case "form":
                charset = charset_of(content_type, self.declared)
                if re.match(r"utf-?(16|32)", charset):
                    raise UnsupportedMediaType(f"A form cannot be in {charset}; send UTF-8.")
                fields = Fields.of_query(decoded_text(data, charset), charset)
            case kind:
                assert_never(kind)
        return self._coercer.decode(self._form.whole(fields))
