"""Reads text from URLs, headers and forms as the JSON that a schema expects."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any
from urllib.parse import quote

from apivow.common.outlines import Outline
from apivow.common.styles import INDEX, type_read
from apivow.runtime.declarations import Content, Parameter
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.fields import Appended
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.json_text import read_exact_json, read_number
from apivow.runtime.values.validators import files_as_text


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


class _Preference(Enum):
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
        self.outline = Outline([registry.definitions[place.schema]], registry.target)
        self.max_nesting = max_nesting
        self._registry = registry
        self._key = place.schema
        self._codec = registry.codec(place)
        self._takes_strings: dict[Outline, bool] = {}

    def decode(self, sent: Any) -> Any:
        """The typed form of the reading that the schema accepts."""
        value = self._codec.prepared(self._read(sent, self.outline, _Preference.EXACT))
        if not self._codec.is_valid(checked := files_as_text(value)):
            # What a place takes may depend on its neighbours, as in a tagged union.
            for preference in (_Preference.STRING, _Preference.OTHER):
                other = self._codec.prepared(self._read(sent, self.outline, preference))
                if other != value and self._codec.is_valid(files_as_text(other)):
                    return self._codec.build(other)
            self._codec.check(checked)
        return self._codec.build(value)

    def scalar(self, text: str) -> Any:
        return self._text(text, self.outline, _Preference.EXACT)

    def _read(self, sent: Any, outline: Outline, preference: _Preference) -> Any:
        match sent:
            case str():
                return self._text(sent, outline, preference)
            case Parsed():
                return sent.value
            case JsonText():
                return self._json(sent.text)
            case Either():
                values = [self._read(reading, outline, preference) for reading in sent.readings]
                return self._first_accepted(values, outline)
            case dict() if _is_indexed(sent, outline):
                return self._items(
                    [sent[key] for key in sorted(sent, key=int)], outline, preference
                )
            case dict():
                return {key: self._member(key, sent[key], outline, preference) for key in sent}
            case list([only]):
                return self._alone(only, outline, preference)
            case _:
                return self._items(sent, outline, preference)

    def _member(self, key: str, sent: Any, outline: Outline, preference: _Preference) -> Any:
        try:
            return self._read(sent, outline.member(key), preference)
        except Invalid as error:
            raise Invalid(error.reason, key, *error.path) from None

    def _items(self, sent: Any, outline: Outline, preference: _Preference) -> list[Any]:
        return [self._read(item, outline.item(n), preference) for n, item in enumerate(sent)]

    def _alone(self, sent: Any, outline: Outline, preference: _Preference) -> Any:
        """A name that is given once has either the whole value or the only item of a list."""
        whole = self._read(sent, outline, preference)
        if "array" not in outline.types or (isinstance(sent, JsonText) and isinstance(whole, list)):
            return whole
        is_text = isinstance(sent, str)
        if is_text and isinstance(whole, str) and not self._may_be_string(outline):
            return self._items([sent], outline, preference)
        values = [whole, self._items([sent], outline, preference)]
        if is_text and (
            whole is None or isinstance(whole, list) or preference is _Preference.OTHER
        ):
            values.reverse()
        return self._first_accepted(values, outline)

    def _text(self, text: str, outline: Outline, preference: _Preference) -> Any:
        kind = type_read(text, outline.types, is_string=False)
        if kind == "string":
            return text
        if preference is _Preference.OTHER or not self._may_be_string(outline):
            return self._as(kind, text, outline)
        if not self._accepts(text, outline):
            return self._as(kind, text, outline)
        if (
            preference is _Preference.STRING
            or type_read(text, outline.types, is_string=True) != kind
        ):
            return text
        return self._first_accepted([self._as(kind, text, outline), text], outline)

    def _as(self, kind: str, text: str, outline: Outline) -> Any:
        match kind:
            case "number":
                return text if (number := read_number(text)) is None else number
            case "boolean":
                return text.lower() in ("true", "1")
            case "null":
                return None
        try:
            return self._json(text)
        except Invalid:
            if outline.is_object:
                raise
            return text

    def _json(self, text: str) -> Any:
        most = self._registry.settings.max_body_values
        return read_exact_json(text.encode(), self.max_nesting, most)

    def _may_be_string(self, outline: Outline) -> bool:
        if outline not in self._takes_strings:
            is_open = not all("type" in schema for schema in outline.schemas)
            is_named = "string" in outline.types
            self._takes_strings[outline] = is_named or (is_open and self._accepts("a", outline))
        return self._takes_strings[outline]

    def _first_accepted(self, values: list[Any], outline: Outline) -> Any:
        return next((value for value in values if self._accepts(value, outline)), values[0])

    def _accepts(self, value: Any, outline: Outline) -> bool:
        value = files_as_text(value)
        return any(self._registry.test(self._keys[id(own)])(value) for own in outline.schemas)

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
                pending += ((f"{key}/{_token(name)}", child) for name, child in node.items())
                name = str(node.get("$ref")).rpartition("/")[2]
                pending.append((name, self._registry.definitions.get(name)))
        return keys


def _token(name: str) -> str:
    return quote(name.replace("~", "~0").replace("/", "~1"), safe="")


def _is_indexed(sent: dict[str, Any], outline: Outline) -> bool:
    """Whether `name[0]` and `name[1]` stand for a list."""
    if isinstance(sent, Appended):
        return True
    if not outline.types:
        return bool(sent) and all(key == str(n) for n, key in enumerate(sent))
    return "array" in outline.types and bool(sent) and all(map(INDEX.fullmatch, sent))
