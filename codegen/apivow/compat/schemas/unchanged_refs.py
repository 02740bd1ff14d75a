"""The old and the new named schemas. What is written as it was needs no costly work."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from jsonschema_rs import canonical

from apivow.common.graphs import closure
from apivow.contract.nodes import Schema, referenced_name
from apivow.contract.schemas import Schemas, descendants


class UnchangedRefs:
    def __init__(self, old: Schemas, new: Schemas) -> None:
        self.old, self.new = old, new
        users: defaultdict[str, list[str]] = defaultdict(list)
        changed = []
        for name, schema in old.components.items():
            if name not in new.components or not is_equal(schema, new.components[name]):
                changed.append(name)
        for name, schema in old.components.items() if changed else ():
            for used in _references(schema):
                users[used].append(name)
        self._changed = set(closure(changed, users.__getitem__))

    def is_unchanged(self, old: Schema, new: Schema) -> bool:
        if not is_equal(old, new):
            return False
        return not self._changed or self._changed.isdisjoint(_references(old))


def is_equal(one: Any, other: Any) -> bool:
    """Not `==`, to which `1` is `true`."""
    if one != other or isinstance(one, str):
        return bool(one == other)
    return canonical.json.to_string(one) == canonical.json.to_string(other)


def _references(schema: Schema) -> Iterator[str]:
    return (referenced_name(node["$ref"]) for node in descendants(schema) if "$ref" in node)
