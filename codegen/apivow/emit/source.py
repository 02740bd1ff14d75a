"""Values and text as Python source. A spec's text reaches generated code only through here."""

import re
from decimal import Decimal
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any

# By code point, not `isprintable`, which changes with Python's Unicode tables.
_INVISIBLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\xa0\xad\u061c\u200b-\u200f\u2028-\u202f\u2060-\u206f\ufeff]"
)
_LARGEST_WHOLE = 2**128
"""Up to here, a number such as `1e20` may be an integer's default."""


class Code(str):
    """Source that needs no quoting."""


def literal(value: Any) -> Code:
    match value:
        case Code():
            return value
        case str():
            return quoted(value)
        case list() | tuple():
            return Code(f"[{', '.join(map(literal, value))}]")
        case dict():
            pairs = (f"{literal(key)}: {literal(item)}" for key, item in value.items())
            return Code(f"{{{', '.join(pairs)}}}")
        case float() if value.is_integer() and abs(value) <= _LARGEST_WHOLE:
            return Code(int(Decimal(repr(value))))
        case _:
            return Code(repr(value))


def quoted(text: str) -> Code:
    return Code(_visible(encode_basestring(text)))


def call(function: str, *arguments: Any, **keywords: Any) -> Code:
    """Keywords that are None or empty are left out."""
    given = {key: value for key, value in keywords.items() if value not in (None, [], (), {})}
    named = (f"{key}={literal(value)}" for key, value in given.items())
    return Code(f"{function}({', '.join([*map(literal, arguments), *named])})")


@lru_cache(maxsize=2**16)
def docstring(text: str, indent: int = 4) -> Code:
    lines = [line.rstrip() for line in text.strip().replace("\r\n", "\n").expandtabs(4).split("\n")]
    body = _visible("\n".join(lines).replace("\\", "\\\\")).replace('"""', r"\"\"\"")
    body = re.sub(r"\n(?=.)", "\n" + " " * indent, body)
    end = "\n" + " " * indent if len(lines) > 1 else " " * body.endswith('"')
    return Code(f'"""{body}{end}"""')


def _visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)
