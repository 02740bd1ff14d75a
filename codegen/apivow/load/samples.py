"""Holds the examples, defaults and enum values of a document to their schemas."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from apivow.contract.diagnostics import Report
from apivow.contract.grammar import objects
from apivow.contract.nodes import Node, Position, Schema, resolve
from apivow.contract.schemas import Schemas, declared_types, descendants, json_type
from apivow.contract.validators import Validators
from apivow.contract.views import Direction, View

_EITHER_WAY: tuple[Direction, ...] = ("request", "response")


def check_samples(document: Node, schemas: Schemas, report: Report) -> None:
    """Warns of examples and enum values that their schemas refuse, and drops such defaults."""
    validators = Validators(schemas)

    views = {direction: View(schemas, direction) for direction in _EITHER_WAY}
    viewed = cache(lambda direction: Validators(views[direction].schemas))

    def accepted(
        kind: str, schema: Schema, value: Any, at: Position, ways: Sequence[Direction] = _EITHER_WAY
    ) -> bool:
        if validators.validator(schema).is_valid(value):
            return True
        # An example may leave out what does not travel its way.
        for way in ways if kind == "example" and isinstance(value, dict | list) else ():
            if viewed(way).validator(views[way].of(schema)).is_valid(value):
                return True
        outcome = ", so it is ignored" if kind == "default" else ""
        message = f"This {kind} does not fit its own schema{outcome}."
        report.warn(f"bad-{kind}", at, message, f"Correct the {kind}, or the schema.")
        return False

    for schema in descendants(*objects(document, "schema")):
        if "default" in schema and not accepted(
            "default", schema, schema["default"], schema.at("default")
        ):
            del schema["default"]
        if "example" in schema:
            accepted("example", schema, schema["example"], schema.at("example"))
        for example in schema.get("examples", ()):
            accepted("example", schema, example, schema.at("examples"))
        if not {json_type(value) for value in schema.get("enum", ())} <= declared_types(schema):
            message = "Some of these values are not of the schema's type, so they are refused."
            report.warn("bad-enum", schema.at("enum"), message, "Quote them, or widen `type`.")
    ways: dict[int, Sequence[Direction]] = {
        id(media): (way,)
        for kind, way in zip(("requestBody", "response"), _EITHER_WAY, strict=True)
        for holder in objects(document, kind)
        for media in holder.child("content").values()
    }
    for holder in objects(document, "parameter", "header", "mediaType"):
        for value, at in _examples_of(holder, document) if "schema" in holder else ():
            accepted("example", holder["schema"], value, at, ways.get(id(holder), _EITHER_WAY))


def _examples_of(holder: Node, document: Node) -> Iterator[tuple[Any, Position]]:
    if "example" in holder:
        yield holder["example"], holder.at("example")
    for example in holder.child("examples").values():
        if "value" in (resolved := resolve(example, document)[0]):
            yield resolved["value"], example.position
