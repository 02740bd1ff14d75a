"""Values that fit several branches of an `anyOf`: whether they need a type, and its fields."""

from collections.abc import Sequence
from itertools import chain, combinations

from apivow.contract.nodes import Node
from apivow.contract.schemas import Schemas, branches_of
from apivow.ir.shapes.declarations import (
    Declarations,
    container_branches,
    further_values,
    is_open,
    values_at,
)
from apivow.ir.shapes.model import ANY, Field, union_of
from apivow.ir.shapes.usage import Usage


class Mixing:
    def __init__(self, schemas: Schemas, declarations: Declarations, usage: Usage) -> None:
        self._schemas = schemas
        self._declarations = declarations
        self._usage = usage

    def may_hide_in_one_branch(self, union: Node) -> bool:
        """Whether one branch may hide what another lets through."""
        holders = container_branches(self._schemas, union)
        return bool(holders[1:]) and self._usage.is_directional(holders)

    def mixes_objects(self, union: Node, is_tagged: bool) -> bool:
        return self._usage.is_sent(union) and (
            (not is_tagged and self._spreads_properties(union)) or self._may_mix("object", union)
        )

    def mixes_lists(self, union: Node) -> bool:
        return self._usage.is_sent(union) and self._may_mix("array", union)

    def fields(self, branches: Sequence[tuple[list[Node], list[Field]]]) -> list[Field]:
        """Each branch is given as the schemas that may apply under it, and its own fields."""
        tables = [(nodes, {field.name: field for field in fields}) for nodes, fields in branches]
        every = [node for nodes, _ in branches for node in nodes]
        mixed = []
        for name in dict.fromkeys(name for _, table in tables for name in table):
            fields = [table[name] for _, table in tables if name in table]
            schemas = [values_at(nodes, name) for nodes, table in tables if name in table]
            is_loose = any(name not in table and is_open(nodes) for nodes, table in tables) or any(
                self._declarations.clash(*pair) for pair in combinations(schemas, 2)
            )
            shape = ANY if is_loose else union_of(field.shape for field in fields)
            if shape == ANY:
                shape = self._usage.untyped(values_at(every, name))
            nullable = is_loose or any(field.nullable for field in fields)
            # Two branches may fit a value while those that declare this key do not.
            may_misfit = shape != ANY and len(tables) - len(fields) > 1
            mixed.append(Field(name, shape, nullable=nullable, may_misfit=may_misfit))
        return mixed

    def keeps_undeclared(self, branches: list[list[Node]], fields: list[Field]) -> bool:
        """Whether a value without a type may hold keys that its schemas do not declare."""
        every = list(chain.from_iterable(branches))
        loose = [s for field in fields if field.shape == ANY for s in values_at(every, field.name)]
        return self._declarations.has_properties([*loose, *further_values(every)])

    def _may_mix(self, kind: str, union: Node) -> bool:
        options = [[branch] for branch in container_branches(self._schemas, union)]
        return self._declarations.may_mix(kind, options)

    def _spreads_properties(self, union: Node) -> bool:
        """Whether it takes objects whose properties no one branch would keep."""
        branches = branches_of(union)
        names = [
            set(self._schemas.properties(branch))
            for branch in branches
            if self._schemas.annotation("additionalProperties", branch) is not False
        ]
        every = set[str]().union(*map(self._declarations.always_declared, branches))
        return bool(names) and every not in [*names, set()]
