"""A request's `Content-Encoding`."""

import zlib

from apivow.runtime.errors import Invalid, UnsupportedMediaType
from apivow.runtime.requests.budget import too_large

_GZIP = zlib.MAX_WBITS + 16
_MAX_MEMBERS = 16


def decompressed(data: bytes, content_encoding: str, limit: int) -> bytes:
    """Stops at the limit, however much the data would grow."""
    codings = [coding.strip() for coding in content_encoding.lower().split(",")]
    codings = [coding for coding in codings if coding not in ("", "identity")]
    if not codings:
        return data
    if codings not in (["gzip"], ["x-gzip"]):
        message = "The Content-Encoding must be gzip, or none."
        raise UnsupportedMediaType(message, headers={"Accept-Encoding": "gzip"})
    whole = b""
    for _ in range(_MAX_MEMBERS):
        member = zlib.decompressobj(_GZIP)
        try:
            whole += member.decompress(data, limit + 1 - len(whole))
        except zlib.error:
            raise Invalid("it is not gzip data") from None
        if len(whole) > limit:
            raise too_large(limit)
        if not member.eof:
            raise Invalid("its gzip data is cut short")
        if not (data := member.unused_data):
            return whole
    raise Invalid(f"it has more than the limit of {_MAX_MEMBERS} gzip members")
