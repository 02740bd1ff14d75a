from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from apivow.contract.model import Notice
from apivow.contract.names import Claim
from apivow.contract.nodes import Schema
from apivow.contract.views import Direction

ScalarKind: TypeAlias = Literal[
    "any",
    "null",
    "boolean",
    "integer",
    "number",
    "string",
    "date",
    "date-time",
    "uuid",
    "file",
    "decimal",
]


@dataclass(frozen=True)
class Scalar:
    kind: ScalarKind
    has_decimals: bool = field(default=False, compare=False)
    """Of `any`: whether its schemas have a decimal number, at any depth."""
    is_wide: bool = field(default=False, compare=False)
    """Of `integer`: whether its format or a bound says that it may be too large for a double."""


@dataclass(frozen=True)
class Constant:
    value: str | int | bool
    type: type
    """Keeps `1` and `true` apart, which Python takes for equal."""
    registry: str = field(default="", compare=False)
    """The one that it is an entry of, if its schema names any."""


@dataclass(frozen=True)
class ListOf:
    item: Shape
    """Of those that follow the prefix."""
    prefix: tuple[Shape, ...] = ()
    """The first items, each with a type of its own."""
    required: int = 0
    """How many of the prefix are always there."""
    is_closed: bool = False
    """Whether nothing follows the prefix."""

    @property
    def items(self) -> tuple[Shape, ...]:
        return self.prefix if self.is_closed else (*self.prefix, self.item)

    def at(self, index: int) -> Shape:
        return self.prefix[index] if index < len(self.prefix) else self.item


@dataclass(frozen=True)
class MapOf:
    value: Shape


@dataclass(frozen=True)
class Union:
    members: tuple[Shape, ...]


@dataclass(frozen=True)
class TaggedUnion:
    union: Shape
    property: str
    members: tuple[tuple[str, Shape], ...]
    default: Shape | None = None
    """For an object with another tag, or none."""


class Field(NamedTuple):
    name: str
    shape: Shape
    required: bool = False
    nullable: bool = False
    default: Any = None
    """For a required field, its only value. A default of null counts as none."""
    description: str = ""
    may_misfit: bool = False
    """Whether a value of another type may come, which is then undeclared."""
    is_secret: bool = False
    """Whether printing its value would show a password or a `writeOnly` value."""
    notice: Notice | None = None
    sdk_name: str | None = None
    constraints: str = ""
    """In words, for its documentation."""


@dataclass(eq=False)
class Record:
    claim: Claim
    description: str
    is_open: bool = False
    """Whether it keeps properties that it does not declare."""
    fields: list[Field] = field(default_factory=list, repr=False)
    schemas: list[Schema] = field(default_factory=list, repr=False)
    """All apply to its values."""
    direction: Direction = "response"
    """Also "response" for one that serves both ways."""
    is_mixture: bool = False
    """Whether its fields are those of several branches, of which some may not apply."""
    withheld: list[str] = field(default_factory=list, repr=False)
    """The properties that it leaves out, since they only go the other way."""
    holds_a_secret: bool = False
    has_decimals: bool = False
    """At any depth."""
    is_exclusive: bool = False
    """Whether it is a branch of a `oneOf`."""
    is_closed: bool = False
    """Of one that has rivals in a union: whether it bans undeclared properties."""
    enums: list[str] = field(default_factory=list, repr=False)
    """Of one that has rivals in a union: the properties that take only listed values."""
    has_further_nulls: bool = False
    """Whether a property that it does not declare may be null."""
    further: Scalar | None = None
    """The type of the properties that it does not declare, if they may hold a decimal number."""
    output: Record | None = field(default=None, repr=False)
    """For a request's record, the one that a response has in its place, if that is another."""


@dataclass(eq=False)
class Alias:
    claim: Claim
    description: str
    shape: Shape = field(default=Scalar("any"), repr=False)


Shape: TypeAlias = Scalar | Constant | ListOf | MapOf | Union | TaggedUnion | Record | Alias

ANY = Scalar("any")
EXACT_ANY = Scalar("any", has_decimals=True)
WIDE_INTEGER = Scalar("integer", is_wide=True)
NULL = Scalar("null")


def union_of(shapes: Iterable[Shape]) -> Shape:
    flat = [m for shape in shapes for m in (shape.members if isinstance(shape, Union) else [shape])]
    if len(flat) == 1:
        return flat[0]
    if any(member is WIDE_INTEGER for member in flat):
        flat = [WIDE_INTEGER if member == WIDE_INTEGER else member for member in flat]
    members = tuple(dict.fromkeys(flat))
    if ANY in members or not members:
        return EXACT_ANY if any(member is EXACT_ANY for member in flat) else ANY
    return members[0] if len(members) == 1 else Union(members)


def inner_shapes(shape: Shape) -> tuple[Shape, ...]:
    """Those written inside a shape. A record or an alias is only a name."""
    match shape:
        case ListOf():
            return shape.items
        case MapOf(inner) | TaggedUnion(inner):
            return (inner,)
        case Union(members):
            return members
        case _:
            return ()


def alternatives(shape: Shape, opaque: Container[Alias] = ()) -> list[Shape]:
    """What a value may be, each once, looking through unions and all but `opaque` aliases."""
    if not isinstance(shape, Union | TaggedUnion | Alias):
        return [shape]
    found: dict[Shape, None] = {}
    seen: set[Alias] = set()
    pending: list[Shape] = [shape]
    while pending:
        match member := pending.pop():
            case Union(members):
                pending += reversed(members)
            case TaggedUnion(inner):
                pending.append(inner)
            case Alias(shape=inner) if member not in opaque:
                pending += [inner] * (member not in seen)
                seen.add(member)
            case _:
                found[member] = None
    return list(found)
