"""Reads text from URLs, headers and forms as the JSON that a schema expects."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from apivow.common.outlines import Outline
from apivow.common.schemas import referenced_key
from apivow.common.styles import INDEX, type_read
from apivow.runtime.declarations import Content, Parameter
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.fields import Appended, too_many
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.json_text import VALUES_PER_CONTAINER, read_exact_json, read_number
from apivow.runtime.values.schema_graph import key_token
from apivow.runtime.values.validators import files_as_text

_TEXT = {"string"}


@dataclass(frozen=True)
class Parsed:
    """A value that needs no more reading, such as a file."""

    value: Any


@dataclass(frozen=True)
class JsonText:
    text: str


@dataclass(frozen=True)
class Either:
    """The ways in which some text can be taken apart, the likeliest first."""

    readings: list[Any]


class _Preference(IntEnum):
    """What text becomes where it could be a string or something else."""

    EXACT = auto()
    """The other thing, only if that is spelled as the text is."""
    STRING = auto()
    OTHER = auto()


class Coercer:
    """What was sent is text, a list of the times that a name was given, or a dict of these."""

    def __init__(
        self, place: Parameter | Content, registry: SchemaRegistry, max_nesting: int
    ) -> None:
        self.outline = registry.codec(place).outline
        self.max_nesting = max_nesting
        self.max_values = registry.settings.max_body_values
        self._registry = registry
        self._key = place.schema
        self._codec = registry.codec(place)
        self._takes_strings: dict[Outline, bool] = {}
        self._tests: dict[Outline, list[Callable[[Any], bool]]] = {}
        self.decode = registry.compiler.timed(self._decode)
        """The typed form of the reading that the schema accepts."""

    def _decode(self, sent: Any) -> Any:
        reading = _Reading(self, _Preference.EXACT)
        whole = reading.of(sent, self.outline)
        if (typed := self._codec.built_as_written(whole)) is not None:
            return typed
        value = self._codec.prepared(whole)
        checked = files_as_text(value) if reading.may_hold_files else value
        if not self._codec.is_valid(checked):
            # What a place takes may depend on its neighbours, as in a tagged union.
            for preference in sorted(reading.passed_over):
                other = self._codec.prepared(_Reading(self, preference).of(sent, self.outline))
                if other != value and self._codec.is_valid(files_as_text(other)):
                    return self._codec.build(other)
            if isinstance(sent, list) and len(sent) > 1 and not self.outline.may_nest:
                raise Invalid("it is given more than once", keyword="type")
            self._codec.check(checked)
        return self._codec.build(value)

    def sole_reading(self) -> Callable[[str], Any] | None:
        """From text to JSON, if the schema has only scalars and no text could mean two of them."""
        types = self.outline.types
        if types == {"string"}:
            return str
        if self.outline.may_nest or self.may_be_string(self.outline):
            return None
        is_numeric = not types.isdisjoint(("integer", "number"))
        words = {"true": True, "false": False} if "boolean" in types else {}

        def read(text: str) -> Any:
            if is_numeric and text.isdecimal() and text.isascii() and len(text) < 20:
                return int(text)
            if text in words:
                return words[text]
            return _scalar(type_read(text, types, is_string=False), text)

        return read

    def may_be_string(self, outline: Outline) -> bool:
        if outline not in self._takes_strings:
            self._takes_strings[outline] = "string" in outline.types or (
                outline.may_take_others and self.accepts("a", outline)
            )
        return self._takes_strings[outline]

    def accepts(self, value: Any, outline: Outline) -> bool:
        if (tests := self._tests.get(outline)) is None:
            keys = (self._keys[id(schema)] for schema in outline.schemas)
            tests = self._tests[outline] = [self._registry.test(key) for key in keys]
        value = value if isinstance(value, str | int) else files_as_text(value)
        return any(test(value) for test in tests)

    @cached_property
    def _keys(self) -> dict[int, str]:
        """Where the registry has each schema that this one holds or refers to, by its `id`."""
        keys: dict[int, str] = {}
        pending = [(self._key, self._registry.definitions[self._key])]
        while pending:
            key, node = pending.pop()
            if isinstance(node, list):
                pending += ((f"{key}/{n}", child) for n, child in enumerate(node))
            elif isinstance(node, dict) and id(node) not in keys:
                keys[id(node)] = key
                pending += ((f"{key}/{key_token(name)}", child) for name, child in node.items())
                if isinstance(node.get("$ref"), str):
                    name = referenced_key(node)
                    pending.append((name, self._registry.definitions.get(name)))
        return keys


class _Reading:
    """One pass over what was sent."""

    def __init__(self, coercer: Coercer, preference: _Preference) -> None:
        self.passed_over: set[_Preference] = set()
        """The preferences that might have given another value."""
        self.may_hold_files = False
        self._coercer = coercer
        self._preference = preference
        self._json_values = 0

    def of(self, sent: Any, outline: Outline) -> Any:
        if isinstance(sent, str):
            return sent if outline.types <= _TEXT else self._text(sent, outline)
        if isinstance(sent, list):
            return self._alone(sent[0], outline) if len(sent) == 1 else self._items(sent, outline)
        if isinstance(sent, dict):
            if _is_indexed(sent, outline):
                return self._items([sent[key] for key in sorted(sent, key=int)], outline)
            return {key: self._member(key, member, outline) for key, member in sent.items()}
        if isinstance(sent, Either):
            return self._first_accepted([self.of(way, outline) for way in sent.readings], outline)
        if isinstance(sent, JsonText):
            return self._json(sent.text)
        self.may_hold_files = True
        return sent.value

    def _member(self, key: str, sent: Any, outline: Outline) -> Any:
        try:
            return self.of(sent, outline.member(key))
        except Invalid as error:
            raise Invalid(error.reason, key, *error.path) from None

    def _items(self, sent: list[Any], outline: Outline) -> list[Any]:
        return list(map(self.of, sent, chain(outline.items, repeat(outline.items[-1]))))

    def _alone(self, sent: Any, outline: Outline) -> Any:
        """A name that is given once has either the whole value or the only item of a list."""
        whole = self.of(sent, outline)
        if "array" not in outline.types or (isinstance(sent, JsonText) and isinstance(whole, list)):
            return whole
        listed = self._items([sent], outline)
        if not isinstance(sent, str):
            return self._first_accepted([whole, listed], outline)
        if isinstance(whole, str) and not self._coercer.may_be_string(outline):
            return listed
        self.passed_over.add(_Preference.OTHER)
        if whole is None or isinstance(whole, list) or self._preference is _Preference.OTHER:
            return self._first_accepted([listed, whole], outline)
        return self._first_accepted([whole, listed], outline)

    def _text(self, text: str, outline: Outline) -> Any:
        kind, coercer = type_read(text, outline.types, is_string=False), self._coercer
        if kind == "string":
            return text
        if self._preference is _Preference.OTHER or not (
            coercer.may_be_string(outline) and coercer.accepts(text, outline)
        ):
            return self._as(kind, text, outline)
        is_exact = type_read(text, outline.types, is_string=True) == kind
        self.passed_over.add(_Preference.STRING if is_exact else _Preference.OTHER)
        if is_exact and self._preference is _Preference.EXACT:
            return self._first_accepted([self._as(kind, text, outline), text], outline)
        return text

    def _as(self, kind: str, text: str, outline: Outline) -> Any:
        if kind not in ("object", "array"):
            return _scalar(kind, text)
        try:
            return self._json(text)
        except Invalid:
            if outline.is_object:
                raise
            return text

    def _json(self, text: str) -> Any:
        """Fields share the limit on values. Those already read are counted by their punctuation."""
        most = self._coercer.max_values
        if self._json_values > most:
            raise too_many(most, "values")
        self._json_values += text.count(",") + VALUES_PER_CONTAINER * sum(map(text.count, "[{"))
        return read_exact_json(text.encode(), self._coercer.max_nesting, most)

    def _first_accepted(self, values: list[Any], outline: Outline) -> Any:
        accepted = (value for value in values if self._coercer.accepts(value, outline))
        return next(accepted, values[0])


def _scalar(kind: str, text: str) -> Any:
    match kind:
        case "number":
            return text if (number := read_number(text)) is None else number
        case "boolean":
            return text.lower() in ("true", "1")
        case "null":
            return None
    return text


def _is_indexed(sent: dict[str, Any], outline: Outline) -> bool:
    """Whether `name[0]` and `name[1]` stand for a list."""
    if isinstance(sent, Appended):
        return True
    if not outline.types:
        return bool(sent) and all(key == str(n) for n, key in enumerate(sent))
    return "array" in outline.types and bool(sent) and all(map(INDEX.fullmatch, sent))
