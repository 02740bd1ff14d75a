"""Grows the value that shows a cause into a whole body, or finds that no whole body shows it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from apivow.compat.schemas.causes import Cause, vague_cause
from apivow.compat.schemas.pairs import Pair, Step
from apivow.contract.schemas import json_type
from apivow.solver.conjunctions import synthetic
from apivow.solver.logic import (
    IMPOSSIBLE,
    UNKNOWN,
    All,
    Formula,
    Found,
    Items,
    Not,
    Outcome,
    TooHard,
)
from apivow.solver.search import Solver


class Attempt(NamedTuple):
    cause: Cause
    """The one given, or a vaguer one higher up if its own value made no difference there."""
    root: Pair
    outcome: Outcome


class WitnessBuilder:
    def __init__(self, solver: Solver, roots: Collection[Pair]) -> None:
        self._solver = solver
        self._roots = roots
        self._cleared: dict[bool, set[Pair]] = {True: set(), False: set()}
        """The pairs that are proved to lose no value, and those that gain none."""

    def roots_above(self, cause: Cause) -> list[Pair]:
        above = cause.pair.ancestors(self._cleared[cause.lost])
        return [pair for pair in above if pair in self._roots]

    def build(self, cause: Cause) -> Attempt | None:
        """None if the cause changes nothing for any root."""
        while True:
            above = cause.pair.ancestors(self._cleared[cause.lost])
            if not (root := next((pair for pair in above if pair in self._roots), None)):
                return None
            route, pair = [], root
            while down := above[pair]:
                route.append((pair, down[1]))
                pair = down[0]
            try:
                if attempt := self._along(route[::-1], cause, root):
                    return attempt
            except TooHard:
                return Attempt(cause, root, UNKNOWN)

    def _along(self, route: list[tuple[Pair, Step]], cause: Cause, root: Pair) -> Attempt | None:
        outcome, focus = cause.outcome, cause.focus
        for pair, step in route:
            difference = pair.difference(lost=cause.lost)
            if isinstance(outcome, Found):
                outcome, focus = self._step_up(step, outcome.value, focus, difference)
            if outcome is IMPOSSIBLE:
                outcome, focus = self._solver.find(difference), difference
                if outcome is IMPOSSIBLE:
                    self._cleared[cause.lost].add(pair)
                    return None
                cause = vague_cause(pair, outcome, lost=cause.lost)
        return Attempt(cause, root, outcome)

    def _step_up(
        self, step: Step, value: Any, focus: Formula, difference: Formula
    ) -> tuple[Outcome, Formula]:
        if step is not None:
            holding = Not(replace(step, conjunction=synthetic({"not": {"const": value}})))
            focus = All((holding, difference))
            return self._solver.find(
                focus, kind="array" if isinstance(step, Items) else "object"
            ), focus
        if self._solver.evaluator.meets(difference, True, value):
            return Found(value), focus
        # Another variant takes this value. One that is much like it may still do.
        return self._solver.find(All((focus, difference)), kind=json_type(value)), focus
