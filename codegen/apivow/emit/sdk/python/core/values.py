"""Types that keep what is newer than the SDK, and their way to and from plain JSON."""

import json
import operator
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, reduce
from types import FunctionType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from pydantic import Field, GetCoreSchemaHandler, TypeAdapter, ValidationError
from pydantic_core import CoreSchema, core_schema
from typing_extensions import TypeAliasType

import apivow.runtime.values.models as closed
from apivow.runtime.values.jsonable import jsonable
from apivow.runtime.values.lazy import (
    completed,
    deferred_schema,
    is_deferred,
    is_model,
    new_adapter,
    wire_names,
)
from apivow.runtime.values.scalars import PreciseDatetime, SpelledFloat, Wire, moment_text

from .fidelity import count_unlisted, holds_null, is_faithful
from .files import UploadedFile, is_file

T = TypeVar("T")
_SCALARS = frozenset({str, int, bool, type(None)})

NullIfAbsent: TypeAlias = Annotated[T, Field(default=None)]
"""A required property that can be null. Many servers leave it out instead."""


class ApiModel(closed.ApiModel, extra="allow"):
    """Properties that are newer than the SDK are in `model_extra`."""

    __slots__ = ("__sends_withheld__",)

    __has_input__: ClassVar[bool] = False
    """Whether requests have another model in its place."""
    __is_exclusive__: ClassVar[bool] = False
    """Whether a value that fits it must fit no other member of a union."""
    __is_closed__: ClassVar[bool] = False
    """Of a union's member: whether the API refuses properties that it does not declare."""
    __enums__: ClassVar[tuple[str, ...]] = ()
    """Of a union's member: the fields for which the API takes only the listed values."""
    __has_further_nulls__: ClassVar[bool] = False
    """Whether the API allows null for properties that the model does not declare."""
    __never_sent__: ClassVar[tuple[str, ...]] = ()
    """Of `__withheld__`, the names that only Python has."""
    __holds_a_secret__: ClassVar[bool] = False

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        if self.__holds_a_secret__:
            return closed.discreet_repr_args(self, self.model_extra or ())
        return super().__repr_args__()

    def model_post_init(self, context: Any, /) -> None:
        """A constant is filled in for the constructor alone. Data that lacks it is not this.

        A null is filled in for anything but a request's dict.
        """
        implied = _implied(type(self))
        if implied and not implied.keys() <= self.__pydantic_fields_set__:
            for name in implied.keys() - self.model_fields_set:
                if isinstance(context, Wire) and (context.by_name or implied[name] is not None):
                    raise ValueError(f"{name} is required")
                self.model_fields_set.add(name)


@cache
def _implied(model: type[ApiModel]) -> dict[str, Any]:
    """The value of each required field that has one when it is left out."""
    fields = model.model_fields.items()
    return {
        name: info.default for name, info in fields if not (info.is_required() or info.exclude_if)
    }


UnknownTag: TypeAlias = Literal["(unknown)"]
"""Stands for any tag that is newer than the SDK, so that `==` still narrows the known ones.

At run time it is the server's own text: read it with `str(...)`.
"""


