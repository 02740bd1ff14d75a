"""Grows the value that shows a cause into a whole body, or finds that no whole body shows it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from apivow.compat.schemas.causes import Cause, vague_cause
from apivow.compat.schemas.pairs import Pair, Step
from apivow.compat.values.logic import (
    IMPOSSIBLE,
    All,
    Formula,
    Found,
    Items,
    Not,
    Outcome,
)
from apivow.compat.values.shapes import made
from apivow.compat.values.solver import Solver
from apivow.contract.schemas import json_type


class Lifted(NamedTuple):
    cause: Cause
    """The one given, or a vaguer one higher up if its own value made no difference there."""
    root: Pair
    outcome: Outcome


class Lifter:
    def __init__(self, solver: Solver, roots: Collection[Pair]) -> None:
        self._solver = solver
        self._roots = roots
        self._cleared: dict[bool, set[Pair]] = {True: set(), False: set()}
        """The pairs that are proved to lose no value, and those that gain none."""

    def roots_above(self, cause: Cause) -> list[Pair]:
        above = cause.pair.ancestors(self._cleared[cause.lost])
        return [pair for pair in above if pair in self._roots]

    def lift(self, cause: Cause) -> Lifted | None:
        """None if the cause changes nothing for any root."""
        while True:
            above = cause.pair.ancestors(self._cleared[cause.lost])
            if not (root := next((pair for pair in above if pair in self._roots), None)):
                return None
            route, pair = [], root
            while down := above[pair]:
                route.append((pair, down[1]))
                pair = down[0]
            if lifted := self._along(route[::-1], cause, root):
                return lifted

    def _along(self, route: list[tuple[Pair, Step]], cause: Cause, root: Pair) -> Lifted | None:
        outcome = cause.outcome
        for pair, step in route:
            accepting, refusing = pair.sides(lost=cause.lost)
            difference = All((*accepting, Not(All(refusing))))
            if isinstance(outcome, Found):
                holding, kind = _holding(step, outcome.value)
                outcome = self._solver.find(All((holding, difference)), kind=kind)
            if outcome is IMPOSSIBLE:
                outcome = self._solver.find(difference)
                if outcome is IMPOSSIBLE:
                    self._cleared[cause.lost].add(pair)
                    return None
                cause = vague_cause(pair, outcome, lost=cause.lost)
        return Lifted(cause, root, outcome)


def _holding(step: Step, value: Any) -> tuple[Formula, str]:
    """What it takes to have a value at the end of a step, and the JSON type that can."""
    if step is None:
        return All(made({"const": value})), json_type(value)
    somewhere = Not(replace(step, shape=made({"not": {"const": value}})))
    return somewhere, "array" if isinstance(step, Items) else "object"
