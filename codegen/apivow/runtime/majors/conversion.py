"""From one major's typed values to another's, by their names on the wire."""

from datetime import date
from decimal import Decimal
from typing import Any, TypeVar
from uuid import UUID

from pydantic_core import to_jsonable_python

from apivow.runtime.values.fits import Choices, Fit, fit_of
from apivow.runtime.values.jsonable import check_repeatable, jsonable
from apivow.runtime.values.lazy import completed, wire_names
from apivow.runtime.values.models import ApiModel, UploadedFile
from apivow.runtime.values.numbers import with_typed_numbers
from apivow.runtime.values.scalars import PreciseDatetime, moment_text
from apivow.runtime.values.unions import built

M = TypeVar("M", bound=ApiModel)


def converted(source: ApiModel, target: type[M], /, **changes: Any) -> M:
    """For adapters: the fields that both models declare, and `changes` by attribute name."""
    names = wire_names(target)
    if unknown := changes.keys() - names.keys():
        raise TypeError(f"{target.__name__} has no field `{min(unknown)}`.")
    changed = {names[name]: value for name, value in changes.items()}
    fit, choices = fit_of(target), Choices()
    shared = {
        key: item
        for key, item in _carried(source, fit, choices).items()
        if key not in changed and (key in names.values() or key in (source.model_extra or ()))
    }
    result: M = built(target.__pydantic_validator__, shared | changed, Choices())
    return result


def _carried(value: Any, fit: Fit, choices: Choices) -> Any:
    """As `plain`, less the further keys that the target would take for fields, unchecked."""
    if not isinstance(value, ApiModel | dict | list):
        return with_typed_numbers(plain(value), fit, choices)
    fit = fit.chosen(plain(value), choices)
    if isinstance(value, ApiModel):
        further = {k: v for k, v in (value.model_extra or {}).items() if not fit.declares(k)}
        value = further | _present(value)
    items = value.values() if isinstance(value, dict) else value
    carried = [_carried(*pair, choices) for pair in zip(items, fit.parts(value), strict=False)]
    return dict(zip(value, carried, strict=True)) if isinstance(value, dict) else carried


def _present(model: ApiModel) -> dict[str, Any]:
    names = wire_names(model.__class__)
    return {
        names[name]: getattr(model, name)
        for name, field in completed(model.__class__).model_fields.items()
        if not (field.exclude_if and field.exclude_if(getattr(model, name)))
    }


def plain(value: Any) -> Any:
    """As JSON, but with files and bytes left as they are."""
    match value:
        case PreciseDatetime():
            return moment_text(value)
        case date() | UUID():  # Early, since it is slow to ask whether a value is a model.
            return to_jsonable_python(value)
        case ApiModel():
            return plain({**(value.model_extra or {}), **_present(value)})
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case None | str() | int() | float() | Decimal() | bytes() | UploadedFile():
            return value
        case _:
            check_repeatable(value)
            return jsonable(value)


def first_loss(before: Any, after: Any) -> str | None:
    """The name of a property that one plain value has and the other lacks."""
    if isinstance(before, dict) and isinstance(after, dict):
        losses = (first_loss(v, after[k]) if k in after else k for k, v in before.items())
    elif isinstance(before, list) and isinstance(after, list):
        losses = (first_loss(*pair) for pair in zip(before, after, strict=True))
    else:
        return None
    return next((loss for loss in losses if loss is not None), None)
