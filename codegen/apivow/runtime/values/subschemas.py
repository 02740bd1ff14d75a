"""Says whether the parts of a value fit subschemas, without validating any part twice.

Whoever walks down a value asks at every level, and a plain validator would go to the bottom each
time. Here a reference that applies to a property or an item remembers its result, and
so does any reference to a `REPETITIVE` definition.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import jsonschema_rs

from apivow.common.schema_marks import AS_WRITTEN, REPETITIVE
from apivow.common.schemas import UNEVALUATED, flatten, referenced_key
from apivow.runtime.values.schema_graph import holders, map_subschemas, subschemas
from apivow.runtime.values.validators import Compiler, files_as_text

T = TypeVar("T")
_URI = "urn:apivow:subschemas"
_MEMOIZED_REF = "x-memoized-ref"
_IN_PLACE = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", AS_WRITTEN}
)


@dataclass(slots=True)
class Memo:
    """Lasts for one walk over a value, which must not change meanwhile."""

    results: dict[tuple[str, int], bool] = field(default_factory=dict)
    values: list[Any] = field(default_factory=list)
    """Held, so that no id is used again."""
    error: Exception | None = None
    """The validator would take whatever a keyword raises for a mismatch."""


_memo: ContextVar[Memo] = ContextVar("memo")


class SubschemaValidator:
    def __init__(
        self,
        definitions: dict[str, Any],
        compiler: Compiler,
        roots: Iterable[Any] = (),
        amend: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        """`amend` changes a copy of each subschema before it is compiled."""
        self._amend = amend
        self._roots = roots
        self._definitions = definitions
        self._compiler = compiler
        self._tests: dict[int, Callable[[Any], bool]] = {}

    def fits(self, schema: Any, value: Any, memo: Memo) -> bool:
        """The schema must outlive this validator. The value may hold files."""
        return self.walk(self._tests.get(id(schema)) or self.test(schema), value, memo)

    def walk(self, judge: Callable[[Any], T], value: Any, memo: Memo) -> T:
        """`judge` may call any `test`. It is called again if it meets a file."""
        token = _memo.set(memo)
        try:
            result = judge(value)
            if memo.error:
                raise memo.error
            return result
        except ValueError:
            memo.error = None
            if (text := files_as_text(value)) == value:
                raise
            return self.walk(judge, text, memo)
        finally:
            _memo.reset(token)

    def test(self, schema: Any) -> Callable[[Any], bool]:
        """It may be called only during a `walk`."""
        if id(schema) not in self._tests:
            keywords = {_MEMOIZED_REF: self._keyword}
            validator = self._compiler.validator(self._rewritten(schema), self._registry, keywords)
            self._tests[id(schema)] = self._compiler.timed(validator.is_valid)
        return self._tests[id(schema)]

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        document = {"$defs": {key: self._rewritten(s) for key, s in self._definitions.items()}}
        return jsonschema_rs.Registry([(_URI, document)], jsonschema_rs.Draft202012)

    @cached_property
    def _referring(self) -> set[str]:
        """The other definitions are shallow, and quicker to validate again than to look up."""

        def refers(schema: Any) -> bool:
            return isinstance(schema, dict) and (
                "$ref" in schema or any(map(refers, subschemas(schema)))
            )

        return {key for key, schema in self._definitions.items() if refers(schema)}

    @cached_property
    def _evaluating(self) -> set[int]:
        """By id, the schemas that must tell `unevaluated*` which keys and items they have seen."""
        holding = holders(self._definitions, _has_unevaluated, self._roots).values()
        parts = flatten(
            filter(_has_unevaluated, holding),
            lambda schema: self._definitions[referenced_key(schema)],
            lambda schema: subschemas({word: schema[word] for word in schema.keys() & _IN_PLACE}),
        )
        return set(map(id, parts))

    def _rewritten(self, schema: Any, is_inner: bool = False) -> Any:
        if not isinstance(schema, dict):
            return schema
        result = map_subschemas(
            schema, lambda word, child: self._rewritten(child, is_inner or word not in _IN_PLACE)
        )
        if result.pop("$ref", None):
            key = referenced_key(schema)
            is_costly = key in self._referring and (
                is_inner or REPETITIVE in self._definitions[key]
            )
            if is_costly and id(schema) not in self._evaluating:
                result[_MEMOIZED_REF] = key
            else:
                result["$ref"] = f"{_URI}#/$defs/{key}"
        if self._amend:
            self._amend(result)
        return result

    @cached_property
    def _keyword(self) -> type:
        definitions, test_of = self._definitions, self.test

        class MemoizedRef:
            def __init__(self, _schema: Any, key: str, _path: Any) -> None:
                self._key = key

            def validate(self, value: Any) -> None:
                if (memo := _memo.get()).error:
                    raise ValueError(self._key)
                if (fits := memo.results.get(asked := (self._key, id(value)))) is None:
                    try:
                        fits = test_of(definitions[self._key])(value)
                    except Exception as error:
                        memo.error = error
                        raise
                    is_costly = (
                        isinstance(value, dict | list) or REPETITIVE in definitions[self._key]
                    )
                    if is_costly and not memo.error:
                        memo.results[asked] = fits
                        memo.values.append(value)
                if not fits:
                    raise ValueError(self._key)

        return MemoizedRef


def _has_unevaluated(schema: dict[str, Any]) -> bool:
    return not UNEVALUATED.isdisjoint(schema)
