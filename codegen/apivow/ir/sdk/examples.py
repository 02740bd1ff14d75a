"""Values to show in an example call."""

from typing import Any

from apivow.ir.examples import Examples
from apivow.ir.sdk.plan import FILE, Input, Method
from apivow.ir.shapes.model import ListOf, Shape, alternatives


def example_input(argument: Input, examples: Examples) -> Any:
    return examples.of(argument.parameter.schema, argument.parameter.name)


def example_body(method: Method, examples: Examples, file: Any) -> Any:
    """JSON, with `file` wherever one goes."""
    if not (payload := method.payload):
        return {}
    value = _or_file(examples.of(payload.content.schema), payload.shape, file)
    if payload.fields is None:
        return value
    given = value if isinstance(value, dict) else {}
    if payload.content.kind == "form":
        # A form has no way to write these, so an SDK refuses them.
        given = {name: item for name, item in given.items() if item not in ([], {})}
    return {
        field.name: _or_file(given.get(field.name), field.shape, file)
        for field in payload.fields
        if field.name in given or field.required
    }


def _or_file(value: Any, shape: Shape, file: Any) -> Any:
    options = alternatives(shape)
    return file if FILE in options else [file] if ListOf(FILE) in options else value
