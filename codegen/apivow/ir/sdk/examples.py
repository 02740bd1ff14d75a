"""Values to show in an example call."""

from typing import Any

from apivow.contract.schemas import Schemas
from apivow.ir.examples import sample
from apivow.ir.sdk.plan import FILE, Input, Method
from apivow.ir.shapes.model import ListOf, Shape, alternatives


def sample_input(each: Input, schemas: Schemas) -> Any:
    return sample(schemas, "request", each.parameter.schema, name=each.parameter.name)


def sample_body(method: Method, schemas: Schemas, file: Any) -> Any:
    """JSON, with `file` wherever one goes."""
    if not (payload := method.payload):
        return {}
    value = _or_file(sample(schemas, "request", payload.content.schema), payload.shape, file)
    if payload.fields is None:
        return value
    given = value if isinstance(value, dict) else {}
    return {
        each.name: _or_file(given.get(each.name), each.shape, file)
        for each in payload.fields
        if each.name in given or each.required
    }


def _or_file(value: Any, shape: Shape, file: Any) -> Any:
    options = alternatives(shape)
    return file if FILE in options else [file] if ListOf(FILE) in options else value
