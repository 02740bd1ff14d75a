"""The declarations that tell the runtime how to serve a major."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from apivow.common.error_templates import Slot
from apivow.common.media_types import carried_by
from apivow.contract.failures import failure_codes, refusals_of
from apivow.contract.model import Content, Encoding, Event, Operation, Parameter, SecurityScheme
from apivow.contract.nodes import Schema
from apivow.emit.python.annotations import is_own_literal
from apivow.emit.server.interface import Handler, Interface, Outcome, Tag
from apivow.emit.server.notices import notice_headers
from apivow.emit.server.schema_writer import SchemaWriter
from apivow.emit.server.webhooks import WebhookFunction, webhook_functions
from apivow.emit.source import Code, call, literal
from apivow.ir.error_bodies import ErrorBody
from apivow.ir.shapes.ambiguous_unions import ambiguous_records

_DEFAULT_STYLES = ("form", "simple")


class Routes:
    def __init__(self, interface: Interface, scheme_attributes: dict[str, str]) -> None:
        major = interface.major
        self.requests, self.responses = (
            SchemaWriter(view, major.schemas, interface.shapes)
            for view in (interface.api.requests, interface.api.responses)
        )
        self.error_bodies: dict[ErrorBody, tuple[Code, Code]] = {}
        """The name and the value of each constant."""
        self.signatures: dict[str, Code] = {}
        self._interface = interface
        self.notice = notice_headers(major.notice, interface.contract.policy)
        usual = interface.api.error_bodies.usual
        self.usual_error_body = usual and self._error_body(usual)
        handlers = {
            id(handler.operation): (tag, handler)
            for tag in interface.tags
            for handler in tag.handlers
        }
        self.operations = [
            self._handled(*handlers[id(operation)])
            if id(operation) in handlers
            else self._operation(operation, serves=operation.serves)
            for operation in major.operations
        ]
        outcomes = (outcome for _, handler in handlers.values() for outcome in handler.outcomes)
        self.response_headers = sorted(
            {header.name for outcome in outcomes for header in outcome.headers.values()}
        )
        self.webhooks = [self._webhook(function) for function in webhook_functions(interface)]
        for record in ambiguous_records(interface.shapes.sent):
            self.requests.add_model(interface.annotations.names[record], record.schemas)
        if not major.is_surface and major.name != interface.contract.implemented:
            # A bridge builds this major's responses from JSON.
            for record in ambiguous_records(interface.shapes.received):
                self.responses.add_model(interface.annotations.names[record], record.schemas)
        self.schemes = {
            name: _scheme(scheme, scheme_attributes[name])
            for name, scheme in major.schemes.items()
            if scheme.kind != "unsupported"
        }

    def _operation(self, operation: Operation, **keywords: Any) -> Code:
        bodies = self._interface.api.error_bodies
        declared = bodies.declared(operation)
        is_usual = all(body is bodies.usual for body in declared.values())
        error_bodies = {k: v and self._error_body(v) for k, v in declared.items() if not is_usual}
        notice = operation.notice if operation.deprecated else None
        arguments = (operation.id, operation.method, operation.path)
        return call(
            "Operation",
            *arguments,
            security=operation.security,
            notice=notice_headers(notice, self._interface.contract.policy),
            is_retired=operation.retired or None,
            multi_segment=list(operation.multi_segment),
            **keywords,
            error_bodies=error_bodies,
            failures=self._failures(operation),
        )

    def _failures(self, operation: Operation) -> dict[str, Code]:
        codes = failure_codes(self._interface.contract.registries, operation)
        names = {failure: code.name for failure, code in codes.items()}
        return {
            failure: Code(f"({status}, {literal(names.get(failure))})")
            for failure, status in operation.failure_statuses.items()
            if failure in refusals_of(operation)
        }

    def _handled(self, tag: Tag, handler: Handler) -> Code:
        operation, module = handler.operation, f"{tag.module}_api"
        body = operation.body and call(
            "Body",
            [self._request_content(content, operation) for content in operation.body.contents],
            required=operation.body.required or None,
            max_bytes=operation.max_body_bytes,
        )
        signature = self._signature(
            f"{handler.method}_operation",
            request=Code(f"{module}.{handler.request.name}"),
            parameters=[
                self._parameter(parameter, name, self.requests, operation.id)
                for name, parameter in handler.parameters.items()
            ],
            body=body,
            responses=[self._response(outcome, handler, module) for outcome in handler.outcomes],
        )
        return self._operation(
            operation,
            handler=f"{tag.module}.{handler.method}",
            is_adapted=operation.id in self._interface.fit.adapted or None,
            is_pass_through=operation.is_pass_through or None,
            signature=signature,
        )

    def _signature(self, name: str, **keywords: Any) -> Code:
        assert name not in self.signatures
        self.signatures[name] = call("Signature", **keywords)
        return Code(f"lambda: signatures.{name}")

    def _webhook(self, function: WebhookFunction) -> Code:
        webhook, label = function.operation, ("webhook", function.name)
        signature = self._signature(
            f"{function.name}_webhook",
            parameters=[
                self._parameter(parameter, name, self.responses, *label)
                for name, parameter in function.parameters.items()
            ],
            body=function.content
            and call("Body", [self._content(function.content, self.responses, *label)]),
        )
        return call("Operation", webhook.id, webhook.method, webhook.path, signature=signature)

    def _parameter(
        self, parameter: Parameter, attribute: str, writer: SchemaWriter, *label: str
    ) -> Code:
        default = self._interface.major.schemas.default(parameter.schema)
        is_on_the_class = is_own_literal(default, self._interface.shapes.of(parameter))
        return call(
            "Parameter",
            parameter.location,
            parameter.name,
            attribute,
            self._interface.annotation(parameter),
            writer.add(parameter.schema, *label, attribute),
            required=parameter.required or None,
            style=None if parameter.style in _DEFAULT_STYLES else parameter.style,
            explode=parameter.explode or None,
            default=None if default is None or is_on_the_class else literal(default),
            allow_empty=(parameter.allow_empty and not parameter.required) or None,
            encodings=_encodings(parameter.encodings, writer, *label),
            is_multi_segment=parameter.is_multi_segment or None,
        )

    def _request_content(self, content: Content, operation: Operation) -> Code:
        if operation.is_pass_through:
            content = replace(content, kind="binary", schema=True)
        label = (operation.id, "body")
        return self._content(content, self.requests, *label, is_file=operation.takes_a_file)

    def _content(
        self, content: Content, writer: SchemaWriter, *label: str, is_file: bool = False
    ) -> Code:
        if carried_by(content.kind) not in ("value", "items"):
            lengths = self._lengths(content.schema, "minLength", "maxLength")
            is_secret = self._interface.major.schemas.annotation("writeOnly", content.schema)
            if is_secret and writer is self.responses:
                lengths["max_length"] = 0
            held_as = Code("UploadedFile") if is_file else None
            return call("Content", str(content.media_type), content.kind, type=held_as, **lengths)
        typed = (
            self._interface.annotation(content),
            writer.add(content.schema, *label, content.kind),
        )
        return call(
            "Content",
            str(content.media_type),
            content.kind,
            *typed,
            encodings=_encodings(content.encodings, writer, *label),
            **self._lengths(content.list_schema, "minItems", "maxItems"),
        )

    def _lengths(self, schema: Schema, least: str, most: str) -> dict[str, int | None]:
        parts = self._interface.major.schemas.parts(schema)
        return {
            "min_length": max((int(part[least]) for part in parts if least in part), default=None),
            "max_length": min((int(part[most]) for part in parts if most in part), default=None),
        }

    def _response(self, outcome: Outcome, handler: Handler, module: str) -> Code:
        label = (handler.operation.id, outcome.response.status)
        contents = []
        if (content := outcome.content) and carried_by(content.kind) == "events":
            events = [self._event(event, handler, module) for event in content.events]
            end_data = handler.operation.sdk.stream.end_data
            contents.append(
                call(
                    "Content",
                    str(content.media_type),
                    content.kind,
                    events=events,
                    end_data=end_data,
                )
            )
        elif content:
            contents.append(self._content(content, self.responses, *label))
        return call(
            "Response",
            outcome.response.status,
            *contents,
            headers=[
                self._parameter(header, name, self.responses, *label)
                for name, header in outcome.headers.items()
            ],
            reply=outcome.reply and Code(f"{module}.{outcome.reply.name}"),
            is_bare=outcome.is_bare or None,
        )

    def _event(self, event: Event, handler: Handler, module: str) -> Code:
        return call(
            "EventKind",
            event.name,
            Code("Event" if event.name is None else f"{module}.{handler.events[event.name].name}"),
            self._interface.annotation(event),
            self.responses.add(event.schema, handler.operation.id, "event", event.name or ""),
            is_json=None if event.is_json else False,
        )

    def _error_body(self, body: ErrorBody) -> Code:
        if body not in self.error_bodies:
            name = Code(f"_ERROR_BODY_{len(self.error_bodies) + 1}")
            key = self.responses.add(body.schema, "error", "body")
            value = call("ErrorBody", str(body.media_type), key, with_slots(body.template))
            self.error_bodies[body] = (name, value)
        return self.error_bodies[body][0]


def _encodings(
    encodings: Mapping[str, Encoding], writer: SchemaWriter, *label: str
) -> dict[str, Code]:
    return {
        name: call(
            "Encoding",
            how.style,
            how.explode,
            content_types=list(map(str, how.content_types)),
            headers=[_part_header(header, writer, *label, name) for header in how.headers],
        )
        for name, how in encodings.items()
    }


def _part_header(header: Parameter, writer: SchemaWriter, *label: str) -> Code:
    """It is checked and then passed on as text, so it needs no type."""
    return call(
        "Parameter",
        "header",
        header.name,
        "",
        Code("object"),
        writer.add(header.schema, *label, header.name),
        required=header.required or None,
        style=None if header.style in _DEFAULT_STYLES else header.style,
        explode=header.explode or None,
    )


def with_slots(template: Any) -> Any:
    match template:
        case Slot(role, otherwise, values, item):
            arguments = [role] if otherwise is ... else [role, otherwise]
            return call("Slot", *arguments, values=dict(values), item=with_slots(item))
        case dict():
            return {key: with_slots(value) for key, value in template.items()}
        case list():
            return [with_slots(value) for value in template]
        case _:
            return template


def _scheme(scheme: SecurityScheme, attribute: str) -> Code:
    location = "authorization" if scheme.kind == "http" else scheme.location
    return call("Scheme", attribute, location, scheme.key)
