"""The types of a partial update. They have no defaults, which would overwrite what is stored."""

from collections.abc import Iterable
from dataclasses import replace

from apivow.contract.names import Claim
from apivow.ir.shapes.model import Alias, ListOf, MapOf, Record, Shape, TaggedUnion, Union
from apivow.ir.shapes.references import holders, named_shapes


class Patches:
    """A type that has other uses too is copied. One that has none just loses its defaults."""

    def __init__(self, patches: Iterable[Shape], others: Iterable[Shape]) -> None:
        affected = holders(named_shapes(patches), _has_defaults)
        shared = set(named_shapes(others)) if affected else set()
        self.copies = {
            shape: replace(shape, claim=_claim(shape.claim))
            for shape in affected
            if shape in shared
        }
        for original in affected:
            shape = self.copies.get(original, original)
            if isinstance(shape, Alias):
                shape.shape = self.of(shape.shape)
            else:
                if shape is not original and isinstance(original, Record):
                    shape.output = original.output or original
                shape.fields = [
                    f._replace(shape=self.of(f.shape), default=f.default if f.required else None)
                    for f in shape.fields
                ]

    def of(self, shape: Shape) -> Shape:
        match shape:
            case Record() | Alias():
                return self.copies.get(shape, shape)
            case ListOf(item, prefix):
                return replace(shape, item=self.of(item), prefix=tuple(map(self.of, prefix)))
            case MapOf(value):
                return replace(shape, value=self.of(value))
            case Union(members):
                return replace(shape, members=tuple(map(self.of, members)))
            case TaggedUnion(union, name, members, default):
                tagged = tuple((tag, self.of(member)) for tag, member in members)
                return TaggedUnion(self.of(union), name, tagged, default and self.of(default))
            case _:
                return shape


def _has_defaults(shape: Record | Alias) -> bool:
    fields = shape.fields if isinstance(shape, Record) else []
    return any(field.default is not None and not field.required for field in fields)


def _claim(claim: Claim) -> Claim:
    """It gives way to any schema that has this name already."""
    is_input = claim.origin.endswith("|input")
    stem = claim.name.removesuffix("Input") if is_input else claim.name
    return Claim(f"{stem}Patch", f"{claim.origin}|patch", claim.rank + 100)
