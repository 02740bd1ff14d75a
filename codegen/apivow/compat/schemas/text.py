"""Values that travel as bare text, where `5` and `"5"` are the same and nothing is null."""

import json
from contextlib import suppress
from typing import Any

from apivow.compat.values.logic import IMPOSSIBLE, All, Not
from apivow.compat.values.shapes import Shape, made
from apivow.compat.values.solver import Solver

_ANYTHING = made({"type": ["string", "number", "boolean", "array", "object"]})
_NO_OTHER_SCALAR = made({"type": ["string", "array", "object"]})


def sendable_as_text(receiver: Shape, solver: Solver) -> Shape:
    """The values that can make a difference. Whoever takes any string also takes any number."""
    takes_any_string = solver.find(Not(All(receiver)), kind="string") is IMPOSSIBLE
    return _NO_OTHER_SCALAR if takes_any_string else _ANYTHING


def readings_of(value: Any) -> list[Any]:
    """The value, and what else a receiver may take its text for."""
    readings = [value, _respelled(value)]
    if isinstance(value, list):
        readings.append([_respelled(item) for item in value])
    return readings


def _respelled(value: Any) -> Any:
    if isinstance(value, int | float):
        return json.dumps(value)
    with suppress(TypeError, ValueError):
        if isinstance(scalar := json.loads(value, parse_constant=str), int | float):
            return scalar
    return value
