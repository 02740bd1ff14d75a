"""Whether two parts of two documents say the same, whatever their prose and their spelling."""

from collections.abc import Iterator, Mapping
from typing import Any

from apivow.compat.diff.keys import KEYS, PROSE, key_of
from apivow.compat.schemas.unchanged_refs import is_equal
from apivow.contract import keywords
from apivow.contract.grammar import SECTIONS, as_written
from apivow.contract.nodes import Node, referenced_name, resolve
from apivow.contract.schemas import APPLICATORS, SCHEMA_MAPS

_SETS = frozenset({"type", "enum", "required"})


class Equivalence:
    """Sees through `$ref`, the order of sets and explicit defaults. Kinds are those of `KEYS`."""

    def __init__(self, old: Node, new: Node) -> None:
        self._documents = old, new
        self._entered: set[tuple[int, int]] = set()
        self._same_schemas: set[tuple[int, int]] = set()

    def resolved(self, kind: str | None, old: Any, new: Any) -> tuple[Any, Any]:
        was, now = (
            resolve(node, document)[0] if kind in SECTIONS and _is_reference(node) else node
            for node, document in zip((old, new), self._documents, strict=True)
        )
        return was, now

    def is_same(self, kind: str | None, old: Any, new: Any) -> bool:
        if kind == "schema":
            return self._is_same_schema(old, new)
        old, new = self.resolved(kind, old, new)
        if kind and kind[0] in "[(" and isinstance(old, list) and isinstance(new, list):
            return self._is_same_list(kind, old, new)
        if not (kind and isinstance(old, dict) and isinstance(new, dict)):
            return kind == "prose" or is_equal(old, new)
        if kind[0] == "{":
            return old.keys() == new.keys() and all(
                self.is_same(kind[1:-1], old[name], new[name]) for name in old
            )
        return self._is_same_object(kind, old, new) if kind in KEYS else is_equal(old, new)

    def _is_same_list(self, kind: str, olds: list[Any], news: list[Any]) -> bool:
        inner = kind[1:-1]
        pairs = zip(olds, news, strict=False)
        if len(olds) == len(news) and all(self.is_same(inner, *pair) for pair in pairs):
            return True
        return (
            kind[0] == "["
            and all(any(self.is_same(inner, old, new) for new in news) for old in olds)
            and all(any(self.is_same(inner, old, new) for old in olds) for new in news)
        )

    def _is_same_object(self, kind: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
        if (pair := (id(old), id(new))) in self._entered:  # A callback may refer to itself.
            return True
        self._entered.add(pair)
        old, new = as_written(old), as_written(new)
        keys = ((name, key_of(kind, name)) for name in old.keys() | new.keys())
        is_same = all(
            self.is_same(key.holds, old.get(name, key.default), new.get(name, key.default))
            for name, key in keys
            if key is not PROSE
        )
        self._entered.remove(pair)
        return is_same

    def _is_same_schema(self, old: Any, new: Any) -> bool:
        """Without recursion, since references can chain through a whole document."""
        pending, seen = [(old, new)], set()
        while pending:
            was, now = map(_target, pending.pop(), self._documents)
            if not (isinstance(was, Node) and isinstance(now, Node)):
                if not is_equal(was, now):
                    return False
            elif (pair := (id(was), id(now))) not in seen and pair not in self._same_schemas:
                seen.add(pair)
                below = [*self._subschema_pairs(was, now)]
                if None in below:
                    return False
                pending += filter(None, below)
        self._same_schemas |= seen
        return True

    def _subschema_pairs(self, old: Node, new: Node) -> Iterator[tuple[Any, Any] | None]:
        """None for a keyword that differs in itself."""
        for keyword in (old.keys() | new.keys()) - keywords.PROSE:
            was, now = old.get(keyword), new.get(keyword)
            if keyword not in old or keyword not in new:
                yield None
            elif keyword == "$ref":
                before, after = self._documents
                yield _component(old[keyword], before), _component(new[keyword], after)
            elif keyword not in APPLICATORS:
                yield from () if self.is_same("[]" * (keyword in _SETS), was, now) else [None]
            elif keyword in SCHEMA_MAPS and isinstance(was, Node) and isinstance(now, Node):
                yield from ((was.get(name), now.get(name)) for name in was.keys() | now.keys())
            elif isinstance(was, list) and isinstance(now, list):
                yield from zip(was, now, strict=True) if len(was) == len(now) else [None]
            else:
                yield was, now


def _is_reference(value: Any) -> bool:
    return isinstance(value, Node) and str(value.get("$ref")).startswith("#/components/")


def _target(schema: Any, document: Node) -> Any:
    """The loader has cut any loop of references."""
    while isinstance(schema, Node) and schema.keys() - keywords.PROSE == {"$ref"}:
        schema = _component(schema["$ref"], document)
    return schema


def _component(ref: str, document: Node) -> Any:
    return document.child("components").child("schemas").get(referenced_name(ref), True)
