"""Named values, as in a query, a cookie header or a form."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import islice
from typing import Any

from apivow.common.styles import BRACKETS
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.escapes import STRAY_PERCENT, percent_decoded
from apivow.runtime.values.json_text import too_deep

MAX_FIELDS = 10_000
MAX_PIECES = 100_000
"""Items between delimiters and steps in brackets, in all of a query or a form."""


class Fields:
    """The names are decoded. The values are not, since delimiters must be found first."""

    def __init__(self, pairs: Iterable[tuple[str, Any]], decode: Callable[[Any], Any]) -> None:
        self.pairs = list(pairs)
        self.decode = decode
        self.values: dict[str, list[Any]] = {}
        for key, value in self.pairs:
            self.values.setdefault(key, []).append(value)
        self._pieces = 0

    @classmethod
    def of_query(cls, text: str, charset: str = "utf-8") -> Fields:
        if text.count("&") >= MAX_FIELDS:
            raise too_many(MAX_FIELDS, "fields")
        if len(text) > MAX_PIECES and any(islice(STRAY_PERCENT.finditer(text), MAX_PIECES, None)):
            raise too_many(MAX_PIECES, "unescaped percent signs")
        pieces = [pair.partition("=") for pair in text.replace("+", " ").split("&") if pair]
        decode = (
            percent_decoded if charset == "utf-8" else partial(percent_decoded, charset=charset)
        )
        return cls(
            [(decode(key) if "%" in key else key, value) for key, _, value in pieces], decode
        )

    def split(self, text: str, separator: str) -> list[str]:
        self._pieces += text.count(separator) + 1
        if self._pieces > MAX_PIECES:
            raise too_many(MAX_PIECES, "items and nested keys")
        return text.split(separator)

    @cached_property
    def bracketed(self) -> dict[str, list[tuple[str, Any]]]:
        """The pairs whose names have brackets, by their stems."""
        found: dict[str, list[tuple[str, Any]]] = {}
        for key, value in self.pairs:
            if key.endswith("]"):
                found.setdefault(stem_of(key), []).append((key, value))
        return found

    def tree(self, name: str, pairs: Iterable[tuple[str, Any]], max_nesting: int) -> Any:
        """`name[a][0][b]=1` as nested dicts, and `name[]=1` as a list. None if there are none."""
        root: dict[str, Any] = {}
        for key, value in pairs:
            if key.count("[", len(name)) >= max_nesting:
                raise too_deep(max_nesting)
            steps = self.split(key[len(name) + 1 : -1], "][")
            _insert(root, ["root", *steps], self.decode(value))
        return root.get("root")


class Appended(dict[str, Any]):
    """The items of `name[]`, under the indexes that they would have had."""


def stem_of(key: str) -> str:
    """What comes before any brackets."""
    return key.partition("[")[0]


def is_member_key(key: str, name: str, max_nesting: int) -> bool:
    """Whether it is the name and then brackets. One that nests too deep is not read to its end."""
    if not key.startswith(f"{name}["):
        return False
    return key.count("[") > max_nesting or bool(BRACKETS.fullmatch(key, len(name)))


def too_many(limit: int, things: str) -> Invalid:
    return Invalid(f"it has more than the limit of {limit:,} {things}")


def _insert(node: Any, steps: list[str], value: Any) -> None:
    for depth, step in enumerate(steps):
        rest = steps[depth + 1 :]
        if not step:
            # `rows[][a]=1&rows[][b]=2` fills one item, until a key comes again.
            goes_on = node and rest and _has_room(node[str(len(node) - 1)], rest)
            step = str(len(node) - bool(goes_on))
        kind = list if not rest else dict if rest[0] else Appended
        node = node.setdefault(step, kind())
        if type(node) is not kind:
            raise Invalid("it is given in two different ways", *filter(None, steps[1 : depth + 1]))
    node.append(value)


def _has_room(node: Any, steps: list[str]) -> bool:
    for step in steps:
        if not isinstance(node, dict):
            return False
        if step not in node:
            return True
        node = node[step]
    return False
