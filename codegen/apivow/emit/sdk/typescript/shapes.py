"""Open shapes as what the core checks responses with, and renames properties by."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from apivow.contract.nodes import drop_empty
from apivow.emit.source import Code
from apivow.ir.sdk.field_names import sdk_name, tag_name
from apivow.ir.sdk.open_shapes import UNKNOWN
from apivow.ir.shapes.model import (
    ANY,
    NULL,
    Alias,
    Constant,
    Field,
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
from apivow.ir.shapes.references import holders

_SCALARS = {
    "any": "any",
    "null": "any",
    "file": "any",
    "boolean": "boolean",
    "integer": "integer",
    "number": "number",
    "decimal": "decimal",
}
_CONSTANTS = {str: "string", int: "integer", bool: "boolean"}


class Shapes:
    def __init__(self, names: Mapping[Record | Alias, str], *, has_decimals: bool) -> None:
        self._names = names
        self._used: dict[Record | Alias, None] = {}
        self.has_renames = any(map(_renames, names))
        self._renames = _holding(names, _renames) if self.has_renames else lambda _: False
        # Only then may a float be parsed as a Decimal, which its union must turn back.
        self._has_numbers = _holding(names, _is_number) if has_decimals else lambda _: False
        has_secrets = any(map(_holds_a_secret, names))
        self._has_secrets = _holding(names, _holds_a_secret) if has_secrets else lambda _: False

    def of_response(self, shape: Shape, *, holds_a_secret: bool = False) -> Any:
        """`holds_a_secret` covers those that no record marks, as in a map of passwords."""
        is_secret = holds_a_secret or self._has_secrets(shape)
        return {"secret": self.of(shape)} if is_secret else self.of(shape)

    def of_request(self, shape: Shape) -> Any:
        """None unless a property has another name, since a request is not checked."""
        return self.of(shape) if self._renames(shape) else None

    def of(self, shape: Shape, module: str = "shapes.") -> Any:
        match shape:
            case Scalar(kind):
                return _scalar(_SCALARS.get(kind, "string"), module)
            case Constant(type=python_type):
                return _scalar(_CONSTANTS[python_type], module)
            case ListOf(item, prefix):
                firsts = [self.of(own, module) for own in prefix]
                return drop_empty(list=self.of(item, module), prefix=firsts)
            case MapOf(value):
                return {"map": self.of(value, module)}
            case Union(members):
                first, *rest = (self.of(member, module) for member in members if member != NULL)
                own = first if all(other == first for other in rest) else self._any(shape, module)
                return {"nullable": own} if NULL in members and own != "any" else own
            case TaggedUnion(_, tag, members) if members:
                variants = {value: self.of(member, module) for value, member in members}
                name = {"name": tag_name(shape)} if tag_name(shape) != tag else {}
                choice = {"tag": tag, **name, "variants": variants}
                others = [own for own in alternatives(shape) if not isinstance(own, Record)]
                rest = self._any(Union(tuple(others)), module)
                return choice if rest == "any" else {"anyOf": [choice, rest]}
            case TaggedUnion():
                return self._any(shape, module)
            case _:
                self._used[shape] = None
                return Code(f"{module}${self._names[shape]}")

    def _any(self, union: Shape, module: str) -> Any:
        """Nothing says which member is meant, so they are named only to convert or hide one."""
        if not (self._renames(union) or self._has_numbers(union) or self._has_secrets(union)):
            return "any"
        members = (member for member in alternatives(union) if member not in (NULL, UNKNOWN))
        return {"anyOf": [self.of(member, module) for member in members]}

    def definitions(self) -> dict[str, Any]:
        """By name, for those that have been asked for and all that they hold."""
        found: dict[str, Any] = {}
        while pending := [shape for shape in self._used if f"${self._names[shape]}" not in found]:
            found |= {f"${self._names[shape]}": self._definition(shape) for shape in pending}
        return dict(sorted(found.items()))

    def _definition(self, shape: Record | Alias) -> Any:
        if isinstance(shape, Alias):
            return self.of(shape.shape, "")
        definition = drop_empty(
            required={f.name: self._required(f) for f in shape.fields if f.required},
            optional={f.name: self._optional(f) for f in shape.fields if not f.required},
            names={f.name: sdk_name(f) for f in shape.fields if sdk_name(f) != f.name},
        )
        secrets = [field.name for field in shape.fields if field.is_secret]
        return definition | ({"secrets": secrets} if shape.holds_a_secret else {})

    def _optional(self, field: Field) -> Any:
        """The core lets any of them be null."""
        own = self.of(field.shape, "")
        return own.get("nullable", own) if isinstance(own, dict) else own

    def _required(self, field: Field) -> Any:
        """One that may be null says so itself, since it is then read as null if it is absent."""
        own = self.of(field.shape, "")
        is_said = isinstance(own, dict) and "nullable" in own
        may_be_null = not {NULL, ANY}.isdisjoint(alternatives(field.shape))
        return {"nullable": own} if may_be_null and not is_said else own


def _scalar(name: str, module: str) -> str:
    """Beside the definitions it is a variable, whose name a minifier can shorten."""
    return name if module else Code(name)


def _renames(shape: Shape) -> bool:
    return isinstance(shape, Record) and any(sdk_name(f) != f.name for f in shape.fields)


def _holds_a_secret(shape: Shape) -> bool:
    return isinstance(shape, Record) and shape.holds_a_secret


def _is_number(shape: Shape) -> bool:
    return shape in (Scalar("number"), Scalar("decimal"))


def _holding(
    named: Iterable[Record | Alias], test: Callable[[Shape], bool]
) -> Callable[[Shape], bool]:
    """Says whether a shape holds one that passes the test, at any depth."""

    def passes_itself(shape: Record | Alias) -> bool:
        parts = [f.shape for f in shape.fields] if isinstance(shape, Record) else [shape.shape]
        return test(shape) or any(test(leaf) for part in parts for leaf in _leaves(part))

    found = set(holders(list(named), passes_itself))
    return lambda shape: any(leaf in found or test(leaf) for leaf in _leaves(shape))


def _leaves(shape: Shape) -> Iterator[Shape]:
    inner = inner_shapes(shape)
    yield from (leaf for own in inner for leaf in _leaves(own)) if inner else [shape]
