"""The solver and the validator for one view of a major's schemas, within a budget of steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from apivow.contract.nodes import Node, Position, Schema, to_node
from apivow.contract.schemas import CHOICES, Schemas
from apivow.contract.validators import Validators
from apivow.contract.views import Direction, View
from apivow.solver.conjunctions import ONLY, UNEVALUATED, Conjunction, Part, Space, kinds_of
from apivow.solver.logic import Formula, Outcome, first_found
from apivow.solver.oversized import oversized_in
from apivow.solver.search import Solver

MAX_STEPS = 500_000
"""For the requests of one major, and as many again for its responses."""
MAX_STEPS_OF_A_SEARCH = 5_000
_TELLING_KEYWORDS = {"object": {"properties", "required"}, "array": {"items", "prefixItems"}}


class OutOfSteps(Exception):
    pass


@dataclass
class Budget:
    steps: int

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps


class Prover:
    def __init__(self, schemas: Schemas, direction: Direction, budget: Budget) -> None:
        self.view = View(schemas, direction)
        self.space = Space(self.view.schemas)
        self.budget = budget
        self._solver = Solver(MAX_STEPS_OF_A_SEARCH)
        self.evaluator = self._solver.evaluator
        self._validators = Validators(self.view.schemas)

    def conjunction(self, schema: Schema, label: str, at: Position) -> Conjunction:
        return self.space.conjunction(self.view.of(schema), label, at)

    def find(self, formula: Formula, *kinds: str) -> Outcome:
        return first_found(self._find(formula, kind) for kind in kinds)

    def _find(self, formula: Formula, kind: str) -> Outcome:
        outcome = self._solver.find(formula, kind=kind)
        self.budget.spend(self._solver.steps)
        return outcome

    def confirms(self, value: Any, accepted: Conjunction, refused: Conjunction = ()) -> bool:
        """Whether the server's validator agrees."""
        if any(oversized_in(value)):
            return False
        claims = [*map(_schema_of, accepted), True]
        if refused:
            claims.append({"not": {"allOf": [*map(_schema_of, refused)]}})
        return self._validators.validator(to_node({"allOf": claims}, Position(""))).is_valid(value)


def _schema_of(part: Part) -> Any:
    if part.role == "own":
        return part.node.without("$ref", "allOf", *CHOICES, *UNEVALUATED)
    return {part.role: part.node[part.role]} if part.role in CHOICES else part.node


def meant_kinds(conjunction: Conjunction) -> list[str]:
    """Its JSON types. One that has `properties` and no `type` is meant for objects."""
    kinds = kinds_of(conjunction)
    if len(kinds) == len(ONLY):
        for kind, keywords in _TELLING_KEYWORDS.items():
            if any(not keywords.isdisjoint(part.node) for part in conjunction):
                return [kind]
    return [kind for kind in ONLY if kind in kinds]


def is_forbidden(conjunction: Conjunction) -> bool:
    """Whether it is written to accept nothing, as `false` and `not: {}` are."""
    return any(
        part.node == {"enum": []} or (part.get("not") is not None and not part.child("not"))
        for part in conjunction
    )


def closes(part: Part) -> bool:
    keyword = "additionalProperties" if part.role == "own" else part.role
    return keyword.endswith("Properties") and part.node.get(keyword) is False


def examples_in(conjunction: Conjunction) -> Iterator[Any]:
    nodes: dict[int, Node] = {id(part.node): part.node for part in conjunction}
    for node in nodes.values():
        yield from node.get("examples", ())
        yield from (node[keyword] for keyword in ("example", "default") if keyword in node)
