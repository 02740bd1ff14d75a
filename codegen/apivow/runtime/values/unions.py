"""Which member of a union a value becomes."""

from contextvars import ContextVar
from functools import cache
from typing import Annotated, Any, get_args, get_origin

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, PydanticUseDefault, core_schema

from apivow.runtime.values.fits import MISFIT, Choices, MayMisfit, Tags, UnionFit, fit_of
from apivow.runtime.values.lazy import deferred_schema, is_deferred, is_model, models_in
from apivow.runtime.values.scalars import Wire

TAG = "apivow_tag"
"""The key under which a tagged union's metadata has the name of its property."""
_WIRE = Wire()
# pydantic gives no context to the function that picks a member.
_choices: ContextVar[Choices | None] = ContextVar("choices", default=None)


def built(validator: Any, value: Any, choices: Choices | None = None) -> Any:
    """Reads JSON by wire names alone: a key spelled like a Python name has passed no check."""
    token = _choices.set(choices)
    try:
        return validator.validate_python(value, by_name=False, context=_WIRE)
    finally:
        _choices.reset(token)


class Tagged(Tags):
    """Picks a union's member by the value of one property."""

    def __get_pydantic_core_schema__(self, union: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if is_deferred(union, handler):
            return deferred_schema(Annotated[union, self])
        name, members, has_default = self.property, self.members, self.default is not None
        by_model = {member: tag for tag, member in members.items() if is_model(member)}

        @cache
        def attributes() -> set[str]:
            """What a program's own dict may call the tag."""
            fields = (pair for model in by_model for pair in model.model_fields.items())
            return {attribute for attribute, field in fields if field.alias == name}

        def pick(value: Any) -> str | int:
            if not isinstance(value, dict):
                return by_model.get(type(value), 0)
            tag = value.get(name)
            if tag is None and (choices := _choices.get()):
                tag = choices.as_sent(value).get(name)
            elif tag is None:
                tag = next(filter(None, map(value.get, attributes())), None)
            return tag if isinstance(tag, str) and tag in members else int(has_default)

        schemas = {tag: handler.generate_schema(member) for tag, member in members.items()}
        untagged = Untagged.__get_pydantic_core_schema__(union, handler)
        default = {1: handler.generate_schema(self.default)} if has_default else {}
        choices: dict[Any, CoreSchema] = {0: untagged, **default, **schemas}
        return core_schema.tagged_union_schema(choices, pick, metadata={TAG: name})


class Untagged:
    """Picks, of the members that the schema accepts, the one that keeps most of the value.

    pydantic's own choice knows no constraints, converts "true" to a boolean, and takes
    exponential time on a recursive union.
    """

    @staticmethod
    def __get_pydantic_core_schema__(union: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if not isinstance(fit := fit_of(union), UnionFit):
            return handler(union)
        if is_deferred(union, handler):
            return deferred_schema(Annotated[union, Untagged])
        indexes = {member: index for index, member in enumerate(get_args(union))}
        # pydantic prefers a model, which may drop keys, to a container that would keep them.
        containers = [
            index
            for member, index in indexes.items()
            if get_origin(member) in (dict, list) and not models_in(member) and models_in(union)
        ]

        def pick(value: Any) -> int | str:
            if choices := _choices.get():
                return fit.index(value, choices)
            is_at_risk = containers and type(value) in (dict, list)
            if is_at_risk and (index := fit.lossless(value, containers)) is not None:
                return index
            return indexes.get(type(value), "any")

        schemas = {index: handler.generate_schema(member) for member, index in indexes.items()}
        return core_schema.tagged_union_schema({"any": handler(union), **schemas}, pick)


class OrAbsent(MayMisfit):
    """Leaves out a value that does not fit, since no branch that declares its key has applied."""

    @staticmethod
    def __get_pydantic_core_schema__(kind: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def if_it_fits(value: Any) -> Any:
            if (choices := _choices.get()) and fit_of(kind).loss(value, choices) == MISFIT:
                raise PydanticUseDefault
            return value

        return core_schema.no_info_before_validator_function(if_it_fits, handler(kind))