class Unknown(ApiModel):
    """A variant that is newer than the SDK. `.call_id` finds its `callId`."""

    _wire_names: Mapping[str, str] = {}
    """Of a tag that has an `x-sdk-name`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            return super().__getattr__(name)  # type: ignore[misc]
        sent = self.model_extra or {}
        if (tag := self._wire_names.get(name)) in sent:
            return sent[tag]
        for key in (name, *sent):
            if key in sent and _letters(key) == _letters(name):
                return sent[key]
        raise AttributeError(name)


def _letters(name: str) -> list[str]:
    return [letter for letter in name.lower() if letter.isalnum()]


@dataclass(frozen=True, eq=False)
class Tagged:
    """Opens a union. A known tag must fit its variant; what fits no variant is kept."""

    property: str = ""
    members: Mapping[str, Any] = field(default_factory=dict)
    default: Any = None
    """The variant that the API itself names for any other tag, or none."""
    name: str | None = None
    """The tag's attribute, if it has an `x-sdk-name`."""

    def __get_pydantic_core_schema__(self, union: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if is_deferred(union, handler):
            return deferred_schema(Annotated[union, self])

        def pick(value: Any) -> str | int:
            tag = value.get(self.property) if self.members and isinstance(value, dict) else None
            if self.default and isinstance(value, dict) and not isinstance(tag, str):
                return 1
            return 0 if not isinstance(tag, str) else tag if tag in self.members else 1

        known = reduce(operator.or_, (kind for kind in get_args(union) if kind is not Unknown))

        members = get_args(known) if get_origin(known) in (Union, UnionType) else ()

        def choose(value: Any, validate: Callable[[Any], Any], info: Any) -> Any:
            chosen = _or_kept(value, validate)
            if not isinstance(info.context, Wire):
                return chosen
            chosen = _closest(value, chosen, members, by_name=info.context.by_name)
            if info.context.by_name and sum(_may_take(own, value) for own in members) > 1:
                _send_withheld(chosen, value)
            return chosen

        def variant(member: Any) -> CoreSchema:
            schema = handler.generate_schema(member)
            if self.property not in getattr(member, "__withheld__", ()):
                return schema
            return core_schema.no_info_wrap_validator_function(
                lambda value, validate: _send_withheld(validate(value), value), schema
            )

        choices: dict[Any, CoreSchema] = {
            0: core_schema.with_info_wrap_validator_function(choose, handler(known)),
            1: core_schema.no_info_wrap_validator_function(
                _or_kept, handler.generate_schema(self.default)
            )
            if self.default
            else handler.generate_schema(Unknown),
            **{tag: variant(member) for tag, member in self.members.items()},
        }
        if self.name:
            choices[1] = core_schema.no_info_after_validator_function(self._named, choices[1])
        as_it_is = core_schema.plain_serializer_function_ser_schema(_dumped, info_arg=True)
        return core_schema.tagged_union_schema(choices, pick, serialization=as_it_is)

    def _named(self, variant: Any) -> Any:
        if self.name and isinstance(variant, Unknown):
            variant._wire_names = {self.name: self.property}
        return variant


def _closest(value: Any, chosen: Any, members: Iterable[Any], *, by_name: bool) -> Any:
    """pydantic's choice may read a null as absent, or convert what another member takes.

    It also takes unlisted values and banned keys, so it may be a member that the API refuses.
    """
    is_in_doubt = by_name and holds_null(value) and count_unlisted(chosen)
    if not is_in_doubt and is_faithful(chosen, value, set()):
        return chosen
    candidates = [chosen]
    for member in members:
        with suppress(ValidationError):
            candidates.append(typed(value, member, by_name=by_name))
    if by_name:
        fewest = min(map(count_unlisted, candidates))
        candidates = [other for other in candidates if count_unlisted(other) == fewest]
    absent: set[str] = set()
    for other in candidates:
        # Without its null, a value would fit two branches of a `oneOf`.
        is_exact = not by_name or getattr(other, "__is_exclusive__", False)
        if is_faithful(other, value, set() if is_exact else absent):
            return other
    return next((other for other in candidates if is_faithful(other, value, None)), candidates[0])


def _may_take(member: Any, value: Any) -> bool:
    """By a value's type and keys alone."""
    if not is_model(member):
        kind = get_origin(get_args(member)[0] if get_origin(member) is Annotated else member)
        return isinstance(member, TypeAliasType) or (
            kind in (list, dict) and isinstance(value, kind)
        )
    required = ((name, key) for name, key, is_absent in _keys(member) if not is_absent)
    return isinstance(value, dict) and all(name in value or key in value for name, key in required)


def _send_withheld(built: Any, given: Any) -> Any:
    """Where members are in doubt, a `readOnly` key may be what tells the API which one is meant."""
    if isinstance(built, ApiModel) and isinstance(given, dict):
        object.__setattr__(built, "__sends_withheld__", True)
        for name, key, _ in _keys(type(built)):
            _send_withheld(vars(built)[name], given.get(key, given.get(name)))
    elif isinstance(built, dict) and isinstance(given, dict):
        for key, item in built.items():
            _send_withheld(item, given.get(key))
    elif isinstance(built, list) and isinstance(given, list):
        for pair in zip(built, given, strict=False):
            _send_withheld(*pair)
    return built


def _or_kept(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return Unknown.model_validate(value) if isinstance(value, dict) else value


def _dumped(value: Any, info: core_schema.SerializationInfo[Any]) -> Any:
    """A model that was built only as part of another has no serializer until it is asked."""
    if isinstance(value, list):
        return [_dumped(item, info) for item in value]
    if isinstance(value, dict):
        return {key: _dumped(item, info) for key, item in value.items()}
    if not isinstance(value, ApiModel):
        return value
    options = ("mode", "by_alias", "include", "exclude", "exclude_unset", "exclude_none")
    return value.model_dump(**{name: getattr(info, name) for name in options})


# By identity, as `A | B` equals `B | A`. Holding the type keeps its id taken.
_adapters: dict[int, tuple[Any, TypeAdapter[Any]]] = {}


def typed(value: Any, python_type: Any, *, by_name: bool) -> Any:
    """`by_name` is whether a key may be a Python name as well as the API's own.

    A type that names a model comes as a function, so that the model is defined only now.
    """
    if id(python_type) not in _adapters:
        annotation = python_type() if isinstance(python_type, FunctionType) else python_type
        _adapters[id(python_type)] = (python_type, new_adapter(annotation))
    value = _as_input(value) if by_name else value
    adapter = _adapters[id(python_type)][1]
    return adapter.validate_python(value, by_name=by_name, context=Wire(by_name))


def read_json(text: str | bytes) -> Any:
    return json.loads(text, parse_float=SpelledFloat.of)


def _as_input(value: Any) -> Any:
    """Opens up a model that was fetched, so that it can become its `...Input` counterpart."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, ApiModel) and value.__has_input__:
        value = properties_of(value)
    if isinstance(value, Mapping):
        return {key: _as_input(item) for key, item in value.items()}
    if isinstance(value, tuple) and is_file(value):
        return UploadedFile.of(value)
    return list(map(_as_input, value[:])) if isinstance(value, list | tuple) else value


def properties_of(model: ApiModel) -> dict[str, Any]:
    values = vars(model)
    declared = {
        key: values[name]
        for name, key, is_absent in _keys(type(model))
        if not (is_absent and is_absent(values[name]))
    }
    further = (model.model_extra or {}).items()
    withheld = model.__withheld__
    if withheld and further and getattr(model, "__sends_withheld__", False):
        withheld = model.__never_sent__
    return declared | {key: item for key, item in further if key not in withheld}


@cache
def _keys(model: type[ApiModel]) -> list[tuple[str, str, Callable[[Any], bool] | None]]:
    """Each field's name, its name on the wire, and what tells that it is absent."""
    fields = completed(model).model_fields
    return [(name, key, fields[name].exclude_if) for name, key in wire_names(model).items()]


def plain(value: Any) -> Any:
    """A copy as JSON, but for its files."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, ApiModel):
        return plain(properties_of(value))
    if isinstance(value, Decimal):
        return value
    if isinstance(value, PreciseDatetime):
        return moment_text(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if item is not closed.ABSENT}
    if is_file(value):
        return UploadedFile.of(value)
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    return jsonable(value)
