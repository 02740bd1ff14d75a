"""The error bodies that a spec declares, and which of them answers each status."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from apivow.common.media_types import JSON, MediaType
from apivow.common.pointers import pointer
from apivow.common.statuses import status_key
from apivow.contract.model import Content, Major, Operation
from apivow.contract.nodes import Node, Schema, reference
from apivow.ir.error_templates import ErrorTemplates
from apivow.ir.error_values import with_values
from apivow.ir.examples import Examples

PROBLEM_TYPE = "application/problem+json"
PROBLEM = {
    "description": "Problem details, as in RFC 9457.",
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string"},
        "code": {"type": "string", "description": "Absent if no registered code applies."},
        "field": {"type": "string", "description": "The parameter or property at fault."},
        "request_id": {"type": "string", "description": "As in the `X-Request-Id` header."},
        "errors": {
            "description": "The bad fields, if there are several.",
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    name: {"type": "string"} for name in ("in", "field", "detail", "keyword")
                },
            },
        },
    },
}


@dataclass(frozen=True, eq=False)
class ErrorBody:
    media_type: MediaType
    schema: Schema
    template: Any
    """JSON with slots in it."""


class ErrorBodies:
    def __init__(self, major: Major, examples: Examples) -> None:
        self.templates = ErrorTemplates(major.schemas, examples)
        self._known: dict[tuple[MediaType, str], ErrorBody | None] = {}
        self._major = major
        self.usual = self._usual()
        """The one for failures that an operation says nothing of. None for problem details."""

    def pointer(self, usual: ErrorBody | None) -> str:
        """What `error_body` says in versions.yaml to name a body that an operation declares."""
        if not usual:
            return "problem"
        if (
            usual.media_type == JSON
            and isinstance(usual.schema, Node)
            and [*usual.schema] == ["$ref"]
        ):
            return str(usual.schema["$ref"])
        operation, response = next(
            (operation, response)
            for operation in self._major.public_operations
            for response in operation.responses
            if self._own(operation).get(response.status) is usual
        )
        if response.component:
            return reference(response.component, "responses")
        method = [operation.method.lower()]
        if operation.method in operation.path_item.child("additionalOperations"):
            method = ["additionalOperations", operation.method]
        return pointer("paths", operation.path, *method, "responses", response.status)

    def declared(self, operation: Operation) -> dict[str, ErrorBody | None]:
        """By status. None, for problem details, where any other body would pass for the spec's."""
        bodies: dict[str, ErrorBody | None] = {**self._own(operation)}
        for response in reversed(operation.responses):
            if response.is_error and response.status not in bodies:
                body = self.at(response.status, bodies)
                if body and any(c.media_type.covers(body.media_type) for c in response.contents):
                    bodies[response.status] = None
        return bodies

    def at(self, status: str, declared: dict[str, ErrorBody | None]) -> ErrorBody | None:
        """The body that the runtime picks."""
        return declared.get(status_key(status, declared) or "", self.usual)

    def at_statuses(self, *statuses: str) -> list[ErrorBody]:
        """Those that any operation sends with these statuses, or with any status."""
        bodies = [] if statuses else [self.usual]
        for declared in map(self.declared, self._major.operations):
            bodies += (self.at(status, declared) for status in statuses or declared)
        return [body for body in dict.fromkeys(bodies) if body]

    def most_declared(self, ignoring: Collection[str] = ()) -> ErrorBody | None:
        own = (pair for op in self._major.public_operations for pair in self._own(op).items())
        used = Counter(body for status, body in own if status not in ignoring)
        return next((body for body, _ in used.most_common(1)), None)

    def _usual(self) -> ErrorBody | None:
        if named := self._major.error_body:
            return None if named == "problem" else self._body_of([named])
        return self.most_declared()

    def _own(self, operation: Operation) -> dict[str, ErrorBody]:
        errors = operation.error_responses
        return {error.status: body for error in errors if (body := self._body_of(error.contents))}

    def _body_of(self, contents: Sequence[Content]) -> ErrorBody | None:
        content = next((content for content in contents if content.kind == "json"), None)
        if content is None:
            return None
        media_type = content.sent_type.with_charset(None)
        key = (media_type, repr(content.schema))
        if key not in self._known:
            accepts = partial(self.templates.examples.accepts, content.schema)
            bare = self.templates.of(content.schema)
            template = bare and with_values(bare, self._major.error_values, accepts)
            self._known[key] = template and ErrorBody(media_type, content.schema, template)
        return self._known[key]
