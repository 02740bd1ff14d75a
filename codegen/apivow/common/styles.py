"""OpenAPI's serialization styles. Values are escaped before delimiters are added."""

import json
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "%7C"}


def escaped(text: str) -> str:
    return quote(text, safe="")


def json_text(value: Any, *, ascii_only: bool = False) -> str:
    return json.dumps(
        value, separators=(",", ":"), ensure_ascii=ascii_only, allow_nan=False, default=text_of
    )


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:  # A short cut, for the headers of every response.
        return str(value)
    if hasattr(value, "__bytes__"):
        return bytes(value).decode()
    return "" if value is None else json_text(value)


def _pieces(value: Any, escape: Callable[[str], str]) -> list[str]:
    """A null among others is spelled out, since an empty piece would be read as text."""
    if isinstance(value, dict):
        value = [piece for pair in value.items() for piece in pair]
    if not isinstance(value, list):
        return [escape(text_of(value))]
    return ["null" if item is None else escape(text_of(item)) for item in value]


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
        yield escape(name), _DELIMITERS.get(style, ",").join(_pieces(value, escape))


def _items(value: Any, escape: Callable[[str], str]) -> list[str]:
    return _pieces(value, escape) if isinstance(value, list) else [escape(text_of(value))]
