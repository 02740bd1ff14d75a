"""Finds every bad field of a value, where a validator stops at the first.

The validator's own `iter_errors` gathers all errors before it gives one, each with a copy of its
value, so a small body could cost seconds.
"""

from collections.abc import Callable
from typing import Any

from apivow.runtime.errors import Invalid
from apivow.runtime.values.paths import Path
from apivow.runtime.values.schema_tree import Node

MAX_STEPS = 10_000
"""How many parts of a value are looked at."""
_CONTAINERS = (dict, list)


class ViolationSearch:
    """Lasts for one value. What it has `found` stands even if a validator then raises."""

    def __init__(
        self,
        explain: Callable[[str, Any], Invalid | None],
        explain_keyword: Callable[[str, int, Any], Invalid | None],
        limit: int,
        known: Path | None,
    ) -> None:
        """The caller already has the violation at `known`, so it may be counted and left out."""
        self._explain = explain
        self._explain_keyword = explain_keyword
        self._limit = limit
        self._known = known
        self._trail = known or ()
        """The containers along it are entered without being validated."""
        self._steps = 0
        self._found: list[Invalid | None] = []
        """None stands for the known one."""

    @property
    def found(self) -> list[Invalid]:
        return list(filter(None, self._found[: self._limit]))

    def run(self, root: Node, value: Any) -> None:
        """The value must not fit."""
        self._steps, self._found = 1, []
        self._search(root, value, ())

    def _search(self, node: Node, value: Any, path: Path) -> None:
        before = len(self._found)
        if isinstance(value, _CONTAINERS):
            self._within(node, value, path)
        if len(self._found) == before:
            self._blame(node, value, path)

    def _blame(self, node: Node, value: Any, path: Path) -> None:
        """For a part that does not fit, though nothing within it is found to be bad."""
        if self._steps >= MAX_STEPS:
            return
        if path == self._known and not isinstance(value, _CONTAINERS):
            self._found.append(None)
        elif own := self._explain(node.key, value):
            self._found.append(own.within(*path))

    def _within(self, node: Node, value: Any, path: Path) -> None:
        found = self._found
        for word, bound in node.bounds:
            if own := self._explain_keyword(word, bound, value):
                found.append(own.within(*path))
        for name in node.required if isinstance(value, dict) else ():
            if name not in value and len(found) < self._limit:
                found.append(Invalid("it is required", *path, name, keyword="required"))
        trail, depth = self._trail, len(path)
        suspect = trail[depth] if depth < len(trail) and trail[:depth] == path else None
        for inner, step, part in node.parts(value):
            if self._steps >= MAX_STEPS or len(found) >= self._limit:
                return
            if inner.forbids_key and step is not None:
                found.append(
                    Invalid("it is not allowed", *path, step, keyword="additionalProperties")
                )
                continue
            self._steps += 1
            if step == suspect and step is not None and isinstance(part, _CONTAINERS):
                self._search_suspect(inner, part, (*path, step))
            elif not inner.fits(part):
                self._search(inner, part, path if step is None else (*path, step))

    def _search_suspect(self, node: Node, value: Any, path: Path) -> None:
        """It holds the known violation, so validating it first would seldom tell us anything."""
        before, steps = len(self._found), self._steps
        self._within(node, value, path)
        if len(self._found) > before:
            return
        if node.fits(value):  # Another schema refused it. One such waste is enough.
            self._steps, self._trail = steps, ()
        else:
            self._blame(node, value, path)
