"""Schemas as the gate reads them: with more spelled out than a validator needs."""

from collections.abc import Iterable, Iterator
from typing import Any

from apivow.common.schema_marks import HIDDEN_PROPERTIES
from apivow.contract.keywords import ANNOTATIONS, COMPARED, PROSE
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import declared_types
from apivow.contract.views import View
from apivow.solver.conjunctions import ANNOTATING, Part, Space

IS_PINNED = "x-tags-are-pinned"
INTEGER_RANGES = {
    f"{sign}int{bits}": (low, low + 2**bits - 1)
    for bits in (8, 16, 32, 64, 128)
    for sign, low in (("", -(2 ** (bits - 1))), ("u", 0))
}
_NOT_ANNOTATIONS = COMPARED - ANNOTATIONS | PROSE | {HIDDEN_PROPERTIES}


class MarkingView(View):
    """Remembers which tags it has pinned, and takes a format such as `uint8` at its word."""

    def of(self, schema: Schema, hidden: frozenset[str] = frozenset()) -> Schema:
        result = super().of(schema, hidden)
        limits = isinstance(result, Node) and INTEGER_RANGES.get(result.get("format", ""))
        if isinstance(result, Node) and limits and "integer" in declared_types(result):
            result["minimum"] = max(result.get("minimum", limits[0]), limits[0])
            result["maximum"] = min(result.get("maximum", limits[1]), limits[1])
        return result

    def _pin_tags(self, schema: Node, result: Node) -> None:
        super()._pin_tags(schema, result)
        if self._source.tags(schema):
            discriminator = schema.child("discriminator")
            result["discriminator"] = discriminator.derive({**discriminator, IS_PINNED: True})


class AnnotatedSpace(Space):
    """Annotations and unknown keywords get a part too, so that no change to them is lost."""

    def _parts(self, node: Node, label: str) -> Iterator[Part]:
        yield from super()._parts(node, label)
        if not node.keys() <= _NOT_ANNOTATIONS:
            yield Part(node, ANNOTATING, label, self)


def annotations_of(node: Node) -> set[str]:
    return node.keys() - _NOT_ANNOTATIONS


def is_unknown(keyword: str) -> bool:
    return not (keyword in COMPARED or keyword in _NOT_ANNOTATIONS or keyword.startswith("x-"))


def unknown_keywords(parts: Iterable[Node]) -> dict[str, Any]:
    """For a schema that stands in for these, so that a change to one is still seen."""
    return {key: value for part in parts for key, value in part.items() if is_unknown(key)}
