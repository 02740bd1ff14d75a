"""Between JSON and typed values, by way of the schema."""

import gc
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from apivow.common.outlines import Outline
from apivow.common.schema_marks import OVERLAPPING, SECRET, WITHHELD_WHOLE
from apivow.common.settings import Settings
from apivow.runtime.declarations import Content, EventKind, MessageKind, Parameter
from apivow.runtime.errors import Invalid
from apivow.runtime.values.compiled.readers import ReaderCompiler, Tally, text_parser
from apivow.runtime.values.compiled.writers import WriterCompiler
from apivow.runtime.values.defaults import without_defaults
from apivow.runtime.values.discreet import discreet
from apivow.runtime.values.fits import Choices, fit_of
from apivow.runtime.values.json_text import (
    as_array,
    check_parsed,
    has_at_most,
    map_leaves,
    parse_json,
    read_exact_json,
    write_json,
)
from apivow.runtime.values.jsonable import check_keys
from apivow.runtime.values.lazy import new_adapter, without_values
from apivow.runtime.values.numbers import may_hold_decimals, with_typed_numbers
from apivow.runtime.values.pruning import MAX_CASES, Walk
from apivow.runtime.values.readings import Applies, Memos
from apivow.runtime.values.registry import Registry
from apivow.runtime.values.scalars import ExactDatetime, Wire, unmarked
from apivow.runtime.values.subschemas import Memo
from apivow.runtime.values.undeclared import is_valid_as_sent, remember_undeclared, restore_deciding
from apivow.runtime.values.unions import built
from apivow.runtime.values.validators import files_as_text

_LARGE_BODY_BYTES = 4 * 1024


@dataclass(slots=True)
class Encoded:
    """Stands for a typed value that there was no need to build."""

    json: Any


class SchemaRegistry(Registry):
    """A major's schemas for one direction, and a codec for each place that has one."""

    def __init__(
        self, folder: Path, direction: Literal["request", "response"], settings: Settings
    ) -> None:
        super().__init__(folder / "schemas" / f"{direction}.json", direction, settings)
        self._codecs: dict[object, Codec] = {}

    def codec(self, place: Parameter | Content | EventKind | MessageKind) -> "Codec":
        if place not in self._codecs:
            self._codecs[place] = Codec(self, place.schema, place.type)
        return self._codecs[place]


