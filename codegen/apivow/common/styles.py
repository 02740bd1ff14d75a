"""OpenAPI's serialization styles. Values are escaped before delimiters are added."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from secrets import token_hex
from typing import Any
from urllib.parse import quote

DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}
BRACKETS = re.compile(r"(?:\[[^\[\]]*+\])++")
INDEX = re.compile(r"[0-9]{1,9}")
_NUMBER = re.compile(r"-?[0-9]{1,400}(?:\.[0-9]{1,400})?(?:[eE][-+]?[0-9]{1,4})?")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_BOOLEANS = {"true", "false", "1", "0"}


def escaped(text: str) -> str:
    return quote(text, safe="")


def json_text(value: Any, *, ascii_only: bool = False) -> str:
    """A Decimal is written as a number, digit for digit."""
    marks: list[str] = []

    def default(other: Any) -> str:
        if not isinstance(other, Decimal):
            return text_of(other)
        if not marks:
            marks.append(token_hex(16))
        return marks[0] + text_of(other)

    text = json.dumps(
        value, separators=(",", ":"), ensure_ascii=ascii_only, allow_nan=False, default=default
    )
    return re.sub(f'"{marks[0]}([^"]+)"', r"\1", text) if marks else text


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:  # A short cut, for the headers of every response.
        return str(value)
    if isinstance(value, Decimal):
        if not value.is_finite():
            raise ValueError("JSON has no infinity and no NaN.")
        return str(value)
    if hasattr(value, "__bytes__"):
        return bytes(value).decode()
    return "" if value is None else json_text(value)


def piece_of(value: Any) -> str:
    """A null is spelled out, since an empty piece would be read as text."""
    return "null" if value is None else text_of(value)


def type_read(text: str, types: Collection[str], *, is_string: bool) -> str:
    """Which of some JSON types the text stands for, with `number` for an integer too.

    If it is valid as a string, it stands for something else only if that spells back as it.
    """
    if ("integer" in types or "number" in types) and _NUMBER.fullmatch(text):
        if not is_string or _PLAIN_INTEGER.fullmatch(text):
            return "number"
        is_exact = "number" in types and "e" not in text and repr(float(text)) == text
        return "number" if is_exact else "string"
    if is_string:
        return "boolean" if "boolean" in types and text in ("true", "false") else "string"
    if "boolean" in types and text.lower() in _BOOLEANS:
        return "boolean"
    kind = "null" if text == "null" else {"{": "object", "[": "array"}.get(text[:1], "string")
    return kind if kind in types else "string"


def is_spread(style: str, explode: bool) -> bool:
    """Whether an object's members stand among the other fields of a query or a cookie."""
    return explode and style not in ("deepObject", "json")


def _pieces(value: Any, escape: Callable[[str], str]) -> list[str]:
    if isinstance(value, dict):
        value = [piece for pair in value.items() for piece in pair]
    return _items(value, escape)


def as_text(name: str, value: Any, style: str, explode: bool, escape: Callable[[str], str]) -> str:
    """For a path or a header."""
    if style == "json":
        return escape(json_text(value, ascii_only=True))
    if style == "matrix":
        return "".join(f";{key}={text}" for key, text in as_pairs(name, value, "form", explode))
    start = "." if style == "label" else ""
    pieces = _pieces(value, escape)
    if explode and start:
        pieces = [piece.replace(".", "%2E") for piece in pieces]
    if explode and isinstance(value, dict):
        pieces = [f"{key}={text}" for key, text in zip(pieces[::2], pieces[1::2], strict=True)]
    return start + ((explode and start) or ",").join(pieces)


def as_pairs(
    name: str, value: Any, style: str, explode: bool, escape: Callable[[str], str] = escaped
) -> Iterator[tuple[str, str]]:
    """For a query, a cookie or a form."""
    if style == "json":
        yield escape(name), escape(json_text(value))
    elif style == "deepObject" and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from as_pairs(f"{name}[{key}]", item, style, explode, escape)
    elif explode and isinstance(value, dict):
        for key, item in value.items():
            yield from ((escape(key), piece) for piece in _items(item, escape))
    elif explode:
        yield from ((escape(name), piece) for piece in _items(value, escape))
    else:
        delimiter = escape(DELIMITERS[style]) if style in DELIMITERS else ","
        yield escape(name), delimiter.join(_pieces(value, escape))


def _items(value: Any, escape: Callable[[str], str]) -> list[str]:
    return [escape(piece_of(item)) for item in (value if isinstance(value, list) else [value])]
