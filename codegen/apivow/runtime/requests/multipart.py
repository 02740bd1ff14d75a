"""The parts of a `multipart/form-data` body."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from python_multipart.decoders import Base64Decoder, QuotedPrintableDecoder
from python_multipart.multipart import MAX_BOUNDARY_LENGTH, parse_options_header

from apivow.common.media_types import MediaType
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.fields import MAX_FIELDS, too_many
from apivow.runtime.values.spool import Spool

_MAX_HEADERS, _MAX_HEAD_BYTES = 8, 34 * 1024
"""Of one part."""
_MAX_HEADER_BYTES = 1024 * 1024
_SLICE_BYTES = 64 * 1024
_AFTER_BOUNDARY = re.compile(rb"\r\n|--|[ \t]|[\r-]?\Z")
_HEADER = re.compile(rb"\r\n([\w!#$%&'*+.^`|~-]++):[ \t]*+([^\r\n]*+)")
_HEAD = re.compile(rb"[ \t]*+(?:%b)*+" % _HEADER.pattern)
_BASE64 = re.compile(rb"[A-Za-z0-9+/]*+=*+")
_USUAL_DISPOSITION = re.compile(rb'form-data; name="([^"\\]*)"(?:; filename="([^"\\]*)")?')


class _Base64Decoder(Base64Decoder):
    """The library would count line breaks among the groups of four, and skip what is not base64."""

    _last = b""

    def write(self, data: bytes) -> int:
        data = data.translate(None, b" \t\r\n")
        if not _BASE64.fullmatch(self._last + data):
            raise ValueError("a part is not valid base64")
        self._last = data[-1:] or self._last
        return super().write(data)


_DECODERS = {b"base64": _Base64Decoder, b"quoted-printable": QuotedPrintableDecoder}


@dataclass(slots=True)
class Part:
    name: str
    filename: str | None
    content_type: str
    """Empty if it has none."""
    store: Spool | io.BytesIO
    start: int
    headers: list[tuple[bytes, bytes]]
    size: int = 0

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
    """Takes a body in pieces. The parts go one after another into a spool, or else into memory.

    python-multipart's own parser makes a dozen calls for each part, and takes three times as long.
    """

    def __init__(self, content_type: str, spool: Spool | None = None) -> None:
        boundary = dict(MediaType.parse(content_type).parameters).get("boundary", "")
        self._has_boundary = 0 < len(boundary) <= MAX_BOUNDARY_LENGTH
        self._delimiter = b"\r\n--" + boundary.encode("latin-1", "replace")
        self._spool = spool
        self._parts: list[Part] = []
        self._header_bytes = 0
        self._writer: Any = None
        self._unread, self._lead = b"", 0
        """What the next piece decides, and how much of that is a line break before content."""
        self._has_begun = self._has_ended = False

    def write(self, data: bytes) -> None:
        if not self._has_boundary:
            raise Invalid("its Content-Type has no usable boundary")
        try:
            # Joining a whole body to what is unread would hold it twice.
            for start in range(0, len(data), _SLICE_BYTES):
                if self._has_ended:
                    self._unread = self._unread or data[start : start + 1]
                elif not self._has_begun:
                    self._skip_preamble(self._unread + data[start : start + _SLICE_BYTES])
                elif self._unread:
                    self._read(self._unread + data[start : start + _SLICE_BYTES])
                else:
                    self._read(data, start)
                    break
        except UnicodeDecodeError:
            raise Invalid("a part's name or filename is not UTF-8") from None
        except ValueError as error:
            raise Invalid(f"it is not a multipart form: {error}") from None

    def finish(self) -> list[Part]:
        if not self._has_ended:
            raise Invalid("it has no closing boundary")
        if self._unread.strip():  # It was a line of some content, and the rest would be lost.
            raise Invalid("its closing boundary does not end its line")
        return self._parts

    def _skip_preamble(self, data: bytes) -> None:
        """Whatever stands before the first boundary, the part behind it is no preamble."""
        _, boundary, rest = data.partition(self._delimiter[2:])
        if boundary:
            self._has_begun = True
            self._read(self._delimiter + rest)
        else:
            self._unread = data[-len(self._delimiter) :]

    def _read(self, data: bytes, position: int = 0) -> None:
        # A part with no content may share one line break between its head and the next delimiter.
        start, view = position + self._lead, memoryview(data)
        while True:
            end = self._next_delimiter(data, position)
            if end > start:
                if not self._writer:
                    raise ValueError("its first boundary does not end its line")
                self._writer.write((view if type(self._writer) is Part else data)[start:end])
            head = end + len(self._delimiter)
            if data.startswith(b"--", head):
                self._end_part()
                self._has_ended, self._unread = True, data[head + 2 : head + 3]
                return
            blank = data.find(b"\r\n\r\n", head)
            if (len(data) if blank < 0 else blank) - head > _MAX_HEAD_BYTES:
                raise too_many(_MAX_HEAD_BYTES, "bytes of one part's headers")
            if blank < 0:
                self._unread, self._lead = data[end:], max(start - end, 0)
                return
            self._end_part()
            self._begin_part(data[head:blank])
            position, start = blank + 2, blank + 4

    def _next_delimiter(self, data: bytes, position: int) -> int:
        """Where one begins, or may once more has come. Failing both, the end of the data."""
        found = data.find(delimiter := self._delimiter, position)
        if found >= 0 and _AFTER_BOUNDARY.match(data, found + len(delimiter)):
            return found
        if found >= 0 and (later := self._whole_delimiter.search(data, found)):
            return later.start()
        found = data.rfind(b"\r", max(position, len(data) - len(delimiter)))
        return found if found >= 0 and delimiter.startswith(data[found:]) else len(data)

    @cached_property
    def _whole_delimiter(self) -> re.Pattern[bytes]:
        """Slow to make, so it is only for content whose lines start as a delimiter does."""
        return re.compile(b"%b(?:%b)" % (re.escape(self._delimiter), _AFTER_BOUNDARY.pattern))

    def _begin_part(self, head: bytes) -> None:
        if len(self._parts) == MAX_FIELDS:
            raise too_many(MAX_FIELDS, "fields")
        if not _HEAD.fullmatch(head):
            raise ValueError("a part has a malformed header")
        if len(lines := _HEADER.findall(head)) > _MAX_HEADERS:
            raise too_many(_MAX_HEADERS, "headers in one part")
        self._header_bytes += len(head) - len(lines) * len(b"\r\n: ")
        if self._header_bytes > _MAX_HEADER_BYTES:
            raise too_many(_MAX_HEADER_BYTES, "bytes of parts' headers")
        headers = {name.lower(): value.rstrip(b" \t") for name, value in lines}
        name, filename = _names_in(headers.get(b"content-disposition", b""))
        part = self._writer = Part(
            name.decode(),
            None if filename is None else filename.decode(),
            headers.get(b"content-type", b"").decode("latin-1"),
            self._spool or io.BytesIO(),
            self._spool.size if self._spool else 0,
            lines,
        )
        self._parts.append(part)
        coding = headers.get(b"content-transfer-encoding", b"7bit").lower()
        if coding in _DECODERS:
            self._writer = _DECODERS[coding](part)
        elif coding not in (b"7bit", b"8bit", b"binary"):
            raise ValueError("a part has an unknown Content-Transfer-Encoding")

    def _end_part(self) -> None:
        if self._writer and not isinstance(self._writer, Part):
            self._writer.finalize()


def _names_in(disposition: bytes) -> tuple[bytes, bytes | None]:
    """The field's and the file's."""
    if usual := _USUAL_DISPOSITION.fullmatch(disposition):
        return usual[1], usual[2]
    _, options = parse_options_header(disposition)
    if b"name" not in options:
        raise ValueError("a part has no name")
    return options[b"name"], options.get(b"filename")
