"""What a shape declares of its properties and items, and the variants of its unions."""

from __future__ import annotations

from apivow.compat.values.clauses import undeclared_fields
from apivow.compat.values.logic import Text
from apivow.compat.values.shapes import Part, Shape, kinds_of
from apivow.contract.nodes import Node
from apivow.contract.schemas import CHOICES
from apivow.contract.views import View

MAX_VARIANTS = 1000
_HIDDEN = "x-hidden-properties"


class MarkingView(View):
    """Remembers which properties are refused only for being `readOnly` or `writeOnly`."""

    def _hide(self, result: Node, hidden: frozenset[str]) -> None:
        super()._hide(result, hidden)
        result[_HIDDEN] = sorted(hidden)


class Members:
    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self.declarers: dict[str, list[Part]] = {}
        for part in shape:
            for name in part.get("properties", ()):
                self.declarers.setdefault(name, []).append(part)
        self.hidden = {name for part in shape for name in part.get(_HIDDEN, ())}
        self.visible = self.declarers.keys() - self.hidden
        self.required = {name for part in shape for name in part.get("required", ())}
        self.groups = [group for part in shape for group in undeclared_fields(part)]
        self.fixed_items = max((len(part.get("prefixItems", ())) for part in shape), default=0)

    def field(self, name: str) -> Shape:
        declared = (part.child("properties", name) for part in self.declarers.get(name, ()))
        others = (group.shape for group in self.groups if group.covers(name))
        return tuple(dict.fromkeys(part for shape in (*declared, *others) for part in shape))

    def group(self, pattern: Text | None) -> Shape:
        return tuple(part for each in self.groups if each.pattern == pattern for part in each.shape)

    def item(self, index: int) -> Shape:
        shape: Shape = ()
        for part in self._shape:
            if index < len(part.get("prefixItems", ())):
                shape += part.child("prefixItems", index)
            elif part.get("items") is not None:
                shape += part.child("items")
        return shape

    def speaks_of(self, name: str) -> bool:
        """Whether it gives anyone cause to send this property. A free-form map does."""
        is_map = bool(self.groups) and not self.declarers
        return is_map or name in self.declarers or name in self.required or bool(self.field(name))

    def forbids(self, name: str) -> bool:
        return name not in self.hidden and not kinds_of(self.field(name))


def has_union(shape: Shape) -> bool:
    return any(part.role in CHOICES for part in shape)


def variants_of(shape: Shape) -> list[Shape]:
    """The shape with each union replaced by one of its branches; itself, if those are too many."""
    variants: list[Shape] = []
    pending = [shape]
    for _ in range(MAX_VARIANTS):
        if not pending:
            return list(dict.fromkeys(variants))
        each = pending.pop()
        if union := next((part for part in each if part.role in CHOICES), None):
            rest = tuple(part for part in each if part is not union)
            pending += [tuple(dict.fromkeys(rest + branch)) for branch in union.branches[::-1]]
        else:
            variants.append(each)
    return [shape]
