"""Values to show in an example call."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from apivow.common.styles import as_text
from apivow.contract.model import Content
from apivow.ir.examples import Examples
from apivow.ir.sdk.credentials import schemes_of, token_schemes
from apivow.ir.sdk.plan import FILE, Method, Plan
from apivow.ir.shapes.model import ListOf, Shape, alternatives


@dataclass(frozen=True)
class SdkExamples:
    clients: Mapping[str, str]
    """By language, how to make the client."""
    webhooks: Mapping[str, str]
    """By language, how to verify a webhook."""
    calls: Mapping[str, Mapping[str, str]]
    """By operation id, and then by language."""


def example_credentials(plan: Plan) -> dict[str, Any]:
    """The options of a client that carry them."""
    if not plan.declares_security:
        return {}
    if token_schemes(plan):
        return {"token": "TOKEN"}
    return {"credentials": dict.fromkeys(schemes_of(plan), "CREDENTIAL")}


def is_shown_by_line(method: Method) -> bool:
    """Whether it answers in JSON Lines, which without a stream would be mere bytes."""
    return bool(method.lines) and set(method.results.values()) <= {"bytes", "nothing"}


def example_body(method: Method, examples: Examples, data: Any, named_file: Any) -> Any:
    """JSON, with a file wherever one goes. A part has a name, which often tells its format."""
    if not (payload := method.payload):
        return {}
    file = named_file if payload.content.kind == "multipart" else data
    value = _or_file(examples.body(payload.content), payload.shape, file)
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


def example_part_headers(content: Content, examples: Examples) -> dict[str, dict[str, str]]:
    """By field of a multipart form, the headers that its parts must have."""
    encodings = content.encodings.items() if content.kind == "multipart" else ()
    headers = {
        name: {
            own.name: as_text(own.name, examples.parameter(own), own.style, own.explode, str)
            for own in encoding.headers
            if own.required
        }
        for name, encoding in encodings
    }
    return {name: own for name, own in headers.items() if own}


def sent_part_headers(method: Method, examples: Examples, body: Any) -> dict[str, dict[str, str]]:
    """Those of the fields that this example body has."""
    if not (method.payload and isinstance(body, dict)):
        return {}
    headers = example_part_headers(method.payload.content, examples)
    return {name: own for name, own in headers.items() if name in body}


def _or_file(value: Any, shape: Shape, file: Any) -> Any:
    options = alternatives(shape)
    return file if FILE in options else [file] if ListOf(FILE) in options else value
