"""A default is a value that nobody gave, so a response can do without it."""

from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from apivow.runtime.values.lazy import completed, wire_names


def without_defaults(typed: Any, plain: Any) -> Any:
    """`plain` is `typed` as JSON. Constants stay, since a required one is filled in too."""
    if isinstance(typed, list | tuple) and isinstance(plain, list):
        return list(map(without_defaults, typed, plain))
    if not isinstance(plain, dict):
        return plain
    if isinstance(typed, BaseModel):
        given, names = dict(typed.model_extra or {}), wire_names(type(typed))
        for name, field in completed(type(typed)).model_fields.items():
            if name in typed.model_fields_set or _is_constant(field.annotation):
                given[names[name]] = getattr(typed, name)
        return {k: without_defaults(given[k], item) for k, item in plain.items() if k in given}
    if isinstance(typed, dict):
        return {key: without_defaults(typed.get(key), item) for key, item in plain.items()}
    return plain


def _is_constant(annotation: Any) -> bool:
    return get_origin(annotation) is Literal and len(get_args(annotation)) == 1
