"""A major's schemas, and all that is compiled from them."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import jsonschema_rs
import msgspec

from apivow.common.patterns import TIMED_KEYS, TIMED_PATTERN
from apivow.common.schema_marks import EXACT_BOUNDS, HIDDEN_PROPERTIES, REPETITIVE
from apivow.common.schemas import BOUND_TESTS, referenced_key
from apivow.common.settings import Settings
from apivow.runtime.errors import MAX_VIOLATIONS, Invalid
from apivow.runtime.values.json_text import write_json
from apivow.runtime.values.overlaps import with_overlaps
from apivow.runtime.values.paths import part_at, path_of
from apivow.runtime.values.pruning import Pruner, Walk
from apivow.runtime.values.read_only import ReadOnlyFilter
from apivow.runtime.values.readings import Applies, Memos, Reading
from apivow.runtime.values.schema_graph import choice_in, holders, subschema_at
from apivow.runtime.values.schema_tree import SchemaTree
from apivow.runtime.values.subschemas import Memo, SubschemaValidator
from apivow.runtime.values.validators import Compiler
from apivow.runtime.values.violations import ViolationSearch

_URI = "urn:apivow:schemas"
_EXPLAINED_BYTES = 2**20
"""With four times the value's size, how much may be validated again to find a union's error."""


class Registry:
    """Nothing is read or compiled until it is needed."""

    def __init__(
        self, file: Path, direction: Literal["request", "response"], settings: Settings
    ) -> None:
        self._direction = direction
        self.settings = settings
        self._file = file
        self._validators: dict[str, jsonschema_rs.Validator] = {}
        self._bounds: dict[tuple[str, int], jsonschema_rs.Validator] = {}

    @cached_property
    def _text(self) -> bytes:
        return self._file.read_bytes()

    def _mentions(self, word: str) -> bool:
        """A quick look, so that a service does not pay for what it does not use."""
        return f'"{word}"'.encode() in self._text

    @cached_property
    def _document(self) -> dict[str, Any]:
        return dict(msgspec.json.decode(self._text))

    @cached_property
    def definitions(self) -> dict[str, Any]:
        return dict(self._document["$defs"])

    def target(self, schema: dict[str, Any]) -> Any:
        return self.definitions[referenced_key(schema)]

    @cached_property
    def compiler(self) -> Compiler:
        is_timed = any(map(self._mentions, (TIMED_PATTERN, TIMED_KEYS, "uniqueItems")))
        return Compiler(self.settings.max_pattern_seconds if is_timed else None)

    @cached_property
    def _pruner(self) -> Pruner:
        pruning = self._document["pruning"]
        schemas = pruning["definitions"], pruning["roots"].values(), self.compiler
        reading = Reading("response" if self._direction == "response" else "filtered", *schemas)
        return Pruner(*schemas, reading)

    def pruning(self, key: str) -> Callable[..., Any] | None:
        """None where the model itself keeps just what is declared, as most do."""
        schema = self._document.get("pruning", {}).get("roots", {}).get(key)
        return None if schema is None else partial(self._pruner.pruned, schema)

    @cached_property
    def _read_only(self) -> ReadOnlyFilter | None:
        has_any = self._mentions(HIDDEN_PROPERTIES)
        return (
            ReadOnlyFilter(self.definitions, self.compiler, self._subschemas) if has_any else None
        )

    def read_only(self, key: str) -> ReadOnlyFilter | None:
        applies = self._read_only and self._read_only.applies_to(self.definitions[key])
        return self._read_only if applies else None

    @cached_property
    def _has_any_decimal(self) -> bool:
        return self._mentions("decimal")

    @cached_property
    def _decimal_holders(self) -> dict[int, Any]:
        return holders(self.definitions, _is_decimal)

    def has_decimals(self, key: str) -> bool:
        if not self._has_any_decimal:
            return False
        alone = self._alone(key)
        found = holders(alone, _is_decimal) if alone else self._decimal_holders
        return id(self.definitions[key]) in found

    def _alone(self, key: str) -> dict[str, Any] | None:
        """Just its own definition, if that refers to none, so that the rest need not be read."""
        own = self.definitions[name := key.partition("/")[0]]
        return None if b'"$ref"' in write_json(own) else {name: own}

    @cached_property
    def _resources(self) -> jsonschema_rs.Registry:
        return _resources_of(self.definitions)

    def validator(self, key: str) -> jsonschema_rs.Validator:
        if key not in self._validators:
            resources = _resources_of(alone) if (alone := self._alone(key)) else self._resources
            self._validators[key] = self.compiler.validator(_reference(key), resources)
        return self._validators[key]

    def test(self, key: str) -> Callable[[Any], bool]:
        if not self._is_repetitive(key):
            return self.compiler.timed(self.validator(key).is_valid)
        schema = subschema_at(self.definitions, key)
        return lambda value: self._subschemas.fits(schema, value, Memo())

    def _is_repetitive(self, key: str) -> bool:
        definition = self.definitions[key.partition("/")[0]]
        if not isinstance(definition, dict) or REPETITIVE not in definition:
            return False
        return id(subschema_at(self.definitions, key)) in self._referring

    @cached_property
    def _referring(self) -> dict[int, Any]:
        return holders(self.definitions, lambda schema: "$ref" in schema)

    @cached_property
    def _subschemas(self) -> SubschemaValidator:
        return SubschemaValidator(self.definitions, self.compiler)

    @cached_property
    def has_rivals(self) -> bool:
        """Whether any union has models that only a value can tell apart."""
        return any(key.startswith("model:") for key in self.definitions)

    def accepts(self, memo: Memo, model: type, value: Any) -> bool:
        """Only a model that has rivals in a union has a schema of its own here."""
        schema = self.definitions.get(f"model:{model.__name__}")
        return schema is None or self._subschemas.fits(schema, value, memo)

    @cached_property
    def _overlapping(self) -> tuple[dict[str, Any], SubschemaValidator]:
        definitions = with_overlaps(self.definitions)
        return definitions, SubschemaValidator(definitions, self.compiler)

    def fits_less_keys(self, key: str, value: Any) -> bool:
        """Whether its only fault may be that it has lost keys that may not be sent."""
        definitions, validator = self._overlapping
        return validator.fits(definitions[key], value, Memo())

    @cached_property
    def _as_written(self) -> tuple[Reading, Pruner]:
        pruning = self._document["pruning"]
        schemas = pruning["definitions"], pruning["as_written"].values(), self.compiler
        return (reading := Reading("request", *schemas)), Pruner(*schemas, reading)

    def written(self, key: str) -> Any:
        """The schema with its `readOnly` properties, or None if they decide nothing in it."""
        return self._document.get("pruning", {}).get("as_written", {}).get(key)

    def applies_as_written(self, schema: Any, value: Any, memos: Memos) -> Applies:
        return self._as_written[0].applies(schema, value, memos)

    def pruned_as_written(self, schema: Any, value: Any, walk: Walk) -> Any:
        return self._as_written[1].pruned(schema, value, walk)

    def check(self, key: str, value: Any, *, has_one_doubt: bool = False) -> None:
        """`has_one_doubt` says that all but one scalar is known to fit."""
        if invalid := self._first_violation(key, value):
            if self._is_repetitive(key):
                invalid = next(iter(self._violations(key, value, 1)), invalid)
            # The validator may blame the object that holds the scalar.
            unsearched = part_at(value, invalid.path) if has_one_doubt else value
            if isinstance(unsearched, dict | list):
                invalid.others = partial(self._violations, key, value, MAX_VIOLATIONS, invalid.path)
            raise invalid

    @cached_property
    def _tree(self) -> SchemaTree:
        return SchemaTree(self.definitions, self._subschemas.test)

    def _violations(
        self, key: str, value: Any, limit: int, known: tuple[str | int, ...] | None = None
    ) -> list[Invalid]:
        search = ViolationSearch(self._first_violation, self._against, limit, known)
        run = self.compiler.timed(partial(search.run, self._tree.root(key)))
        with suppress(Invalid):  # The patterns, which share one budget, have run out of time.
            self._subschemas.walk(run, value, Memo())
        return search.found

    def _first_violation(self, key: str, value: Any) -> Invalid | None:
        if self._is_repetitive(key):
            # Only the plain validator gives reasons.
            return None if self.test(key)(value) else Invalid("it does not fit its schema")
        error = self._first_error(key, value)
        return self._explained(error, value) if error else None

    def _against(self, keyword: str, limit: int, value: Any) -> Invalid | None:
        if (keyword, limit) not in self._bounds:
            self._bounds[keyword, limit] = self.compiler.validator({keyword: limit})
        try:
            self._bounds[keyword, limit].validate(value)
        except jsonschema_rs.ValidationError as error:
            return self._explained(error, value)
        return None

    def _first_error(self, key: str, value: Any) -> jsonschema_rs.ValidationError | None:
        try:
            self.compiler.timed(self.validator(key).validate)(value)
        except jsonschema_rs.ValidationError as error:
            return error.with_traceback(None)  # Or it would be in a cycle with its caller.
        return None

    def _branches_behind(self, error: jsonschema_rs.ValidationError) -> list[str]:
        """The keys of a union's branches, if it is a union that has failed."""
        holder, _, keyword = str(error.absolute_keyword_location).rpartition("/")
        if keyword != "else":
            return []
        choice = choice_in(self._resources.resolver(_URI).lookup(holder).contents)
        key = holder.removeprefix(f"{_URI}#/$defs/")
        return [f"{key}/if/{word}/{n}" for word in choice for n in range(len(choice[word]))]

    def _explained(self, error: jsonschema_rs.ValidationError, value: Any) -> Invalid:
        path = path_of(error, value)
        allowance = None
        while branches := self._branches_behind(error):
            # The validator copies the value into each error, so every branch costs its size.
            size = len(write_json(value := error.instance))
            allowance = (allowance or _EXPLAINED_BYTES + 4 * size) - size * len(branches)
            if allowance <= 0:
                word = branches[0].split("/")[-2]
                return Invalid("it does not fit the alternatives", *path, keyword=word)
            causes = [cause for key in branches if (cause := self._first_error(key, value))]
            if len(causes) < len(branches):
                reason = "it fits more than one of the `oneOf` alternatives"
                return Invalid(reason, *path, keyword="oneOf")
            if all(own.kind.name == "type" and not own.instance_path for own in causes):
                types = {name for own in causes for name in own.kind.as_dict()["types"]}
                names = " or ".join(f'"{name}"' for name in sorted(types))
                return Invalid(f"the value is not of type {names}", *path, keyword="type")
            # The branch that got furthest is the one that the sender meant.
            error = max(causes, key=lambda own: (len(own.instance_path), own.kind.name != "type"))
            path += path_of(error, value)
        invalid = partial(Invalid, keyword=_keyword_of(error))
        match error.kind.name:
            case "required":
                return invalid("it is required", *path, error.kind.as_dict()["property"])
            case "additionalProperties" | "unevaluatedProperties":
                return invalid("it is not allowed", *path, error.kind.as_dict()["unexpected"][0])
            case "falseSchema":
                return invalid("it is not allowed", *path)
            case "format" if _lacks_offset(error):
                return invalid("the date-time needs an offset, such as `Z` or `+01:00`", *path)
            case _:
                return invalid(error.message, *path)


def _resources_of(definitions: dict[str, Any]) -> jsonschema_rs.Registry:
    return jsonschema_rs.Registry([(_URI, {"$defs": definitions})], jsonschema_rs.Draft202012)


def _is_decimal(schema: dict[str, Any]) -> bool:
    return schema.get("format") == "decimal"


def _reference(key: str) -> dict[str, str]:
    return {"$ref": f"{_URI}#/$defs/{key}"}


def _keyword_of(error: jsonschema_rs.ValidationError) -> str:
    """As the spec has it, where one of our own stands in for it."""
    if (word := error.kind.name) == EXACT_BOUNDS:
        return next(key for key, (_, failure) in BOUND_TESTS.items() if failure in error.message)
    stand_ins = {TIMED_PATTERN: "pattern", TIMED_KEYS: "patternProperties", "falseSchema": "not"}
    return stand_ins.get(word, word)


def _lacks_offset(error: jsonschema_rs.ValidationError) -> bool:
    if error.kind.as_dict()["format"] != "date-time":
        return False
    schema = {"format": "date-time"}
    return jsonschema_rs.is_valid(schema, f"{error.instance}Z", validate_formats=True)
