"""Reads text from URLs, headers and forms as the JSON that a schema expects."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from apivow.common.schemas import flatten
from apivow.runtime.errors import Invalid
from apivow.runtime.values.codecs import Codec, SchemaRegistry, choice_in, map_leaves
from apivow.runtime.values.json_text import read_json
from apivow.runtime.values.models import UploadedFile

_NUMBER = re.compile(r"-?[0-9]{1,400}(?P<inexact>(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_INDEX = re.compile(r"[0-9]{1,9}")
_WORDS = {"true": ("boolean", True), "false": ("boolean", False), "null": ("null", None)}
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array"}
_SCALARS = {"string", "number", "integer", "boolean"}


@dataclass(frozen=True)
class Parsed:
    """A value that needs no more reading: a file, or a part that was sent as JSON."""

    value: Any


class Coercer:
    """Goes by what any of some schemas may accept. The validator has the last word."""

    def __init__(self, schemas: list[Any], registry: SchemaRegistry, max_nesting: int):
        self._registry = registry
        self.max_nesting = max_nesting
        self._parts = flatten(schemas, registry.target, _branches)
        self._children: dict[str | None, Coercer] = {}
        self.types = {name for part in self._parts for name in _types_named_by(part)}
        """Empty if the schemas say nothing of it."""

    @cached_property
    def properties(self) -> set[str]:
        return {name for part in self._parts for name in part.get("properties", ())}

    @cached_property
    def takes_any_key(self) -> bool:
        keywords = ("additionalProperties", "patternProperties")
        explicit = any(
            part.get(key, False) is not False for part in self._parts for key in keywords
        )
        return explicit or not self.properties

    @cached_property
    def is_file(self) -> bool:
        own = any(part.get("format") == "binary" for part in self._parts)
        return own or any(part.get("format") == "binary" for part in self.item._parts)

    @cached_property
    def is_object(self) -> bool:
        return self.types - {"null"} == {"object"}

    @cached_property
    def item(self) -> Coercer:
        parts = self._parts
        listed = [schema for part in parts for schema in part.get("prefixItems", ())]
        return self._of([*listed, *(part.get("items") for part in parts)])

    def property(self, name: str) -> Coercer:
        key = name if name in self.properties else None
        if key not in self._children:
            schemas = [part.get("properties", {}).get(key) for part in self._parts]
            for part in self._parts if key is None else ():
                schemas.append(part.get("additionalProperties"))
                schemas += part.get("patternProperties", {}).values()
            self._children[key] = self._of(schemas)
        return self._children[key]

    def decode(self, sent: Any, codec: Codec) -> Any:
        """The typed form of the reading that the schema accepts."""
        if codec.is_valid(map_leaves(_file_as_text, value := self.read(sent))):
            return codec.build(value)
        if not codec.is_valid(map_leaves(_file_as_text, other := self.read(sent, literally=True))):
            codec.check(map_leaves(_file_as_text, value))
        return codec.build(other)

    def read(self, sent: Any, *, literally: bool = False) -> Any:
        """`sent` is text, a list of the times a name was given, or a dict of either.

        Where `5` could be a number or text, or one value could be a list, the first reading takes
        the number and the lone value. Reading `literally` takes the others.
        """
        if isinstance(sent, str):
            return self.scalar(sent, literally)
        if isinstance(sent, Parsed):
            return sent.value
        if isinstance(sent, dict):
            if "array" not in self.types or not all(map(_INDEX.fullmatch, sent)):
                return {k: self.property(k).read(v, literally=literally) for k, v in sent.items()}
            return [self.item.read(sent[k], literally=literally) for k in sorted(sent, key=int)]
        if len(sent) == 1 and not self._wants_list(sent[0], literally):
            return self.read(sent[0], literally=literally)
        return [self.item.read(item, literally=literally) for item in sent]

    def _wants_list(self, only: Any, literally: bool) -> bool:
        if "array" not in self.types or isinstance(getattr(only, "value", None), list):
            return False
        if isinstance(only, str) and only.startswith("[") and self.item.is_object:
            return False
        return literally or not self.types & _SCALARS

    def scalar(self, text: str, literally: bool = False) -> Any:
        types = self.types
        if not types or ("string" in types and literally):
            return text
        if text in _WORDS:
            kind, value = _WORDS[text]
            if kind in types and not (value is None and "string" in types):
                return value
        elif ("integer" in types or "number" in types) and (match := _NUMBER.fullmatch(text)):
            if not match["inexact"]:
                return int(text)
            if math.isfinite(number := float(text)):
                return number
        elif text.startswith(("{", "[")) and "string" not in types and types & {"object", "array"}:
            return self.json(text)
        return text

    def json(self, text: str) -> Any:
        return read_json(text.encode(), self.max_nesting)

    def _of(self, schemas: list[Any]) -> Coercer:
        return Coercer(schemas, self._registry, self.max_nesting)


def _branches(schema: dict[str, Any]) -> list[Any]:
    return [*chain(*choice_in(schema).values()), schema.get("then"), schema.get("else")]


def _types_named_by(schema: dict[str, Any]) -> list[str]:
    if declared := schema.get("type"):
        return [declared] if isinstance(declared, str) else list(declared)
    values = [schema["const"]] if "const" in schema else schema.get("enum", ())
    return [_JSON_TYPES.get(type(value), "null" if value is None else "object") for value in values]


def _file_as_text(value: Any) -> Any:
    """To a schema, a file is a string of one character for each byte."""
    return value.data.decode("latin-1") if isinstance(value, UploadedFile) else value


def alternating(pieces: list[str]) -> dict[str, str]:
    """An object written as `key,value,key,value`."""
    if len(pieces) % 2:
        raise Invalid("a key has no value")
    return dict(zip(pieces[::2], pieces[1::2], strict=True))
