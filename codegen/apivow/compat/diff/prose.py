"""Whether two contracts that are otherwise alike differ in what they say to readers."""

from collections.abc import Iterable, Iterator
from typing import Any

from apivow.compat import rules
from apivow.compat.diff.keys import KEYS, PROSE, key_of
from apivow.compat.findings import Finding
from apivow.contract import keywords
from apivow.contract.grammar import SECTIONS, as_written
from apivow.contract.nodes import Node, Position
from apivow.contract.schemas import map_subschemas


def prose_changes(files: Iterable[tuple[str, Node, Node]]) -> Iterator[Finding]:
    """One finding at most. Each file is given as its kind, its old state and its new."""
    for kind, old, new in files:
        if old == new:
            continue
        before, after = _Texts(), _Texts()
        # A text that a `$ref` now shares has only moved, and so has the rest with it.
        is_rest_equal = before.taken_from(kind, old) == after.taken_from(kind, new)
        if is_rest_equal or before.places.keys() != after.places.keys():
            added = (at for text, at in after.places.items() if text not in before.places)
            change = "changed, and nothing that a client relies on did"
            yield Finding(rules.PROSE_CHANGED, "prose", change, next(added, new.position))
            return


class _Texts:
    def __init__(self) -> None:
        self.places: dict[tuple[str, str], Position] = {}

    def taken_from(self, kind: str | None, value: Any) -> Any:
        """What is left of a value without its prose."""
        if kind and kind[0] in "[(" and isinstance(value, list):
            return [self.taken_from(kind[1:-1], member) for member in value]
        if not (kind and isinstance(value, Node)):
            return value
        if kind == "schema":
            rest = self._without(value, keywords.PROSE & value.keys())
            return map_subschemas(rest, lambda _, child: self.taken_from(kind, child))
        if kind == "{prose}":
            self._without(value, frozenset(value))
            return set(value)
        if kind[0] == "{":
            return {name: self.taken_from(kind[1:-1], member) for name, member in value.items()}
        if kind not in KEYS:
            return value
        kind = "reference" if kind in SECTIONS and "$ref" in value else kind
        value = value.derive(as_written(value))
        keys = {name: key_of(kind, name) for name in value}
        rest = self._without(value, frozenset(name for name in keys if keys[name] is PROSE))
        return {name: self.taken_from(keys[name].holds, member) for name, member in rest.items()}

    def _without(self, node: Node, names: frozenset[str]) -> Node:
        for name in sorted(names):
            self.places.setdefault((name, _text(node[name])), node.at(name))
        return node.without(*names)


def _text(value: Any) -> str:
    """The same in any order of keys or of a list, such as that of `tags`."""
    if isinstance(value, dict):
        return repr(sorted((name, _text(member)) for name, member in value.items()))
    return repr(sorted(map(_text, value))) if isinstance(value, list) else repr(value)
