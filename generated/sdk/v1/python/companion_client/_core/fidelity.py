"""Whether a typed value still says what the plain one did."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from typing_extensions import TypeAliasType

from .lazy import alias_value, completed


def is_faithful(built: Any, given: Any, absent: set[str] | None) -> bool:
    """`absent` gathers the keys whose None is read as absent. None of them is kept undeclared.

    Without it, nulls are not looked at.
    """
    if built is given:
        return True
    if isinstance(built, BaseModel) and isinstance(given, dict):
        undeclared = (
            {} if getattr(built, "__has_further_nulls__", False) else built.model_extra
        )
        if any(
            item is None and key in (absent or ())
            for key, item in (undeclared or {}).items()
        ):
            return False
        pairs = []
        for name, field in completed(type(built)).model_fields.items():
            if (key := str(field.alias if field.alias in given else name)) in given:
                if given[key] is None and field.exclude_if and field.exclude_if(None):
                    if absent is None:
                        continue
                    absent.add(key)
                    return False
                pairs += [(getattr(built, name), given[key])] * (
                    name in built.model_fields_set
                )
            elif (
                absent is not None
                and name in built.model_fields_set
                and getattr(built, name) is None
            ):
                return False  # A required null was filled in.
    elif isinstance(built, dict) and isinstance(given, dict):
        pairs = list(zip(built.values(), given.values(), strict=False))
    elif isinstance(built, list) and isinstance(given, list):
        pairs = list(zip(built, given, strict=False))
    elif isinstance(built, date) and isinstance(given, str | int | float):
        is_whole_day = not isinstance(built, datetime)
        return str(built)[:10] == str(given)[:10] and is_whole_day == (
            len(str(given)) == 10
        )
    elif isinstance(built, int | float):
        return not isinstance(given, str) and isinstance(built, bool) == isinstance(
            given, bool
        )
    else:
        return True
    return all(is_faithful(*pair, absent) for pair in pairs)


def holds_null(given: Any) -> bool:
    if isinstance(given, dict | list):
        return any(
            map(holds_null, given.values() if isinstance(given, dict) else given)
        )
    return given is None


def count_unlisted(built: Any) -> int:
    """How many of a union member's keys and enum values its schema refuses."""
    if not isinstance(built, BaseModel):
        return 0
    count = (
        len(built.model_extra or ()) if getattr(built, "__is_closed__", False) else 0
    )
    fields = completed(type(built)).model_fields
    for name in getattr(built, "__enums__", ()):
        if isinstance(value := getattr(built, name), str | int):
            count += value not in _literals(fields[name].annotation)
    return count


def _literals(annotation: Any) -> Iterator[Any]:
    if isinstance(annotation, TypeAliasType):
        yield from _literals(alias_value(annotation))
    elif get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        for argument in get_args(annotation):
            yield from _literals(argument)
