"""What a type annotation allows."""

from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin


def alternatives(annotation: Any) -> Iterator[tuple[Any, bool]]:
    """Each type or literal value in its unions, and whether it is a value."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        for member in arguments[:1] if origin is Annotated else arguments:
            yield from alternatives(member)
    elif origin is Literal:
        yield from ((value, True) for value in arguments)
    else:
        yield NoneType if annotation is None else annotation, False
