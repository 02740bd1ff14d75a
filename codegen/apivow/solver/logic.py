"""What a schema says of values of one JSON type: simple facts joined by and, or and not."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from jsonschema_rs import Draft202012Validator, Validator

from apivow.common.formats import FORMATS
from apivow.common.patterns import pattern_test
from apivow.solver.conjunctions import Conjunction, Part


@dataclass(frozen=True)
class All:
    items: Sequence[Formula]


@dataclass(frozen=True)
class Some:
    items: Sequence[Formula]


@dataclass(frozen=True)
class Not:
    item: Formula


@dataclass(frozen=True)
class Listed:
    values: Mapping[Hashable, Any]


@dataclass(frozen=True)
class Above:
    bound: Fraction
    is_strict: bool


@dataclass(frozen=True)
class Multiple:
    step: Fraction


@dataclass(frozen=True)
class AtLeast:
    """Characters, items or properties."""

    size: int


@dataclass(frozen=True)
class Text:
    keyword: str
    """`pattern` or `format`."""
    rule: str

    def accepts(self, text: str) -> bool:
        if self.keyword == "pattern":
            return pattern_test(self.rule)(text)
        return _format_validator(self.rule).is_valid(text)


@dataclass(frozen=True)
class Has:
    name: str


@dataclass(frozen=True)
class Names:
    conjunction: Conjunction


@dataclass(frozen=True)
class Field:
    """If there is a property of this name, it meets this conjunction."""

    name: str
    conjunction: Conjunction
    owner: Part | None = None

    def covers(self, name: str) -> bool:
        return name == self.name


@dataclass(frozen=True)
class Fields:
    """Every property meets this, if its name matches `pattern` and none of the exceptions."""

    conjunction: Conjunction
    pattern: Text | None = None
    except_names: frozenset[str] = frozenset()
    except_patterns: tuple[Text, ...] = ()

    def covers(self, name: str) -> bool:
        if name in self.except_names or any(text.accepts(name) for text in self.except_patterns):
            return False
        return self.pattern is None or self.pattern.accepts(name)


@dataclass(frozen=True)
class Items:
    """Every item in a slice meets this conjunction."""

    conjunction: Conjunction
    start: int
    stop: int | None = None

    def covers(self, index: int) -> bool:
        return self.start <= index and (self.stop is None or index < self.stop)


@dataclass(frozen=True)
class Contains:
    conjunction: Conjunction
    count: int


@dataclass(frozen=True)
class Unique:
    pass


Fact: TypeAlias = (
    Listed | Above | Multiple | AtLeast | Text
    | Has | Names | Field | Fields | Items | Contains | Unique
)  # fmt: skip
Formula: TypeAlias = Part | All | Some | Not | Fact
FactType = TypeVar("FactType", bound=Fact)

FALSE = Some(())


class Facts(NamedTuple):
    """Those that a value must make true, and those that it must make false."""

    true: tuple[Fact, ...] = ()
    false: tuple[Fact, ...] = ()

    def of(self, kind: type[FactType]) -> tuple[list[FactType], list[FactType]]:
        return (
            [fact for fact in self.true if isinstance(fact, kind)],
            [fact for fact in self.false if isinstance(fact, kind)],
        )

    def sizes(self) -> tuple[int, float]:
        """The least and the greatest size."""
        reached, missed = self.of(AtLeast)
        least = max((fact.size for fact in reached), default=0)
        return least, min((fact.size - 1 for fact in missed), default=float("inf"))

    def excluded(self) -> set[Hashable]:
        return {key for fact in self.of(Listed)[1] for key in fact.values}


@dataclass(frozen=True)
class Found:
    value: Any


class Missing(Enum):
    IMPOSSIBLE = "proved not to exist"
    UNKNOWN = "neither found nor ruled out"


IMPOSSIBLE, UNKNOWN = Missing.IMPOSSIBLE, Missing.UNKNOWN
Outcome: TypeAlias = Found | Missing
Finder: TypeAlias = Callable[[Conjunction, tuple[Conjunction, ...]], Outcome]
"""Seeks a value that meets the first conjunction and none of the others."""


class TooHard(Exception):
    """A search has passed one of its limits."""


def first_found(outcomes: Iterable[Outcome]) -> Outcome:
    """Impossible only if each is."""
    result: Outcome = IMPOSSIBLE
    for outcome in outcomes:
        if isinstance(outcome, Found):
            return outcome
        result = UNKNOWN if outcome is UNKNOWN else result
    return result


def exact(number: float) -> Fraction:
    """As it was written: 0.1 is a tenth."""
    return Fraction(str(number))


@lru_cache(maxsize=4096)
def _format_validator(name: str) -> Validator:
    return Draft202012Validator({"format": name}, formats=FORMATS, validate_formats=True)
