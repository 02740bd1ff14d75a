"""Compares two bare schemas."""

from apivow.compat.schemas import SchemaComparison, UnchangedRefs, Use
from apivow.contract.nodes import Position, to_node
from apivow.contract.schemas import Schemas

HERE = Position("schema")


def compare(old, new, direction="request", old_named=None, new_named=None):
    named = (Schemas(to_node(each or {}, HERE)) for each in (old_named, new_named))
    comparison = SchemaComparison(UnchangedRefs(*named), direction)
    comparison.add(to_node(old, HERE), to_node(new, HERE), Use(label="value", position=HERE))
    return comparison.findings()
