"""The parts of a `multipart/form-data` body."""

import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from python_multipart.decoders import Base64Decoder, QuotedPrintableDecoder
from python_multipart.multipart import MAX_BOUNDARY_LENGTH, MultipartParser, parse_options_header

from apivow.common.media_types import MediaType
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.fields import MAX_FIELDS, too_many
from apivow.runtime.values.spool import Spool

_MAX_HEADER_BYTES = 1024 * 1024
_DECODERS = {b"base64": Base64Decoder, b"quoted-printable": QuotedPrintableDecoder}
# The parser would log each malformed form, which the client is told of anyway.
_SILENT = logging.getLogger(__name__)
_SILENT.disabled = True


@dataclass
class Part:
    name: str
    filename: str | None
    content_type: str
    """Empty if it has none."""
    store: Spool | io.BytesIO
    start: int = 0
    size: int = 0
    headers: Sequence[tuple[bytearray, bytearray]] = ()

    @property
    def data(self) -> bytes:
        store = self.store
        return store.read(self.start, self.size) if isinstance(store, Spool) else store.getvalue()

    def header(self, name: str) -> str | None:
        """As in HTTP, the lines of a repeated one are a list."""
        values = [value for own, value in self.headers if own.lower() == name.lower().encode()]
        return b",".join(values).decode("latin-1").strip(" \t") if values else None

    def write(self, data: bytes) -> int:
        self.size += self.store.write(data)
        return len(data)


class PartReader:
    """Takes a body in pieces. The parts go one after another into a spool, or else into memory."""

    def __init__(self, content_type: str, spool: Spool | None = None) -> None:
        self._boundary = dict(MediaType.parse(content_type).parameters).get("boundary", "")
        self._spool = spool
        self._parts: list[Part] = []
        self._headers: list[tuple[bytearray, bytearray]] = []
        self._header_bytes = 0
        self._writer: Any = None
        self._has_ended = False

    def write(self, data: bytes) -> None:
        try:
            self._parser.write(data)
        except UnicodeDecodeError:
            raise Invalid("a part's name or filename is not UTF-8") from None
        except ValueError as error:
            raise Invalid(f"it is not a multipart form: {error}") from None

    def finish(self) -> list[Part]:
        if not self._has_ended:
            raise Invalid("it has no closing boundary")
        del self._parser  # It refers to this reader, so the parts would wait for the collector.
        return self._parts

    @cached_property
    def _parser(self) -> MultipartParser:
        if not 0 < len(self._boundary) <= MAX_BOUNDARY_LENGTH:
            raise Invalid("its Content-Type has no usable boundary")
        parser = MultipartParser(
            self._boundary,
            {
                "on_header_begin": lambda: self._headers.append((bytearray(), bytearray())),
                "on_header_field": partial(self._extend, 0),
                "on_header_value": partial(self._extend, 1),
                "on_headers_finished": self._begin_part,
                "on_part_data": self._write_part,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )
        parser.logger = _SILENT
        return parser

    def _extend(self, side: int, data: bytes, start: int, end: int) -> None:
        self._headers[-1][side].extend(data[start:end])
        self._header_bytes += end - start
        if self._header_bytes > _MAX_HEADER_BYTES:
            raise too_many(_MAX_HEADER_BYTES, "bytes of parts' headers")

    def _begin_part(self) -> None:
        if len(self._parts) == MAX_FIELDS:
            raise too_many(MAX_FIELDS, "fields")
        headers = {bytes(name).lower(): bytes(value).strip(b" \t") for name, value in self._headers}
        lines, self._headers = self._headers, []
        _, options = parse_options_header(headers.get(b"content-disposition"))
        if b"name" not in options:
            raise ValueError("a part has no name")
        part = Part(
            options[b"name"].decode(),
            options[b"filename"].decode() if b"filename" in options else None,
            headers.get(b"content-type", b"").decode("latin-1"),
            self._spool or io.BytesIO(),
            self._spool.size if self._spool else 0,
            headers=lines,
        )
        self._parts.append(part)
        coding = headers.get(b"content-transfer-encoding", b"7bit").lower()
        if coding not in (b"binary", b"8bit", b"7bit", *_DECODERS):
            raise ValueError("a part has an unknown Content-Transfer-Encoding")
        self._writer = _DECODERS[coding](part) if coding in _DECODERS else part

    def _write_part(self, data: bytes, start: int, end: int) -> None:
        is_decoded = not isinstance(self._writer, Part)
        self._writer.write((data if is_decoded else memoryview(data))[start:end])

    def _end_part(self) -> None:
        if not isinstance(self._writer, Part):
            self._writer.finalize()

    def _end(self) -> None:
        self._has_ended = True
