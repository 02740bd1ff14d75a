"""Shapes as type annotations."""

from collections.abc import Mapping
from typing import Any

from apivow.contract.nodes import cached_by_id
from apivow.emit.source import Code, call, literal
from apivow.ir.shapes.ambiguous_unions import is_ambiguous
from apivow.ir.shapes.model import (
    NULL,
    Alias,
    Constant,
    ListOf,
    MapOf,
    Record,
    Scalar,
    Shape,
    TaggedUnion,
    Union,
    alternatives,
    union_of,
)

_SCALARS = {
    "any": "Any",
    "null": "None",
    "boolean": "bool",
    "integer": "int",
    "number": "int | float",
    "decimal": "ExactDecimal",
    "string": "str",
    "date": "dt.date",
    "date-time": "ExactDatetime",
    "uuid": "UUID",
    "file": "UploadedFile",
}
_PARSED = {Scalar("date"), Scalar("date-time"), Scalar("uuid"), Scalar("file")}
# pydantic gives 1.0 to the first member that will convert it, which must not be one of these.
_CONVERTING = {Scalar("boolean"), *_PARSED}


class Annotations:
    def __init__(self, names: Mapping[Record | Alias, str]) -> None:
        self.names = names
        self._known = cached_by_id(self._spelled)

    def of(self, shape: Shape, module: str = "") -> Code:
        """`module` is what the models' module is called where the annotation will stand."""
        return self._known(shape, module)

    def _spelled(self, shape: Shape, module: str) -> Code:
        match shape:
            case Scalar(has_decimals=True):
                return Code("ExactAny")
            case Scalar(kind):
                return Code(_SCALARS[kind])
            case Constant(value):
                return Code(f"Literal[{literal(value)}]")
            case ListOf(item, prefix) if prefix:
                first, rest = [self.of(own, module) for own in prefix], self.of(item, module)
                items = union_of(shape.items)
                plain = self._union(items.members if isinstance(items, Union) else (items,), module)
                return Code(f"Annotated[list[{plain}], {call('PrefixItems', first, rest)}]")
            case ListOf(item):
                return Code(f"list[{self.of(item, module)}]")
            case MapOf(value):
                return Code(f"dict[str, {self.of(value, module)}]")
            case Union(members) if is_ambiguous(shape):
                return Code(f"Annotated[{self._union(members, module)}, Untagged]")
            case Union(members):
                return self._union(members, module)
            case TaggedUnion(union, name, members):
                tags = {tag: self.of(member, module) for tag, member in members}
                plain = self._union(union.members if isinstance(union, Union) else (union,), module)
                default = shape.default and self.of(shape.default, module)
                return Code(f"Annotated[{plain}, {call('Tagged', name, tags, default=default)}]")
            case Record() | Alias():
                return Code(f"{module}.{self.names[shape]}" if module else self.names[shape])

    def _union(self, members: tuple[Shape, ...], module: str) -> Code:
        constants = [literal(member.value) for member in members if isinstance(member, Constant)]
        others = [member for member in members if not isinstance(member, Constant)]
        if Scalar("number") in others:
            others = [member for member in others if member != Scalar("integer")]
        others.sort(key=lambda member: (member == NULL, member in _CONVERTING))
        texts: list[str] = [self.of(member, module) for member in others]
        if constants:
            # A literal would take an equal value from a later member: 1, 1.0 and True are equal.
            kinds = {member.type for member in members if isinstance(member, Constant)}
            has_rival = Scalar("boolean") in others or Scalar("number") in others
            is_last = bool in kinds or (int in kinds and has_rival)
            place = len(texts) - (NULL in others) if is_last else 0
            texts.insert(place, f"Literal[{', '.join(constants)}]")
        return Code(" | ".join(texts))


def is_own_literal(default: Any, shape: Shape) -> bool:
    """Whether a default can be written as it is, with no need for pydantic to convert it."""
    return not isinstance(default, list | dict) and {*_PARSED, Scalar("decimal")}.isdisjoint(
        alternatives(shape)
    )
