"""Request bodies, of every media type."""

from collections.abc import AsyncIterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, assert_never
from uuid import uuid4

from .ambiguities import Place, check_form, check_piece, without_nulls
from .declarations import Body, Operation, Options
from .files import Piece, StreamedFile, Upload, UploadedFile, is_file, piece_of_file
from .media_types import JSON, RECORD_SEPARATOR, TEXT, MediaType
from .models import ABSENT
from .multipart import parts_of
from .styles import as_pairs, is_spread, json_text, piece_of
from .values import ApiModel, plain, typed


def chosen_body(
    operation: Operation, arguments: Mapping[str, Any], label: str | None
) -> Body:
    """A label that is not declared goes on the usual body."""
    usual, *others = bodies = operation.bodies
    if not others:
        return usual
    body = usual
    if label and not (usual.kind == "binary" and is_file(arguments["body"])):
        wanted = MediaType.parse(label)
        declared = {MediaType.parse(other.media_type): other for other in bodies}
        alike = (own for own in declared if own.essence == wanted.essence)
        ranges = sorted(
            (own for own in declared if own.covers(wanted)), key=str, reverse=True
        )
        found = (
            wanted
            if wanted in declared
            else next(alike, None) or next(iter(ranges), None)
        )
        body = declared[found] if found else usual
    for other in bodies:
        for argument in _fields(other).keys() - _fields(body).keys():
            if arguments[argument] is not None and arguments[argument] is not ABSENT:
                raise TypeError(
                    f"{operation.name}() takes {argument!r} only with "
                    f"content_type={other.media_type!r}."
                )
    return body


def _fields(body: Body) -> Mapping[str, str]:
    return {"body": ""} if body.fields is None else body.fields


def body_value(body: Body, arguments: Mapping[str, Any]) -> Any:
    """As JSON with files in it, or ABSENT."""
    given = {
        name: arguments[argument]
        for argument, name in _fields(body).items()
        if arguments[argument] is not ABSENT
        and (arguments[argument] is not None or argument in body.nullable)
    }
    if not given and (body.fields is None or not body.required):
        if body.required:
            raise TypeError(f"A request in {body.media_type} needs `body`.")
        return ABSENT
    value: Any = given[""] if body.fields is None else {**body.constants, **given}
    if body.kind == "lines" and not (is_file(value) or isinstance(value, str)):
        return _lines(body, value)
    if body.kind in ("binary", "lines"):
        return UploadedFile.of(value)
    return plain(typed(value, body.type, by_name=True))


def _lines(body: Body, items: Any) -> UploadedFile:
    """A list is checked whole before anything is sent, and an iterator item by item."""
    start = RECORD_SEPARATOR.decode() * MediaType.parse(body.media_type).is_json_seq

    def line(item: Any) -> bytes:
        value = plain(typed(item, body.type, by_name=True))
        return f"{start}{json_text(value)}\n".encode()

    if isinstance(items, Mapping | ApiModel):
        raise TypeError(
            "A body in JSON Lines is a list or an iterator of items, not one item."
        )
    if isinstance(items, AsyncIterable):
        return StreamedFile(line(item) async for item in items)
    if isinstance(items, Sequence):
        return UploadedFile(b"".join(map(line, items)))
    return StreamedFile(map(line, items))


def fill_ids(value: Any, steps: Sequence[str], *, anew: bool) -> bool:
    """Adds each idempotency id that is missing, or all `anew`. False if one has no place."""
    step, *rest = steps
    if step == "*":
        return isinstance(value, list) and all(
            fill_ids(item, rest, anew=anew) for item in value
        )
    if not isinstance(value, dict):
        return False
    if not rest and (anew or value.get(step) is None):
        value[step] = str(uuid4())
    return not rest or fill_ids(value.get(step), rest, anew=anew)


def encoded(body: Body, value: Any, options: Options) -> tuple[str, bytes | Upload]:
    """The Content-Type and the content."""
    content_type = options.get("content_type")
    (declared, in_utf8), place = _parsed(body.media_type), Place(body.places, "")
    match body.kind:
        case "json":
            label = content_type or str(JSON if declared.is_range else in_utf8)
            charset = _parsed(label)[0].charset or "utf-8"
            return label, json_text(value, ascii_only=charset != "utf-8").encode(
                charset
            )
        case "text":
            check_piece(value, place)
            usual = (TEXT if declared.is_range else declared).with_charset(
                declared.charset or "utf-8"
            )
            label = content_type or str(usual)
            charset = MediaType.parse(label).charset or usual.charset or "utf-8"
            return label, piece_of(value).encode(charset)
        case "form":
            value = without_nulls(value, place, body.encodings)
            check_form(value, place, body.encodings)
            return content_type or str(in_utf8), form_text(
                value, body.encodings
            ).encode()
        case "multipart":
            start = f"--{uuid4().hex}"
            parts = parts_of(
                value, place, body.encodings, options.get("part_headers", {})
            )
            pieces = [
                piece for part in parts for piece in (f"{start}\r\n".encode(), *part)
            ]
            given = [pair for pair in in_utf8.parameters if pair[0] != "boundary"]
            label = str(MediaType(declared.essence, (*given, ("boundary", start[2:]))))
            return label, _content([*pieces, f"{start}--\r\n".encode()])
        case "binary" | "events" | "lines":
            usual_type = value.content_type if declared.is_range else body.media_type
            return content_type or usual_type, _content([piece_of_file(value)])
        case kind:
            assert_never(kind)


@lru_cache(256)
def _parsed(media_type: str) -> tuple[MediaType, MediaType]:
    """As it is written, and with UTF-8 for any charset that it names."""
    parsed = MediaType.parse(media_type)
    return parsed, parsed.with_charset(parsed.charset and "utf-8")


def _content(pieces: list[Piece]) -> bytes | Upload:
    whole = [piece for piece in pieces if isinstance(piece, bytes)]
    return b"".join(whole) if len(whole) == len(pieces) else Upload(pieces)


def form_text(value: Mapping[str, Any], encodings: Mapping[str, Sequence[Any]]) -> str:
    pairs: list[tuple[str, str]] = []
    for name, item in value.items():
        style, explode, *_ = encodings.get(name, ("form", True))
        is_json = isinstance(item, dict) and is_spread(style, explode)
        pairs += as_pairs(name, item, "json" if is_json else style, explode)
    return "&".join(map("=".join, pairs))
