"""The parts of a `multipart/form-data` body."""

import logging
import re
from typing import Any, NamedTuple

from python_multipart import FormParser
from python_multipart.multipart import MAX_BOUNDARY_LENGTH, Field, File

from apivow.common.media_types import MediaType
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.fields import MAX_FIELDS, too_many

_MAX_HEADER_BYTES = 1024 * 1024
# The parser would log each malformed form, which the client is told of anyway.
_SILENT = logging.getLogger(__name__)
_SILENT.disabled = True


class Part(NamedTuple):
    name: str
    filename: str | None
    content_type: str
    """Empty if it has none."""
    data: bytes


def parts_of(body: bytes, content_type: str) -> list[Part]:
    boundary = dict(MediaType.parse(content_type).parameters).get("boundary", "")
    _check_headers(body, boundary)
    parts: list[Part] = []
    endings: list[None] = []

    def add(part: Any, filename: str | None, data: bytes) -> None:
        parts.append(Part(part.field_name.decode(), filename, part.content_type or "", data))

    def add_field(field: Field) -> None:
        add(field, None, field.value or b"")

    def add_file(file: File) -> None:
        file.file_object.seek(0)
        add(file, (file.file_name or b"").decode(), file.file_object.read())

    try:
        form = FormParser(
            "multipart/form-data",
            add_field,
            add_file,
            on_end=lambda: endings.append(None),
            boundary=boundary,
            config={"MAX_MEMORY_FILE_SIZE": len(body), "UPLOAD_ERROR_ON_BAD_CTE": True},
        )
        assert form.parser
        form.logger = form.parser.logger = _SILENT
        form.write(body)
    except UnicodeDecodeError:
        raise Invalid("a part's name or filename is not UTF-8") from None
    except ValueError as error:
        raise Invalid(f"it is not a multipart form: {error}") from None
    if not endings:
        raise Invalid("it has no closing boundary")
    return parts


def _check_headers(body: bytes, boundary: str) -> None:
    """The parser skims a part's data, but takes its headers a byte at a time."""
    if not 0 < len(boundary) <= MAX_BOUNDARY_LENGTH:
        raise Invalid("its Content-Type has no usable boundary")
    # RFC 2046 lets spaces follow a boundary.
    starts = re.finditer(rb"--%b[ \t]*+\r\n" % re.escape(boundary.encode()), body)
    size = 0
    for count, start in enumerate(starts):
        if count == MAX_FIELDS:
            raise too_many(MAX_FIELDS, "fields")
        blank_line = body.find(b"\r\n\r\n", start.start())
        size += (len(body) if blank_line < 0 else blank_line) - start.end()
        if size > _MAX_HEADER_BYTES:
            raise too_many(_MAX_HEADER_BYTES, "bytes of parts' headers")