class Codec:
    """Every method raises Invalid for a value that does not fit."""

    def __init__(self, registry: SchemaRegistry, key: str, python_type: Any) -> None:
        self._registry = registry
        self._key = key
        self._schema = registry.definitions[key]
        self.type = python_type
        self._pruned = registry.pruning(key)
        self.has_decimals = registry.has_decimals(key)
        self._read_only = read_only = registry.read_only(key)
        self._always_filters = bool(read_only and read_only.may_accept_one(self._schema))
        self._written = registry.written(key)
        self.deciding_names = read_only.names if read_only and self._written else frozenset()
        """Those of the `readOnly` properties, if one may decide a branch or make a value valid."""
        marks = self._schema if isinstance(self._schema, dict) else {}
        self._overlaps = marks.get(OVERLAPPING)
        self._is_secret = SECRET in marks
        self._withholds = WITHHELD_WHOLE in marks and registry.test(f"{key}/{WITHHELD_WHOLE}")
        self.is_whole = not (self._pruned or self._withholds)
        """Whether all that a model holds may be sent."""
        is_parsed = self.is_whole and python_type in (UUID, date, ExactDatetime)
        self._parse = text_parser(self._adapter.core_schema) if is_parsed else None
        self.is_valid = registry.test(key)
        self._max_nesting = registry.settings.max_nesting
        self._max_values = registry.settings.max_body_values
        self.decode = registry.compiler.timed(self._decode)
        """The typed form of some JSON, whose numbers are as `read_number` gives them."""
        self._decode_plain = registry.compiler.timed(self._decode_floats)
        self._decode_usually = registry.compiler.timed(self._validated_and_built)
        self.decode_dumped = self.decode if self.has_decimals else self._decode_plain
        """As `decode`, for what `dump` gave, whose numbers have already been given their types."""

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return new_adapter(self.type)

    @cached_property
    def outline(self) -> Outline:
        return Outline([self._schema], self._registry.target)

    def read(self, data: bytes) -> Any:
        """The typed form of JSON text."""
        if len(data) < _LARGE_BODY_BYTES or not gc.isenabled():
            return self._read(data)
        # JSON has no cycles, and the collector would walk what is being built again and again.
        gc.disable()
        try:
            return self._read(data)
        finally:
            gc.enable()

    def read_each(self, texts: list[bytes]) -> list[Any]:
        """As `read`, at less cost. An error names the index of its text."""
        decode: Callable[[Any], Any]
        values, decode = texts, self.read
        if max(map(len, texts), default=0) < _LARGE_BODY_BYTES:
            with suppress(Invalid):  # The limits are each item's own.
                values, decode = self._parsed(as_array(texts), wrappers=1)
        items: list[Any] = []
        try:
            for value in values:
                items.append(decode(value))
        except Invalid as error:
            raise error.within(len(items)) from None
        return items

    def reader_of_items(self) -> Callable[[list[bytes]], list[Any]]:
        """As `read_each`, for the items of one body."""
        return self._registry.compiler.timed_together(self.read_each)

    @cached_property
    def _read_compiled(self) -> Callable[[Any, Tally, int], Any]:
        if self._pruned or self._always_filters or self._written or self.has_decimals:
            return _missed
        compiler = ReaderCompiler(self._registry, may_drop_keys=not self._overlaps)
        return compiler.compiled(self._adapter.core_schema, self._schema)

    @cached_property
    def _write_compiled(self) -> Callable[[Any], Any]:
        if not self.is_whole:
            return _missed
        return WriterCompiler(self._registry).compiled(self._adapter.core_schema, self._schema)

    def _read(self, data: bytes) -> Any:
        if self.has_decimals:
            return self.decode(self._exactly(data))
        nesting, most = self._max_nesting, self._max_values
        value = parse_json(data, nesting, most)
        typed = self._read_compiled(value, tally := Tally(1), nesting)
        # Then no key was repeated or passed over.
        is_checked = typed is not None and tally.is_complete and has_at_most(tally.keys, data)
        if not (is_checked or check_parsed(value, data, nesting, most)):
            del value, typed
            return self.decode(self._exactly(data))
        if typed is not None:
            if tally.spare_misses:
                return typed
            self._registry.check(self._key, value, has_one_doubt=True)
        del typed
        return self._decode_usually(value)

    def _parsed(self, data: bytes, wrappers: int = 0) -> tuple[Any, Callable[[Any], Any]]:
        """With the decoder that its numbers need."""
        if not self.has_decimals:
            limits = self._max_nesting + wrappers, self._max_values
            if check_parsed(value := parse_json(data, *limits), data, *limits):
                return value, self._decode_plain
            del value
        return self._exactly(data, wrappers), self.decode

    def _exactly(self, data: bytes, wrappers: int = 0) -> Any:
        limits = self._max_nesting + wrappers, self._max_values
        return read_exact_json(data, *limits, has_decimals=self.has_decimals)

    def decode_scalar(self, value: Any) -> Any:
        """As `decode`, without what only a container, a union or a decimal needs."""
        if type(value) is self.type and self.is_valid(value):
            return value
        if self._parse and self.is_valid(value):
            try:
                return self._parse(value)
            except ValueError:
                pass
        return self.decode(value)

    def _decode(self, value: Any) -> Any:
        return (
            self._decode_slowly(value) if may_hold_decimals(value) else self._decode_floats(value)
        )

    def _decode_floats(self, value: Any) -> Any:
        typed = self._read_compiled(value, Tally(), self._max_nesting)
        return self._validated_and_built(value) if typed is None else typed

    def _validated_and_built(self, value: Any) -> Any:
        if not self._always_filters and self.is_valid(value):
            return self._build(value)
        if not self._read_only:  # Nothing can be taken out to mend it.
            self.check(value)
        return self._decode_slowly(value)

    def _decode_slowly(self, value: Any) -> Any:
        if (typed := self.built_as_written(value)) is not None:
            return typed
        if not self.is_valid(kept := self.prepared(value)):
            self.check(kept)
        return self._build(kept)

    def fits_as_written(self, value: Any, memos: Memos | None = None) -> bool:
        """With its `readOnly` keys. Only for a codec that has `deciding_names`."""
        applies = self._registry.applies_as_written(self._written, value, memos or Memos())
        return applies == Applies.SURELY

    def built_as_written(self, sent: Any) -> Any:
        """None unless the value is valid with `readOnly` keys that may decide something.

        Taking them out first could change which branches apply. So what was sent settles all:
        which keys are hidden, which are declared, and which member of a union it is.
        """
        if not (self.deciding_names and self._read_only and self._read_only.may_find_one(sent)):
            return None
        if not self.fits_as_written(sent, (walk := Walk(MAX_CASES)).memo):
            return None
        sent = self._wanted(sent)
        kept = self._registry.pruned_as_written(self._written, sent, walk)
        if may_hold_decimals(kept):
            choices = self._choices_as_written(kept, sent, walk)
            kept = with_typed_numbers(kept, fit_of(self.type), choices)
        typed = self._typed(kept, self._choices_as_written(kept, sent, walk))
        remember_undeclared(typed, sent, walk.remaining, may_go_back=False)
        return discreet(typed) if self._is_secret else typed

    def _choices_as_written(self, kept: Any, sent: Any, walk: Walk) -> Choices:
        originals, usual = dict(_originals(kept, sent, walk)), self._choices().accepts

        def as_sent(own: Any) -> Any:
            return originals.get(id(own), own)

        def applies(model: type, own: Any) -> Applies:
            if schema := self._registry.written(f"model:{model.__name__}"):
                return self._registry.applies_as_written(schema, as_sent(own), walk.memo)
            return Applies(usual(model, as_sent(own)))

        return Choices(
            lambda model, own: applies(model, own) != Applies.NO,
            as_sent,
            lambda model, own: applies(model, own) == Applies.MAYBE,
        )

    def prepared(self, value: Any) -> Any:
        """What there is to judge: no `readOnly` property, and numbers as a handler gets them."""
        kept = self._read_only.filtered(self._schema, value) if self._read_only else value
        if self._read_only and self._always_filters and not self.is_valid(files_as_text(kept)):
            # With or without the key, it may fit a second branch of a `oneOf`, or none.
            others = (value, self._read_only.filtered_by_every_branch(self._schema, value))
            kept = next((other for other in others if self.is_valid(files_as_text(other))), kept)
        return self._with_typed_numbers(kept) if may_hold_decimals(kept) else kept

    def _with_typed_numbers(self, value: Any) -> Any:
        return with_typed_numbers(value, fit_of(self.type), self._choices())

    def _choices(self) -> Choices:
        registry = self._registry
        return Choices(partial(registry.accepts, Memo())) if registry.has_rivals else Choices()

    def check(self, value: Any) -> None:
        self._registry.check(self._key, value)

    def build(self, value: Any) -> Any:
        """The typed form of a value that the schema has accepted."""
        return self._build(self._with_typed_numbers(value) if may_hold_decimals(value) else value)

    def _build(self, value: Any) -> Any:
        value, choices = self._wanted(value), self._choices()
        kept, remaining = value, {}
        if self._pruned:
            kept = self._pruned(value, walk := Walk(MAX_CASES))
            choices, remaining = _by_originals(choices, walk.originals), walk.remaining
        typed = self._typed(kept, choices)
        marks = self._overlaps
        if marks and (marks["counts"] or self._pruned or choices.may_have_dropped()):
            remember_undeclared(typed, value, remaining, may_go_back=not marks["may_be_secret"])
        return discreet(typed) if self._is_secret else typed

    def _wanted(self, value: Any) -> Any:
        return value and [] if self._withholds and self._withholds(files_as_text(value)) else value

    def _typed(self, value: Any, choices: Choices) -> Any:
        try:
            return built(self._adapter.validator, value, choices)
        except ValidationError:
            # To JSON Schema, 1.0 and 1e30 are integers.
            value = self._with_typed_numbers(value)
        try:
            return built(self._adapter.validator, value, choices)
        except ValidationError as error:
            first = error.errors()[0]
            raise Invalid(first["msg"], *first["loc"]) from None

    def dump(self, value: Any) -> Any:
        """As JSON, unchecked and whole."""
        try:
            plain = self._adapter.serializer.to_python(
                value, mode="json", warnings="error", context=(wire := Wire())
            )
        except PydanticSerializationError as error:
            raise Invalid(f"it is not of its declared type. {without_values(error)}") from None
        check_keys(value, write_json(plain))
        return map_leaves(unmarked, plain) if wire.has_decimals else plain

    def encoded(self, value: Any) -> Encoded | None:
        """For JSON that holds only what the model declares. None if it must be built after all."""
        return Encoded(value) if self.is_whole and self.is_valid(value) else None

    def encode(self, value: Any) -> Any:
        if type(value) is Encoded:
            return value.json
        if (plain := self._write_compiled(value)) is not None:
            return plain
        plain = self.dump(value)
        if self._withholds and plain is not None and self._withholds(plain):
            return self._blank(plain)
        if self.is_valid(plain) and (not self._pruned or self._pruned(plain) == plain):
            return plain
        # A default may have tipped a condition, or made a second branch of a `oneOf` fit.
        for candidate in (without_defaults(value, plain), plain):
            pruned = self._pruned(candidate) if self._pruned else candidate
            if self.is_valid(pruned):
                return pruned
        pruned = without_defaults(value, pruned)
        if restore_deciding(value, pruned, self.is_valid):
            return pruned
        is_excused = partial(self._registry.fits_less_keys, self._key)
        if not is_excused(pruned) and not is_valid_as_sent(value, pruned, is_excused):
            self.check(self._pruned(plain) if self._pruned else plain)
        return pruned

    def _blank(self, withheld: Any) -> Any:
        """An empty list or object says nothing, whereas any scalar would be taken for the value."""
        if isinstance(withheld, list | dict) and self.is_valid(blank := type(withheld)()):
            return blank
        raise Invalid("it is `writeOnly`, so it may not be sent")


def _missed(*_: Any) -> None:
    return None


def _by_originals(choices: Choices, originals: dict[int, Any]) -> Choices:
    """Members are chosen by what was sent, since a pruned key may have decided a branch."""
    return Choices(
        lambda model, own: choices.accepts(model, originals.get(id(own), own)),
        lambda own: choices.as_sent(originals.get(id(own), own)),
    )


def _originals(kept: Any, sent: Any, walk: Walk) -> Iterator[tuple[int, Any]]:
    """By the id of each object that is kept, the one that was sent."""
    if isinstance(kept, list):
        for own, item in zip(kept, walk.remaining.get(id(sent), sent), strict=True):
            yield from _originals(own, item, walk)
    elif isinstance(kept, dict):
        yield id(kept), sent
        for key, item in kept.items():
            yield from _originals(item, sent[key], walk)
