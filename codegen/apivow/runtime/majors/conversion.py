"""From one major's typed values to another's, by their names on the wire."""

from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from apivow.runtime.values.models import ApiModel, UploadedFile

M = TypeVar("M", bound=ApiModel)


def converted(source: ApiModel, target: type[M], /, **changes: Any) -> M:
    """For adapters: the fields that both models declare, and `changes` by attribute name."""
    names = wire_names(target)
    if unknown := changes.keys() - names.keys():
        raise TypeError(f"{target.__name__} has no field `{min(unknown)}`.")
    return target.model_validate(
        {**_shared(source, set(names.values())), **{names[k]: v for k, v in changes.items()}},
        by_name=False,
    )


def wire_names(model: type[ApiModel]) -> dict[str, str]:
    """By attribute."""
    return {name: field.alias or name for name, field in model.model_fields.items()}


def _shared(source: ApiModel, wanted: set[str]) -> dict[str, Any]:
    declared = set(wire_names(type(source)).values())
    # A property that neither declares is passed on, for an open model to keep.
    return {k: value for k, value in plain(source).items() if (k in wanted) == (k in declared)}


def plain(value: Any) -> Any:
    """As JSON, but with files and bytes left as they are."""
    match value:
        case ApiModel():
            present = {
                field.alias or name: getattr(value, name)
                for name, field in type(value).model_fields.items()
                if not (field.exclude_if and field.exclude_if(getattr(value, name)))
            }
            return plain({**(value.model_extra or {}), **present})
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case None | str() | int() | float() | bytes() | UploadedFile():
            return value
        case _:
            return to_jsonable_python(value)


def first_loss(before: Any, after: Any) -> str | None:
    """The name of a property that one plain value has and the other lacks."""
    if isinstance(before, dict) and isinstance(after, dict):
        losses = (first_loss(v, after[k]) if k in after else k for k, v in before.items())
    elif isinstance(before, list) and isinstance(after, list):
        losses = (first_loss(*pair) for pair in zip(before, after, strict=True))
    else:
        return None
    return next((loss for loss in losses if loss is not None), None)
