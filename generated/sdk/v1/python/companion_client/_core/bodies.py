"""Request bodies, of every media type."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, assert_never
from uuid import uuid4

from .declarations import Body
from .media_types import MediaType
from .models import ABSENT
from .styles import as_pairs, json_text, text_of
from .values import UploadedFile, plain, typed

_QUOTED = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A", "\\": "\\\\"})


def body_value(body: Body, arguments: Mapping[str, Any]) -> Any:
    """As JSON with files in it, or ABSENT."""
    given = {
        name: arguments[argument]
        for argument, name in (
            {"body": ""} if body.fields is None else body.fields
        ).items()
        if arguments[argument] is not ABSENT
        and (arguments[argument] is not None or argument in body.nullable)
    }
    if not given and (body.fields is None or not body.required):
        return ABSENT
    value: Any = given[""] if body.fields is None else given
    if body.kind == "binary":
        return UploadedFile.of(value)
    return plain(typed(value, body.type, by_name=True))


def fill_ids(value: Any, steps: Sequence[str]) -> bool:
    """Adds each idempotency id that is missing. False if there is no place for one."""
    step, *rest = steps
    if step == "*":
        return isinstance(value, list) and all(fill_ids(item, rest) for item in value)
    if not isinstance(value, dict):
        return False
    if not rest and value.get(step) is None:
        value[step] = str(uuid4())
    return not rest or fill_ids(value.get(step), rest)


def encoded(body: Body, value: Any, content_type: str | None) -> tuple[str, bytes]:
    """The Content-Type and the content."""
    declared = content_type or (
        "" if MediaType.parse(body.media_type).is_range else body.media_type
    )
    match body.kind:
        case "json":
            return declared or "application/json", json_text(value).encode()
        case "text":
            text_type = content_type or f"{declared or 'text/plain'}; charset=utf-8"
            return text_type, text_of(value).encode()
        case "form":
            return declared, form_text(value, body.encodings).encode()
        case "multipart":
            start = f"--{uuid4().hex}"
            parts = (
                f"{start}\r\n".encode() + part for part in _parts(value, body.encodings)
            )
            content = b"".join([*parts, f"{start}--\r\n".encode()])
            return f"{body.media_type}; boundary={start[2:]}", content
        case "binary" | "events":
            return declared or value.content_type, value.data
        case kind:
            assert_never(kind)


def form_text(value: Mapping[str, Any], encodings: Mapping[str, Sequence[Any]]) -> str:
    pairs: list[tuple[str, str]] = []
    for name, item in value.items():
        style, explode = encodings.get(
            name, ("json" if isinstance(item, dict) else "form", True)
        )
        pairs += as_pairs(name, item, style, explode)
    return "&".join(map("=".join, pairs))


def _parts(
    value: Mapping[str, Any], encodings: Mapping[str, Sequence[Any]]
) -> Iterator[bytes]:
    for name, item in value.items():
        style, explode = encodings.get(name, ("form", True))
        if style == "json" or item is None:
            yield _part(name, json_text(item).encode(), "application/json")
        elif name in encodings:
            for key, text in as_pairs(name, item, style, explode, str):
                yield _part(key, text.encode())
        else:
            for part in item if isinstance(item, list) else [item]:
                if isinstance(part, UploadedFile):
                    yield _part(
                        name, part.data, part.content_type, part.filename or "upload"
                    )
                else:
                    kind = "application/json" if isinstance(part, dict | list) else ""
                    yield _part(name, text_of(part).encode(), kind)


def _part(name: str, data: bytes, media_type: str = "", filename: str = "") -> bytes:
    head = f'Content-Disposition: form-data; name="{name.translate(_QUOTED)}"'
    head += f'; filename="{filename.translate(_QUOTED)}"' if filename else ""
    head += f"\r\nContent-Type: {' '.join(media_type.split())}" if media_type else ""
    return b"%s\r\n\r\n%s\r\n" % (head.encode(), data)
