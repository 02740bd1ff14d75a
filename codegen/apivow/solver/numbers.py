"""A number within bounds, as near to zero as may be."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice
from math import ceil, floor, gcd, inf, lcm

from apivow.solver.logic import (
    IMPOSSIBLE,
    UNKNOWN,
    Above,
    Facts,
    Found,
    Multiple,
    Outcome,
    exact,
    first_found,
)

_TRIES = 1000
_GRIDS = [Fraction(1, 2), *(Fraction(1, 10**digits) for digits in range(1, 18))]


def find_number(facts: Facts, *, is_integer: bool) -> Outcome:
    steps, barred = ([fact.step for fact in side] for side in facts.of(Multiple))
    (steps if is_integer else barred).append(Fraction(1))
    if steps:
        numerator = lcm(*(step.numerator for step in steps))
        step = Fraction(numerator, gcd(*(step.denominator for step in steps)))
        return _on_grid(facts, step, barred)
    lower, upper = facts.of(Above)
    low = max((fact.bound for fact in lower), default=-inf)
    high = min((fact.bound for fact in upper), default=inf)
    if low >= high:
        return _on_grid(facts, Fraction(1, Fraction(low).denominator), barred)
    outcome = first_found(_on_grid(facts, step, barred) for step in _GRIDS)
    return outcome if isinstance(outcome, Found) else UNKNOWN


def _on_grid(facts: Facts, step: Fraction, barred: list[Fraction]) -> Outcome:
    if any(step % divisor == 0 for divisor in barred):
        return IMPOSSIBLE
    lower, upper = facts.of(Above)
    first = max((_first_above(fact, step) for fact in lower), default=-inf)
    last = min((_first_above(fact, step) - 1 for fact in upper), default=inf)
    excluded = {exact(value) for value in facts.excluded() if isinstance(value, int | float)}
    tries = _TRIES + len(excluded)
    outcome: Outcome = IMPOSSIBLE if last - first < tries else UNKNOWN
    for multiple in islice(_outwards(first, last), tries):
        number = multiple * step
        if number in excluded or any(number % divisor == 0 for divisor in barred):
            continue
        if number.denominator == 1:
            return Found(int(number))
        if abs(number) < 2**53 and exact(float(number)) == number:
            return Found(float(number))
        outcome = UNKNOWN
    return outcome


def _first_above(fact: Above, step: Fraction) -> int:
    return floor(fact.bound / step) + 1 if fact.is_strict else ceil(fact.bound / step)


def _outwards(first: float, last: float) -> Iterator[int]:
    start = int(min(max(first, 0), last))
    for distance in count():
        ends = dict.fromkeys((start + distance, start - distance))
        if not (inside := [end for end in ends if first <= end <= last]):
            return
        yield from inside
