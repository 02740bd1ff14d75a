"""What a conjunction declares of its properties and items, and the variants of its unions."""

from __future__ import annotations

from itertools import islice

from apivow.common.schema_marks import HIDDEN_PROPERTIES
from apivow.contract.schemas import CHOICES, expand_unions
from apivow.solver.clauses import undeclared_fields
from apivow.solver.conjunctions import Conjunction, Part, joined, kinds_of, split_union
from apivow.solver.logic import Text

MAX_VARIANTS = 1000


class Members:
    def __init__(self, conjunction: Conjunction) -> None:
        self._conjunction = conjunction
        self.declarers: dict[str, list[Part]] = {}
        for part in conjunction:
            for name in part.get("properties", ()):
                self.declarers.setdefault(name, []).append(part)
        self.hidden = {name for part in conjunction for name in part.get(HIDDEN_PROPERTIES, ())}
        self.visible = self.declarers.keys() - self.hidden
        self.required = {name for part in conjunction for name in part.get("required", ())}
        self.groups = [group for part in conjunction for group in undeclared_fields(part)]
        self.fixed_items = max(
            (len(part.get("prefixItems", ())) for part in conjunction), default=0
        )

    def field(self, name: str) -> Conjunction:
        declared = (part.child("properties", name) for part in self.declarers.get(name, ()))
        others = (group.conjunction for group in self.groups if group.covers(name))
        return joined(*declared, *others)

    def group(self, pattern: Text | None) -> Conjunction:
        groups = (group for group in self.groups if group.pattern == pattern)
        return tuple(part for group in groups for part in group.conjunction)

    def item(self, index: int) -> Conjunction:
        conjunction: Conjunction = ()
        for part in self._conjunction:
            if index < len(part.get("prefixItems", ())):
                conjunction += part.child("prefixItems", index)
            elif part.get("items") is not None:
                conjunction += part.child("items")
        return conjunction

    def speaks_of(self, name: str) -> bool:
        """Whether it gives anyone cause to send this property. A free-form object does."""
        is_named = name in self.declarers or name in self.required
        return self.is_free_form or is_named or bool(self.field(name))

    @property
    def is_free_form(self) -> bool:
        """An object with `properties: {}` is a record that has no fields yet."""
        if self.groups:
            return not self.declarers
        return all(part.get("properties") is None for part in self._conjunction)

    def forbids(self, name: str) -> bool:
        return name not in self.hidden and not kinds_of(self.field(name))


def has_union(conjunction: Conjunction) -> bool:
    return any(part.role in CHOICES for part in conjunction)


def variants_of(conjunction: Conjunction) -> list[Conjunction]:
    """With each union replaced by one of its branches; itself, if those are too many."""
    variants = list(islice(expand_unions(conjunction, split_union), MAX_VARIANTS))
    return list(dict.fromkeys(variants)) if len(variants) < MAX_VARIANTS else [conjunction]
