"""Compares two bare schemas."""

from apivow.compat.schemas import Editions, SchemaComparison, Use
from apivow.contract.nodes import Position, placed
from apivow.contract.schemas import Schemas

HERE = Position("schema")


def compare(old, new, direction="request", old_named=None, new_named=None):
    named = (Schemas(placed(each or {}, HERE)) for each in (old_named, new_named))
    comparison = SchemaComparison(Editions(*named), direction)
    comparison.add(placed(old, HERE), placed(new, HERE), Use(label="value", position=HERE))
    return comparison.findings()
