"""Completes an operation's responses, so that they describe whatever the server can send."""

from functools import cache
from typing import Any

from apivow.common.error_templates import filled
from apivow.common.media_types import MediaType, document_type
from apivow.common.statuses import status_key
from apivow.contract.extensions import KNOWN_VALUES
from apivow.contract.model import Content, Event, Operation
from apivow.contract.nodes import Node, copied, drop_empty, reference, resolve, to_node
from apivow.ir.error_bodies import PROBLEM, PROBLEM_TYPE, ErrorBody
from apivow.ir.error_values import BARE_ERROR
from apivow.ir.publication import Publication

_FULL_ERROR = {
    **dict.fromkeys(["message", "title", "code", "field"], "Any `text`, é. " * 1000),
    "status": 599,
    "status_text": "599",
    "retry_after": 10**9,
    "fields": ["?"],
}
_QUOTA_MEANINGS = (
    "How much the limit allows in one period.",
    "How much of that is left.",
    "The seconds until the period ends.",
)


class Responses:
    def __init__(self, document: Node, publication: Publication) -> None:
        self._document = document
        self._publication = publication
        self._bodies = publication.api.error_bodies
        self._error_schemas = cache(self._schemas_for)

    def complete(self, operation: Operation, responses: Node) -> None:
        for response in operation.responses:
            for content in response.contents:
                if content.kind == "events":
                    _describe_frames(self._resolved(responses[response.status]), content)
        if operation.serves:
            self._describe_document(operation.serves, responses)
        elif operation.method in ("GET", "HEAD"):
            self._describe_file(operation, responses)
        self._describe_errors(operation, responses)
        if self._publication.api.contract.headers.quota and (
            "429" in responses or 429 in self._publication.errors_of(operation)
        ):
            self._describe_quota(responses)

    def _describe_quota(self, responses: Node) -> None:
        """A response's own declaration of one of the headers stands."""
        names, at = self._publication.api.contract.headers.quota_names, responses.position
        components = self._document["components"] = self._document.child("components")
        shared = components["headers"] = components.child("headers")
        for name, meaning in zip(names, _QUOTA_MEANINGS, strict=True):
            header = {"description": meaning, "schema": {"type": "integer", "minimum": 0}}
            shared.setdefault(f"apivow.{name}", to_node(header, at))
        refusals = {"402", status_key(429, responses)}
        for status in [key for key in responses if key[0] in "23" or key in refusals]:
            response = responses[status] = copied(self._resolved(responses[status]))
            headers = response["headers"] = response.child("headers")
            own = {name.lower() for name in headers}
            for name in (name for name in names if name.lower() not in own):
                headers[name] = to_node({"$ref": f"#/components/headers/apivow.{name}"}, at)

    def _describe_file(self, operation: Operation, responses: Node) -> None:
        """Any binary result may be a file, whose ranges and conditions the server answers."""
        whole = operation.response_for(200)
        types = [c.media_type for c in (whole.contents if whole else ()) if c.kind == "binary"]
        if not types:
            return
        added: dict[str, Any] = {
            "304": {"description": "The file has not changed."},
            "412": {"description": "The file has changed."},
        }
        if operation.method == "GET":
            added["416"] = {"description": "The `Range` starts beyond the end of the file."}
            added["206"] = {
                "description": "The part of the file that `Range` asked for.",
                "headers": {"Content-Range": {"schema": {"type": "string"}}},
                "content": {str(media_type): {} for media_type in types},
            }
        for status in sorted(added.keys() - responses.keys()):
            if f"{status[0]}XX" not in responses:
                responses[status] = to_node(added[status], responses.position)

    def _describe_errors(self, operation: Operation, responses: Node) -> None:
        added = {}
        for number, names in self._publication.errors_of(operation).items():
            if not operation.response_for(number):
                listed = " or ".join(f"`{name}`" for name in names)
                added[str(number)] = f"Refused, with the code {listed}." if listed else "Refused."
        main = operation.main_response
        if "default" not in responses:
            added["default"] = "Any other error."
        elif main and main.status == "default" and not main.contents:
            added |= {key: "An error." for key in ("4XX", "5XX") if key not in responses}
        for status, description in added.items():
            responses[status] = to_node({"description": description}, responses.position)
        declared = self._bodies.declared(operation)
        for status in responses:
            is_empty_success = main and main.status == status and not main.contents
            if (status[0] in "45" or status == "default") and not is_empty_success:
                body = self._bodies.at(status, declared)
                is_own = body is not None and declared.get(status) is body
                for media_type, schema in self._error_schemas(body)[is_own:]:
                    self._add_content(responses, status, media_type, schema)

    def _schemas_for(self, body: ErrorBody | None) -> list[tuple[str, Any]]:
        """The body itself, and the problem details that stand in when an error does not fit it."""
        problem = [(PROBLEM_TYPE, PROBLEM)]
        if body is None:
            return problem
        examples = self._publication.api.response_examples
        samples = (filled(body.template, roles) for roles in (BARE_ERROR, _FULL_ERROR))
        always_fits = all(examples.accepts(body.schema, sample) for sample in samples)
        return [(str(body.media_type), body.schema), *([] if always_fits else problem)]

    def _add_content(self, responses: Node, status: str, media_type: str, schema: Any) -> None:
        at = responses.position
        if schema is PROBLEM:
            schema = self._shared("apivow.Problem", self._problem())
        elif isinstance(schema, Node) and "$ref" not in schema and self._is_usual(schema):
            schema = self._shared("apivow.Error", schema)
        response = responses[status] = copied(self._resolved(responses[status]))
        contents = response["content"] = response.child("content")
        schema = to_node(copied(schema), at)
        if media_type in contents and "schema" in contents[media_type]:
            schema = to_node({"anyOf": [contents[media_type]["schema"], schema]}, at)
        contents.setdefault(media_type, Node({}, at))["schema"] = schema

    def _is_usual(self, schema: Node) -> bool:
        return self._bodies.usual is not None and schema is self._bodies.usual.schema

    def _problem(self) -> Node:
        problem: Node = to_node(PROBLEM, self._document.position)
        codes = sorted(self._publication.errors().get("http", ()))
        problem["properties"]["code"] |= drop_empty(**{KNOWN_VALUES: codes})
        return problem

    def _shared(self, name: str, schema: Node) -> dict[str, str]:
        components = self._document["components"] = self._document.child("components")
        schemas = components["schemas"] = components.child("schemas")
        if name not in schemas:
            schemas[name] = copied(schema)
        return {"$ref": reference(name)}

    def _describe_document(self, file: str, responses: Node) -> None:
        at = responses.position
        responses.setdefault("200", to_node({"description": "The document."}, at))
        response = responses["200"] = copied(self._resolved(responses["200"]))
        contents = response["content"] = response.child("content")
        served = document_type(file)
        if not any(MediaType.parse(name).covers(served) for name in contents):
            kind = "object" if served.is_json else "string"
            contents[served.essence] = to_node({"schema": {"type": kind}}, at)

    def _resolved(self, response: Node) -> Node:
        return resolve(response, self._document)[0]


def _describe_frames(response: Node, content: Content) -> None:
    """Before OpenAPI 3.2, tools take a stream's `schema` for that of each whole event."""
    frames = [_frame(event) for event in content.events]
    for media_type, media in response["content"].items():
        if MediaType.parse(media_type) == content.media_type:
            schema = frames[0] if len(frames) == 1 else {"anyOf": frames}
            media["schema"] = to_node(schema, media.position)


def _frame(event: Event) -> dict[str, Any]:
    data: Any = copied(event.schema)
    if event.is_json:
        data = {"type": "string", "contentMediaType": "application/json", "contentSchema": data}
    return {
        "type": "object",
        "required": ["event", "data"] if event.name else ["data"],
        "properties": {"event": drop_empty(type="string", const=event.name), "data": data},
    }
