"""Between JSON and typed values, by way of the schema."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import jsonschema_rs
import msgspec
from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from apivow.runtime.errors import Invalid
from apivow.runtime.models import room_to_build

_URI = "urn:apivow:schemas"


class SchemaBook:
    """A major's schemas for one direction. Nothing is read or compiled until it is needed."""

    def __init__(self, folder: Path, direction: Literal["request", "response"]) -> None:
        self._file = folder / "schemas" / f"{direction}.json"
        self._validators: dict[str, jsonschema_rs.Validator] = {}

    @cached_property
    def definitions(self) -> dict[str, Any]:
        return dict(msgspec.json.decode(self._file.read_bytes())["$defs"])

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        document = {"$defs": self.definitions}
        return jsonschema_rs.Registry([(_URI, document)], jsonschema_rs.Draft202012)

    def validator(self, key: str) -> jsonschema_rs.Validator:
        if key not in self._validators:
            self._validators[key] = jsonschema_rs.Draft202012Validator(
                {"$ref": f"{_URI}#/$defs/{key}"},
                registry=self._registry,
                validate_formats=True,
                mask="the value",
                offline=True,
            )
        return self._validators[key]


class Codec:
    """Every method raises Invalid for a value that does not fit."""

    def __init__(self, book: SchemaBook, key: str, python_type: Any) -> None:
        self._validator = book.validator(key)
        self._type = python_type
        self.is_valid = self._validator.is_valid

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        with room_to_build():
            adapter = TypeAdapter[Any](self._type)
            adapter.rebuild()
        return adapter

    def decode(self, value: Any) -> Any:
        if not self.is_valid(value):
            self.check(value)
        return self.build(value)

    def check(self, value: Any) -> None:
        try:
            self._validator.validate(value)
        except jsonschema_rs.ValidationError as error:
            raise _explained(error) from None

    def build(self, value: Any) -> Any:
        """The typed form of a value that the schema has accepted."""
        # By wire name alone: a key spelled like a Python name has passed no check.
        build = self._adapter.validator.validate_python
        try:
            return build(value, by_name=False)
        except ValidationError:
            try:
                return build(_with_whole_numbers(value), by_name=False)
            except ValidationError as error:
                first = error.errors()[0]
                raise Invalid(first["msg"], *first["loc"]) from None

    def encode(self, value: Any) -> Any:
        try:
            plain = self._adapter.serializer.to_python(value, mode="json", warnings="error")
        except PydanticSerializationError as error:
            raise Invalid(f"it is not of its declared type. {error}") from None
        if not self.is_valid(plain):
            self.check(plain)
        return plain


def _with_whole_numbers(value: Any) -> Any:
    """To JSON Schema, 1.0 and 1e30 are integers."""
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _explained(error: jsonschema_rs.ValidationError) -> Invalid:
    while error.kind.name in ("anyOf", "oneOf"):
        branches = error.kind.as_dict()["context"]
        if not all(branches):
            break
        # The branch that got furthest is the one that the sender meant.
        causes = (cause for branch in branches for cause in branch)
        error = max(causes, key=lambda cause: (len(cause.instance_path), cause.kind.name != "type"))
    path = error.instance_path
    match error.kind.name:
        case "required":
            return Invalid("it is required", *path, error.kind.as_dict()["property"])
        case "additionalProperties" | "unevaluatedProperties":
            return Invalid("it is not allowed", *path, error.kind.as_dict()["unexpected"][0])
        case "falseSchema":
            return Invalid("it is not allowed", *path)
        case _:
            return Invalid(error.message, *path)
