"""Unions in which the JSON type of a value does not say which member it is."""

from collections.abc import Iterable, Iterator

from apivow.ir.shapes.model import (
    Alias,
    ListOf,
    MapOf,
    Record,
    Scalar,
    Shape,
    TaggedUnion,
    Union,
    alternatives,
    inner_shapes,
)


def is_ambiguous(union: Union) -> bool:
    kinds = [kind for member in union.members for kind in set(_contested_kinds(member))]
    return len(kinds) > len(set(kinds))


def ambiguous_records(roots: Iterable[Shape]) -> set[Record]:
    """Those that compete with another member of a union, anywhere under some shapes."""
    seen: set[tuple[Shape, bool]] = set()
    pending = [(root, False) for root in roots]
    while pending:
        if (entry := pending.pop()) in seen:
            continue
        seen.add(entry)
        shape, competes = entry
        match shape:
            case Record():
                pending += [(field.shape, False) for field in shape.fields]
            case Alias():
                pending.append((shape.shape, competes))
            case TaggedUnion(Union(members)):
                pending += [(member, competes) for member in members]
            case _:
                competes |= isinstance(shape, Union) and is_ambiguous(shape)
                pending += [(inner, competes) for inner in inner_shapes(shape)]
    return {shape for shape, competes in seen if competes and isinstance(shape, Record)}


def _contested_kinds(shape: Shape) -> Iterator[str]:
    for member in alternatives(shape):
        match member:
            case Record() | MapOf():
                yield "object"
            case ListOf():
                yield "array"
            case Scalar("date" | "date-time" | "uuid"):
                yield "string"
