"""Keywords that openapi-core misjudges, restated as formats, whose checks it lets us supply.

It divides floats, so 19.99 is no multiple of 0.01. It reads a pattern as Python's `re` does, and
refuses a `time` that has an offset.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from apivow.common.formats import FORMATS
from apivow.common.patterns import pattern_test
from apivow.contract.grammar import objects
from apivow.contract.nodes import Node
from apivow.contract.schemas import descendants
from apivow.solver.logic import exact


class ExactKeywords:
    def __init__(self) -> None:
        self.formats: dict[str, Callable[[Any], bool]] = {
            name: partial(_on_text, check) for name, check in FORMATS.items()
        }

    def restate(self, document: Node) -> None:
        for schema in list(descendants(*objects(document, "schema"))):
            if step := schema.pop("multipleOf", None):
                self._add(schema, f"multiple of {step}", partial(_is_multiple, step))
            if pattern := schema.pop("pattern", None):
                self._add(schema, f"match of {pattern}", partial(_on_text, pattern_test(pattern)))

    def _add(self, schema: Node, name: str, check: Callable[[Any], bool]) -> None:
        self.formats[name] = check
        schema["allOf"] = [*schema.get("allOf", ()), schema.derive({"format": name})]


def _is_multiple(step: float, value: Any) -> bool:
    if isinstance(value, float) and not math.isfinite(value):
        return False
    return type(value) not in (int, float) or exact(value) % exact(step) == 0


def _on_text(check: Callable[[str], bool], value: Any) -> bool:
    return not isinstance(value, str) or check(value)
