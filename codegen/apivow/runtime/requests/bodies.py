"""Request bodies, of every media type."""

from typing import Any, assert_never

from apivow.common.media_types import essence_of
from apivow.common.settings import Settings
from apivow.runtime.declarations import Body, Content
from apivow.runtime.errors import Invalid, UnsupportedMediaType
from apivow.runtime.requests.budget import too_large
from apivow.runtime.requests.coercion import Coercer
from apivow.runtime.requests.forms import decoded_text, form_fields, multipart_fields
from apivow.runtime.requests.request import Request, escaped
from apivow.runtime.requests.styles import Fields
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.json_text import read_json, write_json
from apivow.runtime.values.models import ABSENT


class BodyReader:
    def __init__(self, body: Body, registry: SchemaRegistry, settings: Settings) -> None:
        self._required = body.required
        self._max_bytes = body.max_bytes or settings.max_body_bytes
        self._readers = {
            content.media_type: _ContentReader(content, registry, settings.max_nesting)
            for content in body.contents
        }

    async def read_into(self, values: dict[str, Any], req: Request) -> None:
        data = await req.read_body(self._max_bytes)
        if not data and not self._required:
            return
        content_type = req.content_type or ""
        try:
            if not data and not content_type:
                raise Invalid("it is required")
            reader = self._readers.get(content_type) or self._reader_for(content_type)
            req.body_type = reader.media_type
            values["body"] = reader.read(data, content_type)
        except Invalid as error:
            raise error.bad_request("body field" if error.path else "body") from None

    def take_into(self, values: dict[str, Any], media_type: str | None, body: Any) -> None:
        try:
            if body is ABSENT or media_type is None:
                if self._required:
                    raise Invalid("it is required")
            elif len(write_json(body)) > self._max_bytes:
                raise too_large(self._max_bytes)
            else:
                values["body"] = self._readers[media_type].take(body)
        except Invalid as error:
            raise error.bad_request("argument" if error.path else "body") from None

    def _reader_for(self, content_type: str) -> "_ContentReader":
        essence = essence_of(content_type) or "application/octet-stream"
        kind, _, subtype = essence.partition("/")
        suffixed = f"{kind}/*+{subtype.rpartition('+')[2]}"
        for pattern in (essence, suffixed, f"{kind}/*", "*/*"):
            if pattern in self._readers:
                return self._readers[pattern]
        raise UnsupportedMediaType(f"The Content-Type must be {' or '.join(self._readers)}.")


class _ContentReader:
    def __init__(self, content: Content, registry: SchemaRegistry, max_nesting: int) -> None:
        self.media_type = content.media_type
        self._content = content
        self._codec = registry.codec(content) if content.schema else None
        schemas = [] if content.kind == "json" else [registry.definitions.get(content.schema)]
        self._coercer = Coercer(schemas, registry, max_nesting)

    def take(self, value: Any) -> Any:
        assert self._codec
        return self._codec.decode(value)

    def read(self, data: bytes, content_type: str) -> Any:
        codec, coercer = self._codec, self._coercer
        if codec is None:
            return data
        match self._content.kind:
            case "json":
                if not data:
                    raise Invalid("it is required")
                return codec.decode(read_json(data, coercer.max_nesting))
            case "binary" | "events":
                codec.check(data.decode("latin-1"))
                return data
            case "text":
                return coercer.decode(decoded_text(data, content_type), codec)
            case "multipart":
                fields = multipart_fields(data, content_type, coercer)
            case "form":
                fields = Fields.of_query(escaped(data))
            case kind:
                assert_never(kind)
        return coercer.decode(form_fields(fields, coercer, self._content.encodings), codec)
