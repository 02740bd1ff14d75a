"""Media types and ranges, as RFC 9110 writes them."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, TypeAlias

ContentKind: TypeAlias = Literal[
    "json", "form", "multipart", "text", "binary", "events"
]
"""How a body is read and written. It depends on the schema as well as the media type."""

_PARAMETER = re.compile(r';\s*([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))')


def essence_of(text: str) -> str:
    return text.partition(";")[0].strip().lower()


@dataclass(frozen=True)
class MediaType:
    essence: str
    """`type/subtype`, in lower case."""
    parameters: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str) -> "MediaType":
        parameters = (
            (name.lower(), token or re.sub(r"\\(.)", r"\1", quoted))
            for name, quoted, token in _PARAMETER.findall(text)
        )
        return cls(essence_of(text), tuple(sorted(parameters)))

    @property
    def is_json(self) -> bool:
        return self.essence.endswith(("/json", "+json"))

    @property
    def is_range(self) -> bool:
        return "*" in self.essence

    def covers(self, other: "MediaType") -> bool:
        return fnmatchcase(other.essence, self.essence)


JSON = MediaType("application/json")
