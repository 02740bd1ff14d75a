"""Matches paths as they were sent, so that `%2F` stays inside its parameter."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Generic, NamedTuple, TypeAlias, TypeVar
from urllib.parse import quote, unquote

from apivow.common.paths import VARIABLE

T = TypeVar("T")
_Found: TypeAlias = tuple[list[T], list[str]] | None
MAX_SEGMENTS = 128
"""Of a path that is matched by spanning."""
_ESCAPED_DELIMITER = re.compile("%(?:2[14789A-C]|3[ABD]|40)", re.IGNORECASE)


def with_plain_delimiters(path: str) -> str:
    """Some clients escape the `:` of `/jobs/7:cancel`, which strictly makes it another path."""
    return _ESCAPED_DELIMITER.sub(lambda found: unquote(found[0]), path)


class PathTree(Generic[T]):
    """At each segment, plain text wins over `{name}.json`, which wins over `{name}`.

    A variable spans segments only where no path matches without that, and takes as few as it can.
    """

    def __init__(self) -> None:
        self._plain = _Node[T]()
        self._spanning: _Node[T] | None = None
        self._without_variables: dict[str, list[T]] = {}

    def add(self, template: str, entry: T, multi_segment: Collection[str] = ()) -> None:
        entries = self._plain.add(template, entry, ())
        if not VARIABLE.search(template):
            self._without_variables[template] = entries
        if multi_segment:
            self._spanning = self._spanning or _Node()
            self._spanning.add(template, entry, multi_segment)

    def find(self, path: str) -> _Found[T]:
        """The entries for a path, and its variables, still escaped."""
        return self.find_plain(path) or self.find_spanning(path)

    def find_plain(self, path: str) -> _Found[T]:
        if path in self._without_variables:
            return self._without_variables[path], []
        return self._plain.find(path.split("/"))

    def find_spanning(self, path: str) -> _Found[T]:
        if not self._spanning or path.count("/") > MAX_SEGMENTS:
            return None
        return self._spanning.search(path.split("/"), 0, {})


class _Pattern(NamedTuple):
    texts: tuple[str, ...]
    """Around and between its variables."""
    spans: tuple[bool, ...]
    """For each variable."""

    @property
    def rank(self) -> tuple[bool, int, tuple[bool, ...]]:
        return any(self.spans), -len("".join(self.texts)), self.spans

    def captures(self, text: str) -> list[str]:
        """Empty unless it matches."""
        found = _captures(text, self.texts)
        pairs = zip(found, self.spans, strict=False)
        return found if all(text and (spans or "/" not in text) for text, spans in pairs) else []


class _Node(Generic[T]):
    def __init__(self) -> None:
        self.entries: list[T] = []
        self._literals: dict[str, _Node[T]] = {}
        self._patterns: dict[_Pattern, _Node[T]] = {}
        self._variable: _Node[T] | None = None
        """The child of its only pattern, if that is a whole segment."""

    def add(self, template: str, entry: T, multi_segment: Collection[str]) -> list[T]:
        """Gives all the entries of the same path."""
        node = self
        for segment in template.split("/"):
            pieces = VARIABLE.split(segment)
            if len(pieces) == 1:
                node = node._literals.setdefault(unquote(segment), _Node())
            else:
                texts = tuple(quote(text, "!$%&'()*+,:;=@") for text in pieces[::2])
                spans = tuple(name in multi_segment for name in pieces[1::2])
                child = node._patterns.setdefault(_Pattern(texts, spans), _Node())
                ranked = sorted(node._patterns.items(), key=lambda item: item[0].rank)
                node._patterns = dict(ranked)
                node._variable = child if len(ranked) == 1 and texts == ("", "") else None
                node = child
        node.entries.append(entry)
        return node.entries

    def search(
        self, segments: list[str], start: int, known: dict[tuple[int, int], _Found[T]]
    ) -> _Found[T]:
        """As `find`, where variables may span. `known` has the answers so far."""
        if (key := (id(self), start)) not in known:
            known[key] = next(self._matches(segments, start, known), None)
        return known[key]

    def _matches(
        self, segments: list[str], start: int, known: dict[tuple[int, int], _Found[T]]
    ) -> Iterator[_Found[T]]:
        if start == len(segments):
            yield (self.entries, []) if self.entries else None
            return
        child = self._literals.get(unquote(segments[start]))
        if child and (found := child.search(segments, start + 1, known)):
            yield found
        for end in range(start + 1, len(segments) + 1):
            for pattern, child in self._patterns.items():
                if (
                    (end == start + 1 or any(pattern.spans))
                    and segments[start].startswith(pattern.texts[0])
                    and segments[end - 1].endswith(pattern.texts[-1])
                    and (found := child.search(segments, end, known))
                    and (captures := pattern.captures("/".join(segments[start:end])))
                ):
                    yield found[0], captures + found[1]

    def find(self, segments: list[str]) -> _Found[T]:
        node, captures, rest = self, [], iter(segments)
        for segment in rest:
            child = node._literals.get(unquote(segment) if "%" in segment else segment)
            if child and not node._patterns:
                node = child
            elif not child and node._variable and segment:
                captures.append(segment)
                node = node._variable
            else:
                found = node._choose(child, segment, list(rest))
                return found and (found[0], captures + found[1])
        return (node.entries, captures) if node.entries else None

    def _choose(self, literal: _Node[T] | None, segment: str, rest: list[str]) -> _Found[T]:
        """Tries each child that the segment could lead to."""
        if literal and (found := literal.find(rest)):
            return found
        for (texts, _), child in self._patterns.items():
            captures = [segment] if texts == ("", "") else _captures(segment, texts)
            if captures and all(captures) and (found := child.find(rest)):
                return found[0], captures + found[1]
        return None


def _captures(segment: str, pattern: tuple[str, ...]) -> list[str]:
    first, *between, last = pattern
    rest = segment.removeprefix(first).removesuffix(last)
    if len(first) + len(rest) + len(last) != len(segment):
        return []
    captures: list[str] = []
    for text in reversed(between):
        rest, _, value = rest.rpartition(text)
        captures.insert(0, value)
    return [rest, *captures]


def segment_pattern(segment: str) -> re.Pattern[str]:
    """It has a group for each variable."""
    return re.compile("(.+)".join(map(re.escape, VARIABLE.split(segment)[::2])))
