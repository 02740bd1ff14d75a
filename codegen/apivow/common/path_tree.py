"""Matches paths as they were sent, so that `%2F` stays inside its parameter."""

from __future__ import annotations

import re
from typing import Generic, TypeVar
from urllib.parse import quote, unquote

from apivow.common.paths import VARIABLE

T = TypeVar("T")
_ESCAPED_DELIMITER = re.compile("%(?:2[14789A-C]|3[ABD]|40)", re.IGNORECASE)


def with_plain_delimiters(path: str) -> str:
    """Some clients escape the `:` of `/jobs/7:cancel`, which strictly makes it another path."""
    return _ESCAPED_DELIMITER.sub(lambda found: unquote(found[0]), path)


class PathTree(Generic[T]):
    """At each segment, plain text wins over `{name}.json`, which wins over `{name}`."""

    def __init__(self) -> None:
        self.entries: list[T] = []
        self._literals: dict[str, PathTree[T]] = {}
        self._patterns: dict[tuple[str, ...], PathTree[T]] = {}

    def add(self, template: str, entry: T) -> None:
        node = self
        for segment in template.split("/"):
            texts = VARIABLE.split(segment)[::2]
            if len(texts) == 1:
                node = node._literals.setdefault(unquote(segment), PathTree())
            else:
                pattern = tuple(quote(text, "!$%&'()*+,:;=@") for text in texts)
                child = node._patterns.setdefault(pattern, PathTree())
                ranked = sorted(node._patterns.items(), key=lambda item: -len("".join(item[0])))
                node._patterns, node = dict(ranked), child
        node.entries.append(entry)

    def find(self, segments: list[str], start: int = 0) -> tuple[list[T], list[str]] | None:
        """The entries for a path, and its variables, still escaped."""
        node = self
        for index in range(start, len(segments)):
            segment = segments[index]
            child = node._literals.get(unquote(segment) if "%" in segment else segment)
            if node._patterns:
                break
            if child is None:
                return None
            node = child
        else:
            return (node.entries, []) if node.entries else None
        if child and (found := child.find(segments, index + 1)):
            return found
        for pattern, child in node._patterns.items():
            captures = [segment] if pattern == ("", "") else _captures(segment, pattern)
            if captures and all(captures) and (found := child.find(segments, index + 1)):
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
