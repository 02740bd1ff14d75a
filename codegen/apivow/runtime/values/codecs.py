"""Between JSON and typed values, by way of the schema."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import jsonschema_rs
import msgspec
from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from apivow.runtime.declarations import Content, EventKind, MessageKind, Parameter
from apivow.runtime.errors import Invalid
from apivow.runtime.values.defaults import without_defaults
from apivow.runtime.values.fits import Choices
from apivow.runtime.values.lazy import new_adapter
from apivow.runtime.values.models import UploadedFile
from apivow.runtime.values.pruning import Pruner
from apivow.runtime.values.unions import built

_URI = "urn:apivow:schemas"


class SchemaRegistry:
    """A major's schemas for one direction. Nothing is read or compiled until it is needed."""

    def __init__(self, folder: Path, direction: Literal["request", "response"]) -> None:
        self._file = folder / "schemas" / f"{direction}.json"
        self._validators: dict[str, jsonschema_rs.Validator] = {}
        self._codecs: dict[object, Codec] = {}

    @cached_property
    def _document(self) -> dict[str, Any]:
        return dict(msgspec.json.decode(self._file.read_bytes()))

    @cached_property
    def definitions(self) -> dict[str, Any]:
        return dict(self._document["$defs"])

    @cached_property
    def _pruner(self) -> Pruner:
        return Pruner(self._document["pruning"]["definitions"])

    def pruning(self, key: str) -> Callable[[Any], Any] | None:
        """None where the model itself keeps just what is declared, as most do."""
        schema = self._document.get("pruning", {}).get("roots", {}).get(key)
        return None if schema is None else partial(self._pruner.pruned, schema)

    @cached_property
    def _resources(self) -> jsonschema_rs.Registry:
        document = {"$defs": self.definitions}
        return jsonschema_rs.Registry([(_URI, document)], jsonschema_rs.Draft202012)

    def validator(self, key: str) -> jsonschema_rs.Validator:
        if key not in self._validators:
            self._validators[key] = self._compile(_reference(key))
        return self._validators[key]

    def _compile(self, schema: dict[str, Any]) -> jsonschema_rs.Validator:
        return jsonschema_rs.Draft202012Validator(
            schema, registry=self._resources, validate_formats=True, mask="the value", offline=True
        )

    @cached_property
    def _model_keys(self) -> dict[str, str]:
        return {key[6:]: key for key in self.definitions if key.startswith("model:")}

    @cached_property
    def _fits_models(self) -> Callable[[Any], bool]:
        """One validator for all: one for each would compile what they share again and again."""
        models = {name: _reference(key) for name, key in self._model_keys.items()}
        return self._compile({"properties": models}).is_valid

    def codec(self, place: Parameter | Content | EventKind | MessageKind) -> "Codec":
        if place not in self._codecs:
            self._codecs[place] = Codec(self, place.schema, place.type)
        return self._codecs[place]

    def target(self, schema: dict[str, Any]) -> Any:
        return self.definitions[schema["$ref"].rpartition("/")[2]]

    def accepts(self, model: type, value: Any) -> bool:
        """Only a model that has rivals in a union has a schema of its own here."""
        if (name := model.__name__) not in self._model_keys:
            return True
        try:
            return self._fits_models({name: value})
        except ValueError:  # The validator has met a file.
            return self._fits_models({name: map_leaves(_file_as_text, value)})

    def first_error(self, key: str, value: Any) -> jsonschema_rs.ValidationError | None:
        try:
            self.validator(key).validate(value)
        except jsonschema_rs.ValidationError as error:
            return error
        return None

    def branches_behind(self, error: jsonschema_rs.ValidationError) -> list[str]:
        """The keys of a union's branches, if it is a union that has failed."""
        holder, _, keyword = str(error.absolute_keyword_location).rpartition("/")
        if keyword != "else":
            return []
        choice = choice_in(self._resources.resolver(_URI).lookup(holder).contents)
        key = holder.removeprefix(f"{_URI}#/$defs/")
        return [f"{key}/if/{word}/{n}" for word in choice for n in range(len(choice[word]))]


def _reference(key: str) -> dict[str, str]:
    return {"$ref": f"{_URI}#/$defs/{key}"}


def _file_as_text(value: Any) -> Any:
    """To a schema, a file is a string of one character for each byte."""
    return value.data.decode("latin-1") if isinstance(value, UploadedFile) else value


def choice_in(schema: Any) -> dict[str, list[Any]]:
    """Generation writes each union as `{"if": {"anyOf": [...]}, "else": false}`."""
    condition = schema.get("if") if schema.get("else") is False else None
    keywords = ("anyOf", "oneOf") if isinstance(condition, dict) else ()
    return {word: schema["if"][word] for word in keywords if word in schema["if"]}


class Codec:
    """Every method raises Invalid for a value that does not fit."""

    def __init__(self, registry: SchemaRegistry, key: str, python_type: Any) -> None:
        self._registry = registry
        self._key = key
        self._type = python_type
        self._pruned = registry.pruning(key)
        self.is_valid = registry.validator(key).is_valid

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return new_adapter(self._type)

    def decode(self, value: Any) -> Any:
        if not self.is_valid(value):
            self.check(value)
        return self.build(value)

    def check(self, value: Any) -> None:
        if error := self._registry.first_error(self._key, value):
            raise _explained(error, self._registry)

    def build(self, value: Any) -> Any:
        """The typed form of a value that the schema has accepted."""
        if self._pruned:
            value = self._pruned(value)
        try:
            return built(self._adapter, value, Choices(self._registry.accepts))
        except ValidationError:
            try:
                value = map_leaves(_whole_number, value)
                return built(self._adapter, value, Choices(self._registry.accepts))
            except ValidationError as error:
                first = error.errors()[0]
                raise Invalid(first["msg"], *first["loc"]) from None

    def encode(self, value: Any) -> Any:
        try:
            plain = self._adapter.serializer.to_python(value, mode="json", warnings="error")
        except PydanticSerializationError as error:
            raise Invalid(f"it is not of its declared type. {error}") from None
        if self.is_valid(plain) and (not self._pruned or self._pruned(plain) == plain):
            return plain
        # A default may have tipped a condition, or made a second branch of a `oneOf` fit.
        for candidate in (without_defaults(value, plain), plain):
            pruned = self._pruned(candidate) if self._pruned else candidate
            if self.is_valid(pruned):
                return pruned
        self.check(pruned)
        return pruned


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(function, item) for item in value]
    return function(value)


def _whole_number(value: Any) -> Any:
    """To JSON Schema, 1.0 and 1e30 are integers."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _explained(error: jsonschema_rs.ValidationError, registry: SchemaRegistry) -> Invalid:
    path = error.instance_path
    while branches := registry.branches_behind(error):
        value = error.instance
        causes = [cause for key in branches if (cause := registry.first_error(key, value))]
        if len(causes) < len(branches):
            return Invalid("it fits more than one of the `oneOf` alternatives", *path)
        # The branch that got furthest is the one that the sender meant.
        error = max(causes, key=lambda cause: (len(cause.instance_path), cause.kind.name != "type"))
        path = [*path, *error.instance_path]
    match error.kind.name:
        case "required":
            return Invalid("it is required", *path, error.kind.as_dict()["property"])
        case "additionalProperties" | "unevaluatedProperties":
            return Invalid("it is not allowed", *path, error.kind.as_dict()["unexpected"][0])
        case "falseSchema":
            return Invalid("it is not allowed", *path)
        case _:
            return Invalid(error.message, *path)
