"""What generated models are made of. They give the types; JSON Schema decides what is valid."""

import json
import warnings
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from io import BytesIO
from operator import is_
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    BinaryIO,
    ClassVar,
    Final,
    Literal,
    TypeAlias,
    TypeVar,
)

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
)
from pydantic_core import (
    CoreSchema,
    PydanticOmit,
    PydanticSerializationError,
    PydanticSerializationUnexpectedValue,
    core_schema,
)

from apivow.runtime.values.definitions import define_annotated
from apivow.runtime.values.json_schemas import ModelJsonSchema
from apivow.runtime.values.lazy import deferred_schema, is_deferred, without_values
from apivow.runtime.values.scalars import SpelledFloat, with_decimals_as_numbers

T = TypeVar("T")


class Absent(Enum):
    ABSENT = object()

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "ABSENT"

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return getattr, (Absent, self.name)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        """An enum's own schema calls into Python for every value that is not a member."""
        # Left to itself, it would take any value that the rest of a union refuses, and write
        # all of its attributes.
        serialization = core_schema.plain_serializer_function_ser_schema(_only_absent)
        return core_schema.is_instance_schema(cls, serialization=serialization)

    @classmethod
    def __get_pydantic_json_schema__(cls, _: object, handler: Any) -> dict[str, Any]:
        """FastAPI asks for the schema of each enum by itself, where it cannot be left out."""
        if isinstance(handler.generate_json_schema, ModelJsonSchema):
            raise PydanticOmit
        return {"not": {}}


ABSENT: Final = Absent.ABSENT


def _only_absent(value: object) -> object:
    if value is not ABSENT:
        raise PydanticSerializationUnexpectedValue("Expected `ABSENT`")
    return value


Omittable: TypeAlias = Annotated[T | None, Field(exclude_if=partial(is_, None))]
"""An optional property that cannot be null: None means that it is absent."""

OmittableOrNull: TypeAlias = Annotated[T | Absent | None, Field(exclude_if=partial(is_, ABSENT))]
"""An optional property that can be null: None is null, and ABSENT is absent."""


class _ModelFields:
    """pydantic knows no alias of a field that names a later model, until its owner is built."""

    def __get__(self, _: object, model: type[BaseModel]) -> Any:
        if not model.__pydantic_fields_complete__:
            model.model_rebuild(raise_errors=False)
        return model.__pydantic_fields__


