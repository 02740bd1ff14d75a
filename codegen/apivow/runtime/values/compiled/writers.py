"""From typed values to JSON that fits its schema."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from math import isfinite
from typing import Any
from uuid import UUID

from msgspec import to_builtins

from apivow.runtime.values.compiled.compiler import (
    PLAIN,
    Case,
    Core,
    FunctionCompiler,
    Member,
    Property,
    fields_by_key,
    without_default,
)
from apivow.runtime.values.compiled.constraints import Constraints, require
from apivow.runtime.values.models import ABSENT
from apivow.runtime.values.scalars import has_seconds

_FORMATTED = {"uuid": (UUID, "uuid"), "date": (date, "date")}


class WriterCompiler(FunctionCompiler):
    def call(self, function: str, value: str, depth: int) -> str:
        return f"{function}({value})"

    def object_lines(
        self, model: type, properties: list[Property], constraints: Constraints
    ) -> Iterator[str]:
        yield f"if type(value) is not {self.constant(model)}: miss()"
        yield "fields = value.__dict__"
        yield f"if len(fields) != {len(properties)}: miss()"
        yield "json = {}"
        for own in properties:
            json = self.expression("item", without_default(own.field["schema"]), own.schemas, 1)
            write = f"json[{own.key!r}] = {json}"
            yield f"item = fields[{own.attribute!r}]"
            if is_left_out := own.field.get("serialization_exclude_if"):
                absent = self.constant(ABSENT) if is_left_out(ABSENT) else "None"
                yield f"if item is not {absent}: {write}"
                yield from ["else: miss()"] * own.is_required
            else:
                yield write
        yield "return json"

    def tag_of(self, value: str, name: str, members: list[Core]) -> str:
        attributes = {fields_by_key(member).get(name, [None])[0] for member in members}
        require(len(attributes) == 1 and None not in attributes)
        return f"{value}.__dict__[{attributes.pop()!r}]"

    def member_for(self, value: str, members: list[Member]) -> str:
        return f"{self.constant({own.model: own.function for own in members})}[type({value})]"

    def formatted(self, value: str, core: Core, schemas: list[Any]) -> Case:
        kind, name = _FORMATTED.get(core["type"], (datetime, "date-time"))
        condition = f"type({value}) is {self.constant(kind)}"
        text = f"{self.constant(_moment_text if kind is datetime else to_builtins)}({value})"
        if not Constraints(self._registry, schemas, "string").is_only_format(name):
            fits = self.scalar_condition("text", "str", schemas)
            text = f"(text if (text := {text}) and {fits} else miss())"
        return Case(condition, text)

    def untyped(self, value: str) -> str:
        return f"({value} if type({value}) in PLAIN else {self.constant(json_copy)}({value}))"


def _moment_text(moment: datetime) -> Any:
    if moment.tzinfo is not UTC and ((offset := moment.utcoffset()) is None or has_seconds(offset)):
        raise ValueError
    return to_builtins(moment)


def json_copy(value: Any) -> Any:
    """A copy of plain JSON. Dumping anything else could use it up, as it would an iterator."""
    if type(value) is list:
        return [item if type(item) in PLAIN else json_copy(item) for item in value]
    if type(value) is dict:
        json = {}
        for key, item in value.items():
            if type(key) is not str:
                raise ValueError
            json[key] = item if type(item) in PLAIN else json_copy(item)
        return json
    if type(value) in PLAIN or (type(value) is float and isfinite(value)):
        return value
    raise ValueError
