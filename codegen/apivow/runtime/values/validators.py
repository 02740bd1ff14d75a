"""Validators, with keywords of our own in place of those that are inexact or can be made slow."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeVar

import jsonschema_rs

from apivow.common.formats import FORMATS
from apivow.common.patterns import (
    MAX_TIMED_KEY,
    TIMED_KEYS,
    TIMED_PATTERN,
    backtracks,
    timed_search,
)
from apivow.common.schema_marks import EXACT_BOUNDS
from apivow.common.schemas import BOUND_TESTS
from apivow.runtime.errors import Invalid
from apivow.runtime.values.json_text import map_leaves
from apivow.runtime.values.models import UploadedFile
from apivow.runtime.values.spool import SpooledFile
from apivow.runtime.values.uniqueness import Uniqueness

T = TypeVar("T")
# What an ordinary match takes is not charged, or a large body would run out by size alone.
_FREE_SECONDS, _FREE_SECONDS_PER_CHARACTER = 10e-6, 0.1e-6


class UniqueItems:
    def __init__(self, _schema: Any, is_wanted: bool, _path: Any) -> None:
        self._is_wanted = is_wanted

    def validate(self, items: Any) -> None:
        if not self._is_wanted or not isinstance(items, list | tuple) or len(items) <= 1:
            return
        budget = _budget.get(None)
        if not (budget.uniqueness if budget else Uniqueness()).are_unique(items):
            raise ValueError("the value has non-unique elements")


class ExactBounds:
    def __init__(self, _schema: Any, bounds: dict[str, str], _path: Any) -> None:
        self._bounds = [(Decimal(bound), *BOUND_TESTS[key]) for key, bound in bounds.items()]

    def validate(self, number: Any) -> None:
        if isinstance(number, int | float | Decimal) and not isinstance(number, bool):
            exact = Decimal(repr(number)) if isinstance(number, float) else number
            for bound, passes, failure in self._bounds:
                if not passes(exact, bound):
                    raise ValueError(f"the value is {failure} {bound:f}")


@dataclass
class _Budget:
    seconds: float
    excess: str = ""
    """Why the value cannot be judged."""
    uniqueness: Uniqueness = field(default_factory=Uniqueness)


_budget: ContextVar[_Budget] = ContextVar("budget")


class Compiler:
    def __init__(self, pattern_seconds: float | None) -> None:
        """None where no keyword needs a budget, so that none is set up."""
        self._seconds = pattern_seconds
        self._pattern_tests: dict[str, Callable[[str], bool]] = {}

    def validator(
        self,
        schema: Any,
        registry: jsonschema_rs.Registry | None = None,
        keywords: dict[str, Any] | None = None,
    ) -> jsonschema_rs.Validator:
        return jsonschema_rs.Draft202012Validator(
            schema,
            registry=registry,
            formats=FORMATS,
            keywords=_KEYWORDS | (keywords or {}),
            validate_formats=True,
            mask="the value",
            offline=True,
        )

    def matches(self, pattern: str, text: str) -> bool:
        if pattern not in self._pattern_tests:
            schema = {TIMED_PATTERN if backtracks(pattern) else "pattern": pattern}
            self._pattern_tests[pattern] = self.timed(self.validator(schema).is_valid)
        return self._pattern_tests[pattern](text)

    def timed(self, judge: Callable[[Any], T]) -> Callable[[Any], T]:
        """All the patterns and `uniqueItems` that are judged during a call share one budget.

        A pattern that runs out of time raises Invalid. Under `not`, a mere mismatch would pass.
        """
        if (seconds := self._seconds) is None:
            return judge

        def judged(value: Any) -> T:
            token = _budget.set(budget := _budget.get(None) or _Budget(seconds))
            try:
                return judge(value)
            finally:
                _budget.reset(token)
                if budget.excess:
                    raise Invalid(budget.excess) from None

        return judged

    def timed_together(self, judge: Callable[[Any], T]) -> Callable[[Any], T]:
        """As `timed`, but all its calls share the time, as the items of one body must."""
        if self._seconds is None:
            return judge
        seconds = self._seconds

        def judged(value: Any) -> T:
            nonlocal seconds
            token = _budget.set(budget := _Budget(seconds))
            try:
                return judge(value)
            finally:
                _budget.reset(token)
                seconds = budget.seconds

        return judged


def files_as_text(value: Any) -> Any:
    """To a schema, a file is a string of one character for each byte."""
    return map_leaves(lambda leaf: _text(leaf) if isinstance(leaf, UploadedFile) else leaf, value)


def _text(file: UploadedFile) -> str:
    return (isinstance(file, SpooledFile) and file.stand_in) or file.data.decode("latin-1")


class TimedPattern:
    def __init__(self, _schema: Any, pattern: str, _path: Any) -> None:
        self._pattern = pattern
        self._search = timed_search(pattern)

    def validate(self, text: Any) -> None:
        if isinstance(text, str) and not self.matches(text):
            raise ValueError(f'the value does not match "{self._pattern}"')

    def matches(self, text: str) -> bool:
        if (budget := _budget.get()).excess:
            return False
        free = _FREE_SECONDS + _FREE_SECONDS_PER_CHARACTER * len(text)
        started = time.process_time()
        try:
            found = self._search(text, timeout=max(budget.seconds, 0) + free)
        except (TimeoutError, MemoryError):
            found, budget.seconds = None, -1
        else:
            budget.seconds -= time.process_time() - started - free
        if budget.seconds < 0:
            budget.excess = f'matching "{self._pattern[:200]}" takes longer than the limit'
        return found is not None


class TimedKeys:
    """Stands before `patternProperties`, and stops the keys that it would be slow to match."""

    def __init__(self, schema: Any, patterns: list[str], path: Any) -> None:
        self._patterns = [TimedPattern(schema, pattern, path) for pattern in patterns]

    def validate(self, value: Any) -> None:
        budget = _budget.get()
        for key in value if isinstance(value, dict) else ():
            if len(key) > MAX_TIMED_KEY:
                budget.excess = f"a key is longer than the limit of {MAX_TIMED_KEY} characters"
            for pattern in self._patterns:
                pattern.matches(key)
            if budget.excess:
                raise ValueError(budget.excess)


_KEYWORDS: dict[str, Any] = {
    "uniqueItems": UniqueItems,
    EXACT_BOUNDS: ExactBounds,
    TIMED_PATTERN: TimedPattern,
    TIMED_KEYS: TimedKeys,
}
