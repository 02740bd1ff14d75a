"""Keeps each pydantic schema small, by building a large type only when a value reaches it.

Left alone, pydantic recurses through every model that one refers to, and large APIs have hundreds.
"""

import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import Any, TypeGuard, get_args

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema, core_schema
from typing_extensions import TypeAliasType

from .definitions import define_annotated, leads_to_more

DEFERRED = "apivow_deferred"
"""The key under which a deferred schema's metadata has the function that builds it."""
_MOST_MODELS = 12
_DUMP_OPTIONS = ("mode", "by_alias", "include", "exclude", "context", "round_trip")
_DUMP_FILTERS = ("exclude_unset", "exclude_defaults", "exclude_none")


def is_model(annotation: Any) -> TypeGuard[type[BaseModel]]:
    return inspect.isclass(annotation) and issubclass(annotation, BaseModel)


def completed(model: type[BaseModel]) -> type[BaseModel]:
    """Until it is built, a model may not know its fields' types and aliases."""
    if not model.__pydantic_complete__:
        model.model_rebuild()
    return model


@cache
def wire_names(model: type[BaseModel]) -> Mapping[str, str]:
    """By attribute."""
    fields = completed(model).model_fields.items()
    return {
        name: name if field.alias is None else field.alias for name, field in fields
    }


@cache
def attribute_names(model: type[BaseModel]) -> Mapping[str, str]:
    """By name on the wire."""
    return {name: attribute for attribute, name in wire_names(model).items()}


@cache
def alias_value(alias: TypeAliasType) -> Any:
    """A recursive alias is generated as text."""
    value = alias.__value__
    module = sys.modules[str(alias.__module__)]
    return eval(value, vars(module)) if isinstance(value, str) else value


def new_adapter(annotation: Any) -> TypeAdapter[Any]:
    if is_model(annotation):
        return TypeAdapter(completed(annotation))
    if is_dataclass(annotation):  # Such as a file. pydantic refuses to configure one.
        return TypeAdapter(annotation)
    return TypeAdapter(annotation, config=ConfigDict(hide_input_in_errors=True))


_shared_adapter = cache(new_adapter)


def without_values(error: Exception) -> str:
    """pydantic's serializer quotes what it did not expect, which may be a secret."""
    return re.sub(
        r"input_value=.*?(, input_type=\w+\]\)(?=\n|$)|\Z)",
        r"...\1",
        str(error),
        flags=re.DOTALL,
    )


def is_deferred(annotation: Any, handler: GetCoreSchemaHandler) -> bool:
    """Whether it is in a field, and leads to too many models to be built along with its owner."""
    return handler.field_name is not None and _is_large(annotation)


def deferred_schema(annotation: Any) -> CoreSchema:
    models = models_in(annotation)

    @cache
    def adapter() -> TypeAdapter[Any]:
        return _shared_adapter(annotation)

    def validate(value: Any, info: core_schema.ValidationInfo[Any]) -> Any:
        by_name = getattr(info.context, "by_name", None)
        return adapter().validator.validate_python(
            value, context=info.context, by_name=by_name
        )

    def serialize(value: Any, info: core_schema.SerializationInfo[Any]) -> Any:
        if type(value) in models:
            completed(type(value))
            return value
        options = {
            name: getattr(info, name) for name in (*_DUMP_OPTIONS, *_DUMP_FILTERS)
        }
        return adapter().serializer.to_python(value, warnings="error", **options)

    return core_schema.with_info_plain_validator_function(
        validate,
        metadata={DEFERRED: adapter},
        json_schema_input_schema=core_schema.any_schema(),
        serialization=core_schema.plain_serializer_function_ser_schema(
            serialize, info_arg=True
        ),
    )


@cache
def _is_large(annotation: Any) -> bool:
    reached = set(pending := list(models_in(annotation)))
    if any(leads_to_more(model, _MOST_MODELS) for model in pending):
        return True
    while pending and len(reached) <= _MOST_MODELS:
        found = _models_used_by(pending.pop()) - reached
        reached |= found
        pending += found
    return len(reached) > _MOST_MODELS


@cache
def _models_used_by(model: type[BaseModel]) -> frozenset[type[BaseModel]]:
    if model.__pydantic_fields_complete__:
        annotations: list[Any] = [
            field.annotation for field in model.model_fields.values()
        ]
    else:
        define_annotated(model)
        annotations = list(inspect.get_annotations(model, eval_str=True).values())
    return frozenset().union(*map(models_in, annotations))


@cache
def models_in(annotation: Any) -> frozenset[type[BaseModel]]:
    aliases: set[TypeAliasType] = set()

    def walk(part: Any) -> Iterator[type[BaseModel]]:
        if isinstance(part, TypeAliasType) and part not in aliases:
            aliases.add(part)
            yield from walk(alias_value(part))
        elif arguments := get_args(part):
            for argument in arguments:
                yield from walk(argument)
        elif is_model(part):
            yield part

    return frozenset(walk(annotation))
