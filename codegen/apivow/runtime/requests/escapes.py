"""Percent-escapes and charsets, undone at a cost in step with the text's length."""

import re

from apivow.common.media_types import MediaType
from apivow.runtime.errors import Invalid, UnsupportedMediaType

STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
# Python has codecs, such as `punycode`, that no client should get to choose.
_CHARSETS = re.compile(
    r"utf-?(8|16|32)([lb]e)?|(us-)?ascii|iso[_-]?8859[_-]\d\d?|latin-?1|(windows-|cp)125\d"
    r"|koi8-[ru]|shift[_-]jis|euc-(jp|kr)|gb(k|2312|18030)|big5"
)


def charset_of(content_type: str, declared: MediaType | None = None) -> str:
    """The one that was sent, or else the one that the spec declares, or else UTF-8."""
    sent = MediaType.parse(content_type).charset if ";" in content_type else None
    usual = (declared and declared.charset) or "utf-8"
    if sent and sent != usual and not _CHARSETS.fullmatch(sent):
        raise _unsupported()
    return sent or usual


def decoded_text(data: bytes, charset: str) -> str:
    try:
        return data.decode(charset)
    except LookupError:
        raise _unsupported() from None
    except UnicodeDecodeError:
        raise Invalid(f"it is not {charset.upper()}") from None


def percent_decoded(text: str, charset: str = "utf-8") -> str:
    if "%" not in text:
        return text
    # urllib's `unquote` makes an object of each escape, and a form can hold millions.
    data = STRAY_PERCENT.sub("%25", text).encode(charset)
    data = data.replace(b"\\", b"\\\\").replace(b"%", b"\\x")
    return decoded_text(data.decode("unicode_escape").encode("latin-1"), charset)


def _unsupported() -> UnsupportedMediaType:
    return UnsupportedMediaType("The charset is not supported; send UTF-8.")
