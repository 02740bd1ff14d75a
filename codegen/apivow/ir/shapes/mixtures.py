"""The fields of an object that fits several branches of an `anyOf`."""

from collections.abc import Sequence
from itertools import combinations

from apivow.contract.nodes import Node
from apivow.ir.shapes.declarations import Declarations, is_open, values_at
from apivow.ir.shapes.model import ANY, Field, union_of


def mixed_fields(
    branches: Sequence[tuple[list[Node], list[Field]]], declarations: Declarations
) -> list[Field]:
    """Each branch is given as the schemas that may apply under it, and its own fields."""
    tables = [(nodes, {field.name: field for field in fields}) for nodes, fields in branches]
    mixed = []
    for name in dict.fromkeys(name for _, table in tables for name in table):
        fields = [table[name] for _, table in tables if name in table]
        schemas = [values_at(nodes, name) for nodes, table in tables if name in table]
        if any(name not in table and is_open(nodes) for nodes, table in tables) or any(
            declarations.clash(*pair) for pair in combinations(schemas, 2)
        ):
            mixed.append(Field(name, ANY, nullable=True))
            continue
        shape = union_of(field.shape for field in fields)
        nullable = any(field.nullable for field in fields)
        # Two branches may fit a value while those that declare this key do not.
        may_misfit = shape != ANY and len(tables) - len(fields) > 1
        mixed.append(Field(name, shape, nullable=nullable, may_misfit=may_misfit))
    return mixed
