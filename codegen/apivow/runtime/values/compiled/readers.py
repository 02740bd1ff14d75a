"""From JSON to typed values."""

from collections.abc import Callable, ItemsView, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from msgspec import convert
from pydantic_core import SchemaValidator

from apivow.runtime.values.compiled.compiler import (
    Case,
    Core,
    FunctionCompiler,
    Member,
    Property,
    has_default,
    without_default,
)
from apivow.runtime.values.compiled.constraints import Constraints, require
from apivow.runtime.values.models import ABSENT, ApiModel
from apivow.runtime.values.registry import Registry

_UNCHANGING = (str, int, float, bool, type(None))


@dataclass(slots=True)
class Tally:
    """What a reader has seen, by which the text of its value may need no checks of its own."""

    spare_misses: int = 0
    """How many scalars it may miss and still go on. What it then gives is of no use."""
    keys: int = 0
    is_complete: bool = True
    """False after a container that was not looked into, or a float that may have been rounded."""

    def miss(self, value: Any) -> None:
        if not self.spare_misses or isinstance(value, dict | list):
            raise ValueError
        self.spare_misses -= 1
        self.is_complete &= type(value) in (str, int)

    def items_of(self, value: dict[str, Any]) -> ItemsView[str, Any]:
        self.keys += len(value)
        return value.items()

    def unchecked(self, value: Any) -> Any:
        self.is_complete = False
        return value


class _Unfinished(ApiModel):
    """A model takes its class last, since its own `__setattr__` would be three times slower."""

    __init__ = object.__init__
    __setattr__ = object.__setattr__
    __delattr__ = object.__delattr__


class ReaderCompiler(FunctionCompiler):
    """Its functions also take a `Tally`, and how many levels the value may nest."""

    state = ", tally, levels"

    def __init__(self, registry: Registry, *, may_drop_keys: bool) -> None:
        super().__init__(registry)
        self._may_drop_keys = may_drop_keys

    def call(self, function: str, value: str, depth: int) -> str:
        return f"{function}({value}, tally, levels{f' - {depth}' * bool(depth)})"

    def object_lines(
        self, model: type, properties: list[Property], constraints: Constraints
    ) -> Iterator[str]:
        require(model.__base__ is ApiModel)
        yield "if type(value) is not dict or levels < 1: miss()"
        needed = [own for own in properties if own.is_required or not has_default(own.field)]
        yield f"given = { ({own.attribute for own in needed} or 'set()') }"
        for n, own in enumerate(properties):
            typed = self.expression("item", without_default(own.field["schema"]), own.schemas, 1)
            fetch, read = f"item = value[{own.key!r}]", f"field_{n} = {typed}"
            if own in needed:
                yield f"try: {fetch}"
                forget = f"given.remove({own.attribute!r})"
                yield f"except KeyError: field_{n} = tally.miss(None); {forget}"
                yield f"else: {read}"
            else:
                yield f"if {own.key!r} in value: {fetch}; {read}; given.add({own.attribute!r})"
                yield f"else: field_{n} = {self._default(own)}"
        keys = {own.key for own in properties}
        has_rules = constraints["additionalProperties"] or constraints.named - keys
        if has_rules or constraints.keys is not None or not self._may_drop_keys:
            yield "if len(value) != len(given): miss()"
        fields = ", ".join(f"{own.attribute!r}: field_{n}" for n, own in enumerate(properties))
        yield f"tally.keys += {len(needed) if needed == properties else 'len(given)'}"
        yield f"model = {self.constant(_Unfinished)}()"
        yield f"model.__dict__ = {{{fields}}}"
        yield "model.__pydantic_fields_set__ = given"
        yield "model.__pydantic_extra__ = model.__pydantic_private__ = None"
        yield f"model.__class__ = {self.constant(model)}"
        yield "return model"

    def _default(self, own: Property) -> str:
        core = own.field["schema"]
        default = core.get("default", ...)
        if default == []:
            return "[]"
        if not core.get("validate_default"):
            is_shared = default is ABSENT or type(default) in _UNCHANGING
            return self.constant(default) if is_shared else "miss()"
        typed = self.expression("item", core["schema"], own.schemas, 1)
        # With a tally of its own, since the default's keys are not in the text.
        arguments = (
            f"{self.constant(partial(deepcopy, default))}(), {self.constant(Tally)}(), levels"
        )
        return f"(lambda item, tally, levels: {typed})({arguments})"

    def miss(self, value: str) -> str:
        return f"tally.miss({value})"

    def tag_of(self, value: str, name: str, members: list[Core]) -> str:
        return f"{value}[{name!r}]"

    def member_for(self, value: str, members: list[Member]) -> str:
        functions = {own.key: own.function for own in members}

        def chosen(keys: Any) -> Callable[..., Any]:
            for key in keys:
                if key in functions:
                    return functions[key]
            raise ValueError

        return f"{self.constant(chosen)}({value})"

    def formatted(self, value: str, core: Core, schemas: list[Any]) -> Case:
        parse = self.constant(text_parser(core))
        return Case(self.scalar_condition(value, "str", schemas), f"{parse}({value})")

    def untyped(self, value: str) -> str:
        return f"({value} if type({value}) in PLAIN else tally.unchecked({value}))"

    def float_conditions(self, value: str) -> list[str]:
        return [f"(not {value}.is_integer() or tally.unchecked(True))"]

    def nesting_conditions(self, depth: int) -> list[str]:
        return [f"levels > {depth}"]

    def items(self, value: str) -> str:
        return f"tally.items_of({value})"


def text_parser(core: Any) -> Callable[[str], Any]:
    """For a UUID, a date or a moment. It raises ValueError."""
    if core["type"] == "uuid":  # pydantic makes one in Python, in three times as long.
        return lambda text: convert(text, UUID)
    return SchemaValidator(core).validate_python
