"""The old and the new named schemas. What is written as it was needs no costly work."""

from collections import defaultdict
from collections.abc import Iterator

from jsonschema_rs import canonical

from apivow.contract.nodes import Schema, referenced_name
from apivow.contract.schemas import Schemas, descendants


class UnchangedRefs:
    def __init__(self, old: Schemas, new: Schemas) -> None:
        self.old, self.new = old, new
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

    def is_unchanged(self, old: Schema, new: Schema) -> bool:
        if not _same_text(old, new):
            return False
        return not self._changed or self._changed.isdisjoint(_references(old))


def _same_text(one: Schema, other: Schema) -> bool:
    """Not `==`, to which `1` is `true`."""
    return one == other and canonical.json.to_string(one) == canonical.json.to_string(other)


def _references(schema: Schema) -> Iterator[str]:
    return (referenced_name(node["$ref"]) for node in descendants(schema) if "$ref" in node)
