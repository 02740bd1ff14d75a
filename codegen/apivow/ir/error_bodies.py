"""The error bodies that a spec declares, and which of them answers each status."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from apivow.common.media_types import MediaType
from apivow.common.statuses import status_key
from apivow.contract.model import Major, Operation, Response
from apivow.contract.nodes import Schema
from apivow.ir.error_templates import ErrorTemplates
from apivow.ir.examples import Examples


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
        used = Counter(body for op in major.public_operations for body in self._own(op).values())
        self.usual = next((body for body, _ in used.most_common(1)), None)
        """The one for failures that an operation says nothing of."""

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

    def _own(self, operation: Operation) -> dict[str, ErrorBody]:
        errors = (r for r in operation.responses if r.is_error and r is not operation.main_response)
        return {response.status: body for response in errors if (body := self._body_of(response))}

    def _body_of(self, response: Response) -> ErrorBody | None:
        content = next((content for content in response.contents if content.kind == "json"), None)
        if content is None:
            return None
        media_type = MediaType(content.sent_type.essence)
        key = (media_type, repr(content.schema))
        if key not in self._known:
            template = self.templates.of(content.schema)
            self._known[key] = template and ErrorBody(media_type, content.schema, template)
        return self._known[key]
