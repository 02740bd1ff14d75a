"""Stand-ins for values too long to write out. Each has the length of the value it stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self


class LongString(str):
    """Only its length is known. Its own text just tells it from other strings."""

    size: int

    def __new__(cls, size: int) -> Self:
        string = super().__new__(cls, f"a string of {size:,} characters")
        string.size = size
        return string

    def __len__(self) -> int:
        return self.size


@dataclass(frozen=True, eq=False)
class LongArray(Sequence[Any]):
    items: list[Any]
    """The first few, of which the last repeats."""
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]


def oversized_in(value: Any) -> Iterator[str]:
    """Describes each stand-in that a value holds."""
    if isinstance(value, LongString):
        yield str(value)
    elif isinstance(value, LongArray):
        yield f"an array of {value.size:,} items"
    elif isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        for member in {id(member): member for member in members}.values():
            yield from oversized_in(member)
