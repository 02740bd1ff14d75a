"""Which media type stands for which, in a body or in one of its parts."""

from collections.abc import Sequence
from typing import Literal, assert_never

from apivow.common.media_types import JSON, TEXT, MediaType
from apivow.contract.model import Content
from apivow.contract.nodes import Schema
from apivow.contract.schemas import JSON_TYPES, Schemas, is_file


def reading_of(content: Content) -> Literal["values", "text", "bytes", "events"]:
    """What its schema describes, which decides how it is compared."""
    match content.kind:
        case "json" | "lines":
            return "values"
        case "text" | "form" | "multipart":
            return "text"
        case "binary":
            return "bytes"
        case "events":
            return "events"
        case _:
            assert_never(content.kind)


def namesakes(old: Content, news: Sequence[Content], *, is_sent_by_client: bool) -> list[Content]:
    """A receiver takes a media type with more parameters than it names, but no other values."""
    was = identity(old.media_type)
    alike = [new for new in news if new.media_type.essence == old.media_type.essence]
    if equal := [new for new in alike if identity(new.media_type) == was]:
        return equal
    if is_sent_by_client:
        return [new for new in alike if identity(new.media_type) <= was][:1]
    return [new for new in alike if was <= identity(new.media_type)]


def narrowest_covering(content: Content, ranges: Sequence[Content]) -> list[Content]:
    covering = (wider for wider in ranges if is_within(content, wider))
    return sorted(covering, key=lambda wider: wider.media_type.essence.count("*"))[:1]


def rivals(old: Content, olds: Sequence[Content], news: Sequence[Content]) -> list[Content]:
    """The first new media type that differs from an old one only in parameters or in range."""
    known = {content.media_type for content in olds}
    alike = (
        new
        for new in news
        if new.media_type.essence == old.media_type.essence
        or is_within(new, old)
        or is_within(old, new)
    )
    return [new for new in alike if new.media_type not in known][:1]


def is_within(content: Content, wider: Content) -> bool:
    return wider.media_type.is_range and wider.media_type.covers(content.media_type)


def identity(media_type: MediaType) -> frozenset[tuple[str, str]]:
    """Text is UTF-8 unless it says otherwise."""
    parameters = {"charset": "utf-8", **dict(media_type.parameters)}
    return frozenset({("", media_type.essence), *parameters.items()})


def uncovered(types: Sequence[MediaType], others: Sequence[MediaType]) -> str:
    return ", ".join(
        str(type_) for type_ in types if not any(other.covers(type_) for other in others)
    )


def usual_part_type(field: list[Schema], schemas: Schemas) -> MediaType:
    """What a part is where its encoding names no type. A file may then be of any."""
    items = schemas.annotation("items", *field)
    field = field if items is None else [items]
    types = schemas.types(*field)
    if types == JSON_TYPES or any(map(is_file, schemas.parts(*field))):
        return MediaType("*/*")
    return JSON if "object" in types else TEXT
