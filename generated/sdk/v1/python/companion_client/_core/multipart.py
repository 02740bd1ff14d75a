"""The parts of a `multipart/form-data` body."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from .ambiguities import Place, UnsendableError, check_field, check_key, round_trips
from .files import Piece, UploadedFile, piece_of_file
from .media_types import JSON, MediaType
from .styles import as_pairs, json_text, piece_of

Part: TypeAlias = tuple[bytes, Piece]
"""Its headers' lines, and its content."""
_HEADER_LINE = re.compile(r"[\w!#$%&'*+.^`|~-]+: [\t -~]*", re.ASCII)
_QUOTED = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "\\\\"})


def parts_of(
    value: Mapping[str, Any],
    place: Place,
    encodings: Mapping[str, Sequence[Any]],
    headers: Mapping[str, Any],
) -> Iterator[tuple[Piece, ...]]:
    if unknown := headers.keys() - value.keys():
        raise ValueError(
            f"`part_headers` names {min(unknown)!r}, which the form does not have."
        )
    for name, item in value.items():
        check_key(name, place)
        style, explode, *labels = encodings.get(name, ("form", True))
        parts = _field(name, item, place.member(name), style, explode, "".join(labels))
        given = headers.get(name, {})
        in_turn = [given] * len(parts) if isinstance(given, Mapping) else given
        if len(in_turn) != len(parts):
            raise ValueError(
                f"`part_headers` needs one item for each part of {name!r}."
            )
        for (head, data), own in zip(parts, in_turn, strict=True):
            yield (
                head + b"".join(map(_header_line, own.items())) + b"\r\n",
                data,
                b"\r\n",
            )


def _header_line(header: tuple[str, str]) -> bytes:
    if not _HEADER_LINE.fullmatch(line := ": ".join(header)):
        raise ValueError(f"A part cannot carry the header {header[0]!r} as it is.")
    return f"{line}\r\n".encode()


def _field(
    name: str, value: Any, place: Place, style: str, explode: bool, label: str
) -> list[Part]:
    if _holds_file(value):
        return list(_with_files(name, value, place, label))
    if style == "json":
        return [_part(name, json_text(value).encode(), label or JSON.essence)]
    if style == "deepObject" or not explode:
        check_field(value, place, style, explode, ",")
        return [
            _part(key, text.encode())
            for key, text in as_pairs(name, value, style, explode, str)
        ]
    items = value if isinstance(value, list) else [value]
    try:
        check_field(value, place, style, explode)
        is_flat = not any(item is None or isinstance(item, list) for item in items)
        is_clear = bool(label) or (is_flat and round_trips(value, place))
    except UnsendableError:
        if label:
            raise
        is_clear = False
    if not is_clear:
        return [_part(name, json_text(value).encode(), JSON.essence)]
    return [_value_part(name, item, label) for item in items]


def _with_files(name: str, value: Any, place: Place, label: str) -> Iterator[Part]:
    """JSON cannot hold a file, so what is around one is written in brackets."""
    if isinstance(value, UploadedFile):
        is_unknown = value.content_type == UploadedFile.content_type
        media_type = label if label and is_unknown else value.content_type
        yield _part(name, piece_of_file(value), media_type, value.filename or "upload")
    elif isinstance(value, str) and place.types is None:
        yield _part(name, value.encode())
    elif not _holds_file(value):
        yield _part(name, json_text(value).encode(), JSON.essence)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not key or "[" in key or "]" in key:
                place.refuse(f"the key {key!r} cannot stand in brackets")
            yield from _with_files(f"{name}[{key}]", item, place.member(key), "")
    else:
        are_files = all(isinstance(item, UploadedFile) for item in value)
        may_be_one = place.takes_string("") or "[" in name
        is_clear = are_files and not (len(value) == 1 and may_be_one)
        for index, item in enumerate(value):
            key = name if is_clear else f"{name}[]" if are_files else f"{name}[{index}]"
            yield from _with_files(key, item, place.item(index), label)


def _holds_file(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(
            map(_holds_file, value.values() if isinstance(value, dict) else value)
        )
    return isinstance(value, UploadedFile)


def _value_part(name: str, value: Any, label: str) -> Part:
    charset = MediaType.parse(label).charset or "utf-8"
    usual = JSON.essence if isinstance(value, dict) else ""
    return _part(name, piece_of(value).encode(charset), label or usual)


def _part(name: str, data: Piece, media_type: str = "", filename: str = "") -> Part:
    if not name or not set(name).isdisjoint('"\r\n'):
        raise ValueError(f"A part cannot be called {name!r}.")
    head = f'Content-Disposition: form-data; name="{name.translate(_QUOTED)}"'
    head += f'; filename="{filename.translate(_QUOTED)}"' if filename else ""
    head += f"\r\nContent-Type: {' '.join(media_type.split())}" if media_type else ""
    return f"{head}\r\n".encode(), data
