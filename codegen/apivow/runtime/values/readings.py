"""Which branches of a union apply to a value, where hidden or dropped keys leave that in doubt.

A branch surely applies if the value fits it as the spec has it. It may apply if the value fails
only by a hidden property or, in a response, by having lost the key that decided a `oneOf`.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from apivow.common.schema_marks import AS_WRITTEN
from apivow.runtime.values.schema_graph import holders
from apivow.runtime.values.subschemas import Memo, SubschemaValidator
from apivow.runtime.values.validators import Compiler


class Applies(IntEnum):
    NO = 0
    SURELY = 1
    MAYBE = 2


@dataclass(slots=True)
class Memos:
    sure: Memo = field(default_factory=Memo)
    lenient: Memo = field(default_factory=Memo)


class Reading:
    """`filtered` is for a request that has had its `readOnly` keys taken out, so has no doubts."""

    def __init__(
        self,
        kind: Literal["filtered", "request", "response"],
        definitions: dict[str, Any],
        roots: Collection[Any],
        compiler: Compiler,
    ) -> None:
        self.kind = kind
        is_response = kind == "response"
        marks = {"filtered": (), "request": (AS_WRITTEN,), "response": (AS_WRITTEN, "oneOf")}[kind]
        self._in_doubt = holders(definitions, lambda s: any(m in s for m in marks), roots)
        self._sure = SubschemaValidator(
            definitions, compiler, roots, _as_written if marks else None
        )
        self._lenient = SubschemaValidator(
            definitions, compiler, roots, _with_overlaps if is_response else None
        )

    def applies(self, schema: Any, value: Any, memos: Memos) -> Applies:
        if self._sure.fits(schema, value, memos.sure):
            return Applies.SURELY
        may_apply = id(schema) in self._in_doubt and self._lenient.fits(
            schema, value, memos.lenient
        )
        return Applies.MAYBE if may_apply else Applies.NO


def _as_written(schema: dict[str, Any]) -> None:
    if AS_WRITTEN in schema:
        schema["allOf"] = [*schema.get("allOf", ()), schema.pop(AS_WRITTEN)]


def _with_overlaps(schema: dict[str, Any]) -> None:
    if "oneOf" in schema:
        schema["allOf"] = [*schema.get("allOf", ()), {"anyOf": schema.pop("oneOf")}]
