"""URL-encoded and multipart forms."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from apivow.common.media_types import TEXT, MediaType
from apivow.common.outlines import Outline
from apivow.common.settings import SPOOLING_THRESHOLD
from apivow.runtime.declarations import Encoding
from apivow.runtime.errors import Invalid, PayloadTooLarge
from apivow.runtime.requests.coercion import Coercer, JsonText, Parsed
from apivow.runtime.requests.escapes import charset_of, decoded_text
from apivow.runtime.requests.fields import Fields, is_member_key
from apivow.runtime.requests.multipart import Part
from apivow.runtime.requests.part_headers import PartHeaders
from apivow.runtime.requests.styles import from_fields, unchanged
from apivow.runtime.values.models import UploadedFile
from apivow.runtime.values.spool import TINY_FILE_BYTES, Spool, SpooledFile

_PLAIN = Encoding("form")
_BYTES = MediaType("application/octet-stream")


class _Place(NamedTuple):
    """What a part's name and Content-Type settle."""

    name: str
    outline: Outline
    each: Outline
    """That of an item, if it is a list."""
    label: MediaType | None
    allowed: list[MediaType]


class Form:
    """Reads an object whose members are sent as fields."""

    def __init__(self, coercer: Coercer, encodings: Mapping[str, Encoding]) -> None:
        self._outline = outline = coercer.outline
        self._max_nesting = coercer.max_nesting
        self._encodings = encodings
        self._bracketed_names = sorted((n for n in outline.properties if "[" in n), reverse=True)
        self._content_types = {
            name: [MediaType.parse(text) for text in encoding.content_types]
            for name, encoding in encodings.items()
        }

    def members(self, fields: Fields, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        """Each property as it was sent. An object may come in brackets or as JSON."""
        nested: dict[str, list[tuple[str, Any]]] = {}
        for key, value in pairs:
            if key[-1:] == "]" and (name := self.property_for(key)) != key:
                nested.setdefault(name, []).append((key, value))
            elif key not in nested:
                nested[key] = []
        sent: dict[str, Any] = {}
        for name, inner in nested.items():
            encoding, outline = self._encodings.get(name, _PLAIN), self._outline.member(name)
            try:
                if inner and name in fields.values:
                    raise Invalid("it is given in two different ways")
                sent[name] = (
                    fields.tree(name, inner, self._max_nesting)
                    if inner
                    else from_fields(fields, name, encoding.style, encoding.explode, outline)
                )
            except Invalid as error:
                raise Invalid(error.reason, name, *error.path) from None
        return sent

    def whole(self, fields: Fields) -> dict[str, Any]:
        """As `members`, but an object may also come exploded among the other fields."""
        outline, sent = self._outline, self.members(fields, fields.pairs)
        for name in sorted(outline.properties - sent.keys()):
            member = outline.member(name)
            if member.is_object and self._encodings.get(name, _PLAIN) == _PLAIN:
                keys = (member.properties - outline.properties) & sent.keys()
                if keys and (not outline.allows_other_keys or self._is_required(name)):
                    sent[name] = {key: sent.pop(key) for key in sorted(keys)}
        return sent

    def multipart_fields(
        self, parts: Iterable[Part], max_text_bytes: int, headers: Mapping[str, PartHeaders]
    ) -> Fields:
        pairs, room = [], max_text_bytes
        places: dict[tuple[str, str], _Place] = {}
        for part in parts:
            if part.filename == "" and not part.size:
                continue  # A browser sends this for a file input that was left empty.
            if not (place := places.get(key := (part.name, part.content_type))):
                place = places[key] = self._place_of(part)
            try:
                own = headers[place.name].checked(part) if place.name in headers else {}
                pairs.append((part.name, value := self._part_value(part, place, room, own)))
            except Invalid as error:
                raise Invalid(error.reason, part.name) from None
            if not (isinstance(value, Parsed) and isinstance(value.value, UploadedFile)):
                room -= part.size
        return Fields(pairs, unchanged)

    def property_for(self, key: str) -> str:
        """The one that a key such as `photos[0][file]` belongs to."""
        if not key.endswith("]") or key in self._outline.properties:
            return key
        for name in (*self._bracketed_names, key.partition("[")[0]):
            if name and is_member_key(key, name, self._max_nesting):
                is_declared = name in self._outline.properties
                return name if is_declared or self._outline.member(name).may_nest else key
        return key

    def _is_required(self, name: str) -> bool:
        return any(name in part.get("required", ()) for part in self._outline.parts)

    def _place_of(self, part: Part) -> _Place:
        name = self.property_for(part.name)
        outline = self._outline.member(name)
        rest = part.name[len(name) + 1 : -1]
        steps = rest.split("][", self._max_nesting) if part.name != name else ()
        for step in steps:
            outline = outline.item() if "array" in outline.types else outline.member(step)
        label = MediaType.parse(part.content_type) if part.content_type else None
        is_own = not steps or all(not step or step.isdigit() for step in steps)
        allowed = self._content_types.get(name, []) if is_own else []
        each = outline.item() if "array" in outline.types else outline
        return _Place(name, outline, each, label, allowed)

    def _part_value(self, part: Part, place: _Place, room: int, headers: dict[str, str]) -> Any:
        name, outline, each, label, allowed = place
        is_file = _is_file(part, place)
        # A browser cannot label a field that is no file.
        if allowed and (label or is_file) and not _is_among(label or TEXT, allowed):
            raise Invalid(f"its Content-Type must be {' or '.join(map(str, allowed))}")
        if is_file:
            return Parsed(_file(part, each, headers))
        if part.size > room:
            raise PayloadTooLarge("The fields that are not files are larger than the limit.")
        charset = charset_of(part.content_type, allowed[0] if len(allowed) == 1 else None)
        text = decoded_text(part.data, charset)
        is_quoted = self._encodings.get(name, _PLAIN).style == "json" and text.startswith('"')
        if label and label.is_json and (outline.types != {"string"} or is_quoted):
            return JsonText(text)
        return Parsed(text) if label and label.is_json else text


def _file(part: Part, outline: Outline, headers: dict[str, str]) -> UploadedFile:
    label = part.content_type or "text/plain"
    if not isinstance(part.store, Spool) or part.size <= TINY_FILE_BYTES:
        return UploadedFile(part.data, part.filename, label, headers)
    file = SpooledFile(part.store, part.start, part.size, part.filename, label, headers=headers)
    return file.judged_by(outline)


def _is_file(part: Part, place: _Place) -> bool:
    _, outline, each, label, allowed = place
    types = each.types
    if part.filename is not None:
        return outline.is_file or not types
    if label and label.is_json:
        stands_for_none = {b"null": "null", b"[]": "array"}.get(
            part.data if part.size < 5 else b""
        ) in outline.types
        return outline.is_file and not stands_for_none and "object" not in types
    if outline.is_file or types:
        return outline.is_file
    labels = [label] if label else allowed
    return not all(map(TEXT.covers, labels)) or not (
        (label and label.charset) or (part.size <= SPOOLING_THRESHOLD and _is_utf8(part.data))
    )


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _is_among(label: MediaType, allowed: list[MediaType]) -> bool:
    """Whatever else a file is, it is a stream of bytes."""
    return any(pattern.covers(label) or pattern == _BYTES for pattern in allowed)