class ApiModel(BaseModel):
    __slots__ = ("__undeclared__",)

    model_config = ConfigDict(
        defer_build=True,
        validate_by_name=True,
        serialize_by_alias=True,
        protected_namespaces=(),
        hide_input_in_errors=True,
    )
    __withheld__: ClassVar[tuple[str, ...]] = ()
    """The wire and Python names of the properties that only go the other way."""
    __has_decimals__: ClassVar[bool] = False

    @classmethod
    def __get_pydantic_core_schema__(cls, model: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if is_deferred(cls, handler):
            return deferred_schema(cls)
        define_annotated(cls)
        return handler(model)

    if not TYPE_CHECKING:
        model_fields: ClassVar = _ModelFields()

        def __init_subclass__(cls, **options):
            """pydantic would look for an inherited field's types in the subclass's module."""
            super().__init_subclass__(**options)
            for base in cls.__bases__:
                if not getattr(base, "__pydantic_fields_complete__", True):
                    base.model_rebuild(raise_errors=False)

        @classmethod
        def model_rebuild(cls, *, _parent_namespace_depth=2, **options):
            define_annotated(cls)
            depth = _parent_namespace_depth and _parent_namespace_depth + 1
            return super().model_rebuild(_parent_namespace_depth=depth, **options)

        @classmethod
        def model_json_schema(cls, *arguments, schema_generator=ModelJsonSchema, **options):
            return super().model_json_schema(
                *arguments, schema_generator=schema_generator, **options
            )

        def __copy__(self):
            return _with_memory_of(self, super().__copy__())

        def __deepcopy__(self, memo=None):
            return _with_memory_of(self, super().__deepcopy__(memo))

        def model_dump(self, **options):
            return _discreetly(super().model_dump, **options)

        def model_dump_json(self, **options):
            dump = partial(_discreetly, super().model_dump_json, **options)
            return with_decimals_as_numbers(dump) if self.__has_decimals__ else dump()

        @classmethod
        def model_validate_json(cls, json_data, **options):
            """pydantic's parser would round a decimal to a float."""
            if cls.__has_decimals__ and not options.get("strict"):
                try:
                    value = json.loads(json_data, parse_float=SpelledFloat.of)
                except (ValueError, TypeError, RecursionError):
                    pass  # pydantic has its own error for it.
                else:
                    return cls.model_validate(value, **options)
            return super().model_validate_json(json_data, **options)


def _with_memory_of(model: ApiModel, copy: T) -> T:
    if dropped := getattr(model, "__undeclared__", None):
        object.__setattr__(copy, "__undeclared__", dropped)
    return copy


def _discreetly(dump: Callable[..., T], **options: Any) -> T:
    """Warns or fails as pydantic would, without quoting any value."""
    wanted = options.pop("warnings", True)
    try:
        return dump(**options, warnings="none" if wanted in (False, "none") else "error")
    except PydanticSerializationError as error:
        message = without_values(error)
    if wanted not in (True, "warn") or not message.startswith("Pydantic serializer warnings"):
        raise PydanticSerializationError(message)
    warnings.warn(message, stacklevel=3)
    return dump(**options, warnings="none")


class _Unshown:
    def __repr__(self) -> str:
        return "..."


UNSHOWN: Final = _Unshown()


def discreet_repr_args(model: BaseModel, further: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Further values are not shown, since their schema may make secrets of them."""
    fields = type(model).model_fields
    yield from ((name, value) for name, value in vars(model).items() if fields[name].repr)
    yield from ((key, UNSHOWN) for key in further)


@dataclass(frozen=True, eq=False)
class PrefixItems:
    """Gives each of a list's first items a type of its own."""

    prefix: Sequence[Any]
    rest: Any

    def __get_pydantic_core_schema__(self, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        size = len(self.prefix)
        items = [handler.generate_schema(item) for item in (*self.prefix, self.rest)]
        tuples: dict[int, CoreSchema] = {
            n: core_schema.tuple_schema(items[:n]) for n in range(size)
        }
        tuples[size] = core_schema.tuple_schema(items, variadic_item_index=size)
        by_length = core_schema.tagged_union_schema(
            tuples, lambda value: min(len(value), size) if isinstance(value, list | tuple) else 0
        )

        def dump(value: Any, dump_tuple: Callable[[Any], Any]) -> Any:
            return list(dump_tuple(tuple(value) if isinstance(value, list) else value))

        serialization = core_schema.wrap_serializer_function_ser_schema(dump, schema=by_length)
        return core_schema.no_info_after_validator_function(
            list, by_length, serialization=serialization
        )


CHUNK_BYTES = 256 * 1024


@dataclass(frozen=True)
class UploadedFile:
    data: bytes = field(repr=False)
    filename: str | None = None
    """As the client gave it. Never use it as a path."""
    content_type: str = "application/octet-stream"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """On a server, those of its part that the form's `encoding` declares."""

    def __bytes__(self) -> bytes:
        return self.data

    @property
    def size(self) -> int:
        return len(self.data)

    def open(self) -> BinaryIO:
        """For reading, from the start. A read may wait for the disk."""
        return BytesIO(self.data)

    async def chunks(self) -> AsyncIterator[bytes]:
        for start in range(0, len(self.data), CHUNK_BYTES):
            yield self.data[start : start + CHUNK_BYTES]

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        # A schema that a multipart body shares with a JSON one has text in this place.
        return core_schema.no_info_before_validator_function(
            lambda value: cls(value.encode()) if isinstance(value, str) else value,
            core_schema.is_instance_schema(cls),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda file: file.data.decode(), when_used="json"
            ),
        )
