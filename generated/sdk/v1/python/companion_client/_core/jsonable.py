"""Refuses the values that pydantic would turn into JSON with a part silently lost."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from pydantic_core import SchemaSerializer, core_schema, to_json, to_jsonable_python

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_REPLACED_SURROGATE = "\ufffd".encode() * 3
_as_builtins = SchemaSerializer(core_schema.any_schema()).to_python


def jsonable(value: Any, *, serialize_unknown: bool = False) -> Any:
    json = to_jsonable_python(value, serialize_unknown=serialize_unknown)
    if isinstance(json, dict | list):
        check_keys(value, to_json(json))
    return json


def check_keys(value: Any, text: bytes) -> None:
    """pydantic replaces half a surrogate pair in a key, as `os.listdir` may give, so keys merge."""
    if _REPLACED_SURROGATE in text:
        check_repeatable(value)
        texts = (
            str(leaf) for leaf in _leaves(value) if isinstance(leaf, str | PurePath)
        )
        if any(map(_SURROGATE.search, texts)):
            raise ValueError(
                "A key holds half of a surrogate pair, which JSON cannot carry."
            )


def check_repeatable(value: Any) -> None:
    """For a value that is read more than once, since an iterator would be empty the second time."""
    if any(isinstance(leaf, Iterator) for leaf in _leaves(value)):
        raise ValueError(
            "The value holds an iterator, which can be read only once. Use a list."
        )


def _leaves(value: Any) -> Iterator[Any]:
    """Keys included. An iterator is a leaf, and is not read."""
    pending = [_as_builtins(value, warnings=False)]
    while pending:
        match part := pending.pop():
            case dict():
                pending += part.items()
            case list() | tuple() | set() | frozenset():
                pending += part
            case _:
                yield part
