"""An SDK's resources, methods and arguments, in no particular language."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from apivow.common.paths import full_path, variables_of
from apivow.contract.model import Body, Content, Operation, Parameter, Response, main_content
from apivow.contract.multi_segment import unescaped_variables
from apivow.ir.api import Api
from apivow.ir.sdk.field_names import fields_named, require_distinct
from apivow.ir.sdk.method_names import CallName, call_names, lineage
from apivow.ir.sdk.open_shapes import OpenShapes, reachable
from apivow.ir.sdk.webhooks import webhook_event
from apivow.ir.shapes.major import Typed
from apivow.ir.shapes.model import (
    NULL,
    Constant,
    Field,
    ListOf,
    Record,
    Scalar,
    Shape,
    alternatives,
    union_of,
)

Result: TypeAlias = Shape | Literal["text", "bytes", "location", "nothing"]
"""A shape stands for JSON."""
FILE = Scalar("file")


@dataclass(frozen=True)
class Input:
    """A parameter."""

    parameter: Parameter
    shape: Shape
    required: bool


@dataclass(frozen=True)
class Payload:
    """The request body, in one of its media types."""

    content: Content
    shape: Shape
    """For JSON Lines, that of each item."""
    required: bool
    description: str
    fields: list[Field] | None
    """Each is an argument. None where the body is one argument."""


@dataclass(frozen=True)
class Lines:
    """A response in JSON Lines, whose items come one by one to a caller who asks for a stream."""

    media_type: str
    item: Shape


@dataclass(frozen=True)
class Method:
    operation: Operation
    name: CallName
    path: str
    """With the prefix and any `?query`. The slashes of a `{+name}` are not escaped."""
    inputs: list[Input]
    """Those of the path come first, in its order."""
    payload: Payload | None
    """The one that is sent unless the caller chooses."""
    other_payloads: list[Payload]
    accept: str
    results: dict[str, Result]
    """By status. Empty for an operation that only streams."""
    events: dict[str, Result]
    """By name, with `""` for any name."""
    switch: Literal["body", "query"] | None
    """Where the operation has a `stream` flag of its own."""
    errors: dict[str, Shape]
    """The JSON bodies of its failures, by status."""
    lines: Lines | None

    @property
    def payloads(self) -> list[Payload]:
        return [self.payload, *self.other_payloads] if self.payload else []

    @property
    def json_results(self) -> list[Shape]:
        return [result for result in self.results.values() if not isinstance(result, str)]

    @property
    def item(self) -> Shape | None:
        """Of its pages, if it has `x-pagination`."""
        if not (self.operation.pagination and (page := self.operation.main_response)):
            return None
        result = self.results[page.status]
        shapes = [] if isinstance(result, str) else [result]
        for name in self.operation.pagination.items:
            shapes = [field.shape for field in fields_named(name, shapes)]
        lists = (kind for shape in shapes for kind in alternatives(shape))
        return union_of(item for kind in lists if isinstance(kind, ListOf) for item in kind.items)

    @property
    def is_dual(self) -> bool:
        return bool(self.results and self.events)

    @property
    def delivered(self) -> dict[str, Result]:
        """The events that reach the caller."""
        own = self.operation.sdk.stream.reconnect_event
        return {name: event for name, event in self.events.items() if name != own}

    @property
    def description(self) -> str:
        operation = self.operation
        note, label = operation.preview_note, f"`{operation.label}`"
        paragraphs = (operation.summary, note, operation.description, label)
        return "\n\n".join(dict.fromkeys(text.strip() for text in paragraphs if text.strip()))


class Plan:
    def __init__(self, api: Api) -> None:
        self.api, self.major, self.contract = api, api.major, api.contract
        self.declares_security = any(operation.security for operation in self.major.operations)
        self._closed = api.shapes
        operations = self.major.public_operations
        roots = [self._closed.of(item) for op in operations for item in self._typed(op)]
        if protocol := self.major.protocol:
            directions = {"InboundMessage": protocol.inbound, "OutboundMessage": protocol.outbound}
            roots += [self._closed.components[name] for name, used in directions.items() if used]
        event = webhook_event(api)
        self.shapes = OpenShapes(
            [*roots, event] if event else roots, api.shapes.names, api.private_entries
        )
        self.webhook_event = event and self.shapes.of(event)
        self.registries = api.public_registries
        names = call_names(operations)
        self.methods = {op.id: self._method(op, names[op.id]) for op in operations}
        """By operation id."""
        self.resources: dict[str, list[Method]] = {}
        """By dotted name. One that only holds others has no method."""
        for method in sorted(self.methods.values(), key=lambda method: method.name.resource):
            for resource in lineage(method.name.resource):
                self.resources.setdefault(resource, [])
            self.resources[method.name.resource].append(method)
        self.children: dict[str, list[str]] = {name: [] for name in ("", *self.resources)}
        """The resources directly inside each one. Those of the client are under `""`."""
        for resource in self.resources:
            self.children[resource.rpartition(".")[0]].append(resource)

    def answers_with_a_secret(self, operation: Operation) -> bool:
        return self._closed.privacy.holds_a_secret(item.schema for item in _answers(operation))

    def has_a_secret_url(self, operation: Operation) -> bool:
        in_url = (p for p in operation.parameters if p.location not in ("header", "cookie"))
        return self._closed.privacy.holds_a_secret(parameter.schema for parameter in in_url)

    def _typed(self, operation: Operation) -> Iterator[Typed]:
        yield from operation.parameters
        yield from (content for content in operation.request_contents if content.kind != "binary")
        yield from _error_contents(operation).values()
        yield from _answers(operation)

    def _shape(self, item: Typed) -> Shape:
        return self.shapes.of(self._closed.of(item))

    def _sent_content(self, operation: Operation) -> Content | None:
        contents = operation.request_contents
        forms = (content for content in contents if content.kind == "multipart")
        uploads = (form for form in forms if FILE in reachable([self._closed.of(form)]))
        return next(uploads, None) or main_content(contents)

    def _method(self, operation: Operation, name: CallName) -> Method:
        successes = _successes(operation)
        contents = {response.status: main_content(response.contents) for response in successes}
        events: dict[str, Result] = {
            event.name or "": self._shape(event) if event.is_json else "text"
            for response in successes
            for content in response.contents
            for event in content.events
        }
        results = {
            status: self._result(status, content)
            for status, content in contents.items()
            if not (content and content.events)
        }
        if events and set(results.values()) <= {"nothing"}:
            results = {}
        elif not events and not results:
            results = {"2XX": "nothing"}
        inputs = self._inputs(operation)
        payloads = self._payloads(operation)
        payload, others = next(iter(payloads), None), payloads[1:]
        switch: Literal["body", "query"] | None = None
        listed = _lines_content(operation)
        lines = Lines(str(listed.media_type), self._shape(listed)) if listed else None
        in_body = fields_named("stream", [payload.shape] if payload else [])
        if (events or lines) and any(map(_is_switch, in_body)):
            switch = "body"
            for fields in filter(None, (own.fields for own in payloads)):
                fields[:] = [field for field in fields if not _is_switch(field)]
        elif (events or lines) and (flags := list(filter(_is_query_switch, inputs))):
            switch = "query"
            inputs.remove(flags[0])
        types = (str(body.media_type) for body in contents.values() if body and not body.events)
        accept = ", ".join(dict.fromkeys(types)) or "*/*"
        path = full_path(self.major.prefix, operation.path).partition("#")[0]
        for variable in unescaped_variables(operation, self.major):
            path = path.replace(f"{{{variable}}}", f"{{+{variable}}}")
        errors = {status: self._shape(body) for status, body in _error_contents(operation).items()}
        return Method(
            operation,
            name,
            path,
            inputs,
            payload,
            others,
            accept,
            results,
            events,
            switch,
            errors,
            lines,
        )

    def _result(self, status: str, content: Content | None) -> Result:
        if status[0] == "3" and status != "304":
            return "location"
        if content is None:
            return "nothing"
        match content.kind:
            case "json":
                return self._shape(content)
            case "text":
                return "text"
            case "binary" | "form" | "multipart" | "events" | "lines":
                return "bytes"

    def _inputs(self, operation: Operation) -> list[Input]:
        order = {("path", name): n for n, name in enumerate(variables_of(operation.path))}
        require_distinct(operation.parameters, f"`{operation.label}`")
        made_up = ("header", (operation.sdk.id_header or "").lower())
        ranked = sorted(
            operation.parameters, key=lambda p: order.get((p.location, p.name), len(order))
        )
        return [
            Input(
                parameter,
                self._shape(parameter),
                parameter.location == "path" or (parameter.required and parameter.key != made_up),
            )
            for parameter in ranked
        ]

    def _payloads(self, operation: Operation) -> list[Payload]:
        """The usual one comes first."""
        if not operation.body:
            return []
        usual = self._sent_content(operation)
        contents = sorted(operation.body.contents, key=lambda content: content is not usual)
        return [self._payload(operation.body, content) for content in contents]

    def _payload(self, body: Body, content: Content) -> Payload:
        shape = FILE if content.kind == "binary" else self._shape(content)
        record, *others = (kind for kind in alternatives(shape) if kind != NULL or shape == NULL)
        fields = None
        if isinstance(record, Record) and not others and content.kind != "lines":
            shape, fields = record, list(record.fields)
        return Payload(content, shape, body.required, body.description, fields)


def _answers(operation: Operation) -> Iterator[Typed]:
    for response in _successes(operation):
        content = main_content(response.contents)
        yield from [content] if content and content.kind == "json" else []
        yield from (event for content in response.contents for event in content.events)
    yield from filter(None, [_lines_content(operation)])


def _successes(operation: Operation) -> list[Response]:
    """A redirect is followed, unless it is all that the operation answers with."""
    main = operation.main_response
    is_redirect = bool(main and main.status[0] == "3")
    return [
        response
        for response in operation.responses
        if response is main
        or response.status[0] == "2"
        or response.status == "304"
        or (is_redirect and response.status[0] == "3")
    ]


def _lines_content(operation: Operation) -> Content | None:
    """An operation that has events too streams those."""
    contents = [content for response in _successes(operation) for content in response.contents]
    if any(content.events for content in contents):
        return None
    return next((content for content in contents if content.kind == "lines"), None)


def _error_contents(operation: Operation) -> dict[str, Content]:
    contents = ((error.status, main_content(error.contents)) for error in operation.error_responses)
    return {status: body for status, body in contents if body and body.kind == "json"}


def _is_switch(field: Field) -> bool:
    flags = {Scalar("boolean"), Constant(True, bool)}
    return field.name == "stream" and not flags.isdisjoint(alternatives(field.shape))


def _is_query_switch(flag: Input) -> bool:
    return flag.parameter.location == "query" and _is_switch(Field(flag.parameter.name, flag.shape))


def holds_records(shape: Shape) -> bool:
    return any(isinstance(member, Record) for member in reachable([shape]))
