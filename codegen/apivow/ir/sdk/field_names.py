"""What SDKs call a parameter or a property, before a language spells it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from apivow.contract.diagnostics import CannotRun
from apivow.contract.model import Parameter
from apivow.contract.names import snake
from apivow.ir.shapes.model import Field, Record, Shape, TaggedUnion, alternatives


def sdk_name(field: Field | Parameter) -> str:
    return field.sdk_name or field.name


def require_distinct(fields: Sequence[Field | Parameter], owner: str) -> None:
    """A stated name must not push a neighbour to another."""
    if stated := [field.sdk_name for field in fields if field.sdk_name]:
        counts = Counter(snake(sdk_name(field)) for field in fields)
        if taken := next((name for name in stated if counts[snake(name)] > 1), None):
            raise CannotRun(f"{owner} has two fields that SDKs would call `{taken}`. Rename one.")


def require_unambiguous(fields: Sequence[Field], owner: str) -> None:
    """In Python a key may be a property's name in the SDK or on the wire, so none may be both."""
    require_distinct(fields, owner)
    for field in (field for field in fields if field.sdk_name):
        if any(other.name == snake(sdk_name(field)) for other in fields if other is not field):
            raise CannotRun(
                f"{owner} has a property `{snake(sdk_name(field))}`, so `{field.name}` cannot take "
                "that name in SDKs. Choose another `x-sdk-name`."
            )


def fields_named(name: str, shapes: Iterable[Shape]) -> list[Field]:
    """By its name on the wire, in any record that one of the shapes may be."""
    records = (kind for shape in shapes for kind in alternatives(shape) if isinstance(kind, Record))
    return [field for record in records for field in record.fields if field.name == name]


def tag_name(union: TaggedUnion) -> str:
    """What the SDK calls the property that tells its members apart."""
    return next(map(sdk_name, fields_named(union.property, [union])), union.property)
