"""From typed values to JSON that fits its schema."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from msgspec import to_builtins
from pydantic_core import SchemaSerializer, core_schema

from apivow.runtime.values.compiled.compiler import (
    Case,
    Core,
    FunctionCompiler,
    Property,
    without_default,
)
from apivow.runtime.values.compiled.constraints import Constraints, require
from apivow.runtime.values.models import ABSENT
from apivow.runtime.values.scalars import Wire, with_writable_offset

_FORMATTED = {"uuid": (UUID, "uuid"), "date": (date, "date")}
_dump_anything = SchemaSerializer(core_schema.any_schema()).to_python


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
        attributes = {_attribute_for(name, member) for member in members}
        require(len(attributes) == 1 and None not in attributes)
        return f"{value}.__dict__[{attributes.pop()!r}]"

    def formatted(self, value: str, core: Core, schemas: list[Any]) -> Case:
        kind, name = _FORMATTED.get(core["type"], (datetime, "date-time"))
        condition = f"type({value}) is {self.constant(kind)}"
        text = f"{self.constant(_moment_text if kind is datetime else to_builtins)}({value})"
        if not Constraints(self._registry, schemas, "string").is_only_format(name):
            fits = self.scalar_condition("text", "str", schemas)
            text = f"(text if (text := {text}) and {fits} else miss())"
        return Case(condition, text)

    def untyped(self, value: str) -> str:
        return f"({value} if type({value}) is str else {self.constant(_untyped)}({value}))"


def _attribute_for(key: str, core: Core) -> str | None:
    fields = core.get("schema", {}).get("fields", {})
    return next((n for n, own in fields.items() if own.get("validation_alias", n) == key), None)


def _moment_text(moment: datetime) -> Any:
    if moment.tzinfo is not UTC:
        if moment.utcoffset() is None:
            raise ValueError
        moment = with_writable_offset(moment)
    return to_builtins(moment)


def _untyped(value: Any) -> Any:
    json = _dump_anything(value, mode="json", warnings="error", context=(wire := Wire()))
    if wire.has_decimals:
        raise ValueError
    return json
