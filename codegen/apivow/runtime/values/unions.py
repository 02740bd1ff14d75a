"""Which member of a union a value becomes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from types import UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel, GetCoreSchemaHandler, ValidationError
from pydantic_core import CoreSchema, core_schema

from apivow.runtime.values.models import UploadedFile


@dataclass(frozen=True, eq=False)
class Tagged:
    """Picks a union's member by the value of one property."""

    property: str
    members: Mapping[str, Any]

    def __get_pydantic_core_schema__(self, union: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def pick(value: Any) -> str | int:
            tag = value.get(self.property) if isinstance(value, dict) else None
            return tag if isinstance(tag, str) and tag in self.members else 0

        members = {tag: handler.generate_schema(member) for tag, member in self.members.items()}
        untagged = Untagged.__get_pydantic_core_schema__(union, handler)
        return core_schema.tagged_union_schema({0: untagged, **members}, pick)


class _Trial(NamedTuple):
    member: int
    value: Any


class Untagged:
    """Picks, of the members that the schema accepts, the one that keeps most of the value.

    pydantic's own choice knows no constraints, converts "true" to a boolean, and takes
    exponential time on a recursive union.
    """

    @staticmethod
    def __get_pydantic_core_schema__(union: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if get_origin(union) not in (Union, UnionType):
            return handler(union)
        members: dict[int | str, CoreSchema] = {
            index: core_schema.no_info_before_validator_function(
                lambda trial: trial.value, handler.generate_schema(member)
            )
            for index, member in enumerate(get_args(union))
        }

        def choose(value: Any, build: Callable[[Any], Any], info: Any) -> Any:
            if isinstance(info.context, Choices) and isinstance(value, dict | list | str):
                return info.context.best(union, value, build)
            return build(value)

        def pick(value: Any) -> int | str:
            return value.member if isinstance(value, _Trial) else "any"

        trials = core_schema.tagged_union_schema({"any": handler(union), **members}, pick)
        return core_schema.with_info_wrap_validator_function(choose, trials)


@dataclass
class Choices:
    """The choices made while one value is built, so that none is made twice."""

    accepts: Callable[[type, Any], bool]
    """Whether a model's own schema accepts a value."""
    # Keyed by identity. Each entry holds what it is keyed by, so that no id is used again.
    _candidates: dict[tuple[int, int], tuple[Any, list[Any]]] = field(default_factory=dict)
    _scores: dict[int, float] = field(default_factory=dict)

    def best(self, union: Any, value: Any, build: Callable[[_Trial], Any]) -> Any:
        key = (id(union), id(value))
        if key not in self._candidates:
            built: list[Any] = []
            for member in range(len(get_args(union))):
                with suppress(ValidationError):
                    built.append(build(_Trial(member, value)))
            if len(built) > 1:
                built.sort(key=lambda typed: (-self._kept(typed, value), isinstance(typed, dict)))
            self._candidates[key] = (value, built)
        if not (candidates := self._candidates[key][1]):
            raise ValueError("it fits none of the alternatives")
        return candidates[0]

    def _kept(self, built: Any, sent: Any) -> float:
        """How many properties and items survive. Nothing is worse than a misreading."""
        if not isinstance(built, BaseModel | dict | list):
            return 0 if _is_faithful(built, sent) else -math.inf
        if id(built) not in self._scores:
            is_refused = isinstance(built, BaseModel) and not self.accepts(type(built), sent)
            kept = (1 + self._kept(*pair) for pair in _pairs(built, sent))
            self._scores[id(built)] = -math.inf if is_refused else sum(kept)
        return self._scores[id(built)]


def _pairs(built: BaseModel | dict[str, Any] | list[Any], sent: Any) -> list[tuple[Any, Any]]:
    if isinstance(built, list):
        return list(zip(built, sent, strict=False))
    if isinstance(built, BaseModel):
        fields = type(built).model_fields
        declared = {fields[name].alias or name: item for name, item in vars(built).items()}
        built = declared | (built.model_extra or {})
    return [(built[key], sent[key]) for key in built.keys() & sent]


def _is_faithful(built: Any, sent: Any) -> bool:
    match built:
        case datetime():
            return built.tzinfo is not None and "T" in str(sent).upper()
        case date() | UUID():
            return str(built) == str(sent).lower()
        case UploadedFile():
            return True
        case _:
            return built == sent and isinstance(built, bool) == isinstance(sent, bool)
