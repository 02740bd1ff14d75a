"""Hands a decimal's bounds to the runtime's own keyword. The validator's would round it first."""

from typing import Any

from apivow.common.schemas import BOUND_TESTS, EXACT_BOUNDS


def with_exact_bounds(schema: dict[str, Any]) -> dict[str, Any]:
    if schema.get("format") == "decimal" and not schema.keys().isdisjoint(BOUND_TESTS):
        schema[EXACT_BOUNDS] = {key: repr(schema.pop(key)) for key in BOUND_TESTS if key in schema}
    return schema
