"""Media types and ranges, as RFC 9110 writes them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, TypeAlias, assert_never

ContentKind: TypeAlias = Literal[
    "json", "form", "multipart", "text", "binary", "events", "lines"
]
"""How a body is read and written. It depends on the schema as well as the media type."""

RECORD_SEPARATOR = b"\x1e"
"""Starts each item of a JSON text sequence, by RFC 7464."""

_LINES = re.compile(
    r"[/+](x-)?(jsonl|ndjson|json-?lines|json-seq)$|^application/stream\+json$"
)
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PARAMETER = re.compile(r';\s*([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))')


def carried_by(kind: ContentKind) -> Literal["value", "items", "bytes", "events"]:
    """Only a value, or each of the items, is described by the schema's types, and has a model."""
    match kind:
        case "json" | "form" | "multipart" | "text":
            return "value"
        case "lines":
            return "items"
        case "binary":
            return "bytes"
        case "events":
            return "events"
        case _:
            assert_never(kind)


def essence_of(text: str) -> str:
    return text.partition(";")[0].strip().lower()


@dataclass(frozen=True)
class MediaType:
    essence: str
    """`type/subtype`, in lower case."""
    parameters: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str) -> "MediaType":
        if ";" not in text:
            return cls(essence_of(text))
        parameters = (
            (name.lower(), token or re.sub(r"\\(.)", r"\1", quoted))
            for name, quoted, token in _PARAMETER.findall(text)
        )
        folded = (
            (k, value.lower() if k == "charset" else value) for k, value in parameters
        )
        return cls(essence_of(text), tuple(sorted(folded)))

    def __str__(self) -> str:
        return self.essence + "".join(
            f"; {k}={_quoted(value)}" for k, value in self.parameters
        )

    @property
    def charset(self) -> str | None:
        return dict(self.parameters).get("charset")

    @property
    def is_json(self) -> bool:
        return self.essence.endswith(("/json", "+json")) and not self.is_json_lines

    @property
    def is_json_lines(self) -> bool:
        """By any of its names, or as a JSON text sequence."""
        return bool(_LINES.search(self.essence))

    @property
    def is_json_seq(self) -> bool:
        return self.essence.endswith("json-seq")

    @property
    def is_range(self) -> bool:
        return "*" in self.essence

    def covers(self, other: "MediaType") -> bool:
        return fnmatchcase(other.essence, self.essence)

    def with_charset(self, charset: str | None) -> "MediaType":
        others = [pair for pair in self.parameters if pair[0] != "charset"]
        own = [("charset", charset)] if charset else []
        return MediaType(self.essence, tuple(sorted([*others, *own])))

    def counterpart(self, others: Collection["MediaType"]) -> "MediaType | None":
        """Itself if it is among them, or else the only one that differs in parameters alone."""
        alike = [other for other in others if other.essence == self.essence]
        return self if self in alike else alike[0] if len(alike) == 1 else None


def _quoted(text: str) -> str:
    return (
        text
        if _TOKEN.fullmatch(text)
        else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
    )


JSON = MediaType("application/json")
TEXT = MediaType("text/plain")
_DOCUMENT_TYPES = {
    "json": JSON,
    "html": MediaType("text/html").with_charset("utf-8"),
    "proto": TEXT.with_charset("utf-8"),
}


def document_type(file: str) -> MediaType:
    """What a generated document is served as."""
    return _DOCUMENT_TYPES[file.rpartition(".")[2]]


def sent_type(declared: MediaType, kind: ContentKind) -> MediaType:
    """JSON under a range is sent as `application/json`, and text under `*/*` as `text/plain`."""
    if kind == "json" and declared.is_range:
        return MediaType(JSON.essence, declared.parameters)
    if kind == "text" and declared.essence == "*/*":
        return MediaType(TEXT.essence, declared.parameters)
    return declared
