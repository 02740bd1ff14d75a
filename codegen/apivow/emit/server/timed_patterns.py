"""Hands the patterns that backtrack to the runtime's own keywords, which time them."""

from typing import Any

from apivow.common.patterns import TIMED_KEYS, TIMED_PATTERN, backtracks


def with_timed_patterns(schema: dict[str, Any]) -> dict[str, Any]:
    if "pattern" in schema and backtracks(schema["pattern"]):
        schema[TIMED_PATTERN] = schema.pop("pattern")
    if patterns := list(filter(backtracks, schema.get("patternProperties", ()))):
        return {"allOf": [{TIMED_KEYS: patterns}, schema]}
    return schema
