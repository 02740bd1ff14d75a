"""Hands a decimal's bounds to the runtime's own keyword. The validator's would round it first."""

from typing import Any

from apivow.common.schema_marks import EXACT_BOUNDS
from apivow.common.schemas import BOUND_TESTS


def with_exact_bounds(schema: dict[str, Any], has_decimals: bool) -> dict[str, Any]:
    """In a major that has decimals, a bound may reach one from any schema that could apply."""
    may_be_decimal = has_decimals and schema.get("type") not in ("integer", ["integer", "null"])
    format_ = schema.get("format", "decimal" if may_be_decimal else None)
    if format_ == "decimal" and not schema.keys().isdisjoint(BOUND_TESTS):
        schema[EXACT_BOUNDS] = {key: repr(schema.pop(key)) for key in BOUND_TESTS if key in schema}
    return schema
