"""Sets of characters, as the validator reads a pattern's classes."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from apivow.solver.logic import Text

END = 0x110000
SURROGATES = range(0xD800, 0xE000)


class Characters(NamedTuple):
    """Equal sets are equal, however they were written."""

    edges: tuple[int, ...]
    """The code at which each run starts, followed by the one after its last."""

    @classmethod
    def of(cls, runs: Iterable[tuple[int, int]]) -> Characters:
        edges: list[int] = []
        for start, stop in sorted(run for run in runs if run[0] < run[1]):
            if edges and start <= edges[-1]:
                edges[-1] = max(edges[-1], stop)
            else:
                edges += start, stop
        return cls(tuple(edges))

    def runs(self) -> Iterator[tuple[int, int]]:
        return zip(self.edges[::2], self.edges[1::2], strict=True)

    def has(self, character: str) -> bool:
        return bisect_right(self.edges, ord(character)) % 2 == 1

    def others(self) -> Characters:
        return Characters.of(Characters((0, *self.edges, END)).runs())


ANY = Characters((0, END))


@lru_cache(maxsize=64)
def class_of(escape: str, prefix: str = "") -> Characters:
    """What an escape such as `\\p{L}` matches in a pattern that starts with `prefix`."""
    inside, outside = (Text("pattern", f"{prefix}[{sign}{escape}]") for sign in ("", "^"))
    runs, pending = [], [(0, SURROGATES.start), (SURROGATES.stop, END)]
    while pending:
        start, stop = pending.pop()
        text = _every_character()[start:stop]
        if not outside.accepts(text):
            runs.append((start, stop))
        elif stop - start > 1 and inside.accepts(text):
            middle = (start + stop) // 2
            pending += (start, middle), (middle, stop)
    return Characters.of(runs)


@cache
def _every_character() -> str:
    return array("I", range(END)).tobytes().decode("utf-32", "surrogatepass")
