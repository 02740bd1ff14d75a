"""Skips what is written exactly as it was, before any costly work."""

import json
from collections import defaultdict
from collections.abc import Iterator

from apivow.contract.nodes import Schema, referenced_name
from apivow.contract.schemas import Schemas, descendants


class Unchanged:
    def __init__(self, old: Schemas, new: Schemas) -> None:
        users: defaultdict[str, list[str]] = defaultdict(list)
        changed = []
        for name, schema in old.components.items():
            if name not in new.components or not _same_text(schema, new.components[name]):
                changed.append(name)
        for name, schema in old.components.items() if changed else ():
            for used in _references(schema):
                users[used].append(name)
        for name in changed:
            changed += users.pop(name, ())
        self._changed = set(changed)

    def holds(self, old: Schema, new: Schema) -> bool:
        if not _same_text(old, new):
            return False
        return not self._changed or self._changed.isdisjoint(_references(old))


def _same_text(one: Schema, other: Schema) -> bool:
    """Not `==`, to which `1` is `true`."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _references(schema: Schema) -> Iterator[str]:
    return (referenced_name(node["$ref"]) for node in descendants(schema) if "$ref" in node)
