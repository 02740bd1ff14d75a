"""What handlers are written against: for each tag, its requests, its results and a base class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from apivow.common.media_types import carried_by
from apivow.contract.model import (
    Content,
    Event,
    Operation,
    Parameter,
    Response,
    main_content,
)
from apivow.contract.names import Claim, pascal, settle
from apivow.emit.python.annotations import Annotations, is_own_literal
from apivow.emit.python.models import Attribute, Class
from apivow.emit.python.names import attribute_names, identifier, module_name
from apivow.emit.source import Code, literal
from apivow.ir.api import Api
from apivow.ir.bridges import Fit
from apivow.ir.constraints import constraints
from apivow.ir.shapes.major import content_label
from apivow.ir.shapes.model import ANY, NULL, Shape, alternatives, union_of

_REPLY_ATTRIBUTES = frozenset({"body", "status", "media_type"})


@dataclass(frozen=True)
class Outcome:
    """One status with one media type."""

    response: Response
    content: Content | None
    body: str
    """The annotation of its body."""
    headers: dict[str, Parameter]
    """By attribute."""
    reply: Class | None
    is_bare: bool


@dataclass(frozen=True)
class Handler:
    operation: Operation
    method: str
    request: Class
    parameters: dict[str, Parameter]
    """By attribute."""
    outcomes: list[Outcome]
    events: dict[str, Class]
    """By event name."""
    result_name: str

    @property
    def result(self) -> str:
        bare = [outcome.body for outcome in self.outcomes if outcome.is_bare]
        replies = [outcome.reply.name for outcome in self.outcomes if outcome.reply]
        replies += ["Relay"] if self.operation.is_pass_through else []
        members = sorted([*bare, *replies], key=lambda member: member.endswith("None"))
        return " | ".join(members) or "None"

    def returns(self, prefix: str = "") -> str:
        """Its return annotation, where `prefix` leads to the names of its tag's module."""
        return prefix + self.result_name if self.has_result_alias else self.result

    @property
    def has_result_alias(self) -> bool:
        streams = (o.content and carried_by(o.content.kind) != "value" for o in self.outcomes)
        has_replies = any(outcome.reply for outcome in self.outcomes)
        return has_replies or self.operation.is_pass_through or any(streams)

    @property
    def description(self) -> str:
        operation = self.operation
        errors = f"May raise: {', '.join(operation.errors)}." if operation.errors else ""
        paragraphs = (operation.label, operation.summary, operation.description, errors)
        return "\n\n".join(dict.fromkeys(text.strip() for text in paragraphs if text.strip()))


@dataclass(frozen=True)
class Tag:
    module: str
    handlers: list[Handler] = field(default_factory=list)

    @property
    def name(self) -> str:
        return pascal(self.module)


class Interface:
    def __init__(self, api: Api, fit: Fit) -> None:
        self.api, self.fit, self.contract, self.shapes = api, fit, api.contract, api.shapes
        self.major = major = api.major
        self.annotations = Annotations(api.shapes.names)
        handled = api.handled
        claims = {op.id: Claim(pascal(identifier(op.id)), op.id) for op in handled}
        self._stems = settle(claims)
        self._event_names = settle(
            {
                (operation.id, event.name): Claim(
                    f"{self._stems[operation.id]}{pascal(event.name)}Event",
                    f"{operation.id}/{event.name}",
                )
                for operation in handled
                for event in operation.events
                if event.name is not None
            }
        )
        methods = attribute_names(claims)
        tags: dict[str, Tag] = {}
        reserved = {
            "app",
            "adapters",
            "surfaces",
            *(["socket"] if major.socket else []),
        }
        for operation in handled:
            module = module_name(operation.tag, reserved)
            tag = tags.setdefault(pascal(module).lower(), Tag(module))
            tag.handlers.append(self._handler(operation, methods[operation.id]))
        self.tags = sorted(tags.values(), key=lambda tag: tag.module)

    def annotation(self, item: Parameter | Content | Event) -> Code:
        return self.annotations.of(self.shapes.of(item), "models")

    def optional_annotation(self, parameter: Parameter) -> Code:
        return self.annotations.of(_or_null(self.shapes.of(parameter)), "models")

    def _handler(self, operation: Operation, method: str) -> Handler:
        stem = self._stems[operation.id]
        parameters = by_attribute(operation.parameters, frozenset({"body"}))
        attributes = [self._parameter(name, parameter) for name, parameter in parameters.items()]
        events = {
            event.name: Class(
                self._event_names[operation.id, event.name],
                f"Event[{self.annotation(event)}]",
                f"The `{event.name}` event.",
                [],
            )
            for event in operation.events
            if event.name is not None
        }
        return Handler(
            operation=operation,
            method=method,
            request=Class(f"{stem}Request", "", "", [*attributes, *self._body(operation)]),
            parameters=parameters,
            outcomes=list(self._outcomes(operation, events)),
            events=events,
            result_name=f"{stem}Result",
        )

    def _parameter(self, name: str, parameter: Parameter, *, has_default: bool = True) -> Attribute:
        shape = self.shapes.of(parameter)
        default = self.major.schemas.default(parameter.schema) if has_default else None
        text = None
        if not parameter.required and default is None:
            shape, text = _or_null(shape), "None"
        elif not parameter.required and is_own_literal(default, shape):
            text = literal(default)
        if self.shapes.privacy.shows_a_secret(shape, parameter.schema):
            text = _unprinted(text)
        about = f"{parameter.description}\n\n{constraints(self.major.schemas, parameter.schema)}"
        return Attribute(name, self.annotations.of(shape, "models"), text, about)

    def _body(self, operation: Operation) -> list[Attribute]:
        if not (body := operation.body):
            return []
        parsed = () if operation.is_pass_through else body.contents
        values = [content for content in parsed if carried_by(content.kind) == "value"]
        lines = [content for content in parsed if content.kind == "lines"]
        shapes = [self.shapes.of(content) for content in values]
        members: list[str] = [self.annotations.of(union_of(shapes), "models")] if shapes else []
        members += dict.fromkeys(f"Items[{self.annotation(content)}]" for content in lines)
        if not parsed or any(content.kind == "binary" for content in parsed):
            members.insert(0, "UploadedFile" if operation.takes_a_file else "bytes")
        default = None
        if not body.required and shapes and _may_be_null(union_of(shapes)):
            members, default = ["Absent", *members], "ABSENT"
        elif not body.required:
            members, default = [*members, "None"], "None"
        schemas = [content.schema for content in body.contents]
        if self.shapes.privacy.shows_a_secret(union_of(shapes), *schemas):
            default = _unprinted(default)
        return [Attribute("body", " | ".join(members), default, body.description)]

    def _outcomes(self, operation: Operation, events: dict[str, Class]) -> Iterator[Outcome]:
        for response, own in self.api.results(operation):
            headers = by_attribute(own, _REPLY_ATTRIBUTES)
            stem = self._stems[operation.id] + pascal(response.status)
            labels = settle(
                {
                    content.media_type: Claim(
                        stem + pascal(content_label(content, response.contents)),
                        str(content.media_type),
                    )
                    for content in response.contents
                }
            )
            for content in response.contents or [None]:
                body = self._body_annotation(content, events)
                attributes = self._reply_attributes(response, content, headers)
                is_main = content is main_content(response.contents)
                is_bare = (
                    response is operation.main_response
                    and (is_main or bool(content and content.events))
                    and all(field.default for field in attributes if field.name != "status")
                )
                name = labels[content.media_type] if content else stem
                base = f"Reply[{body}]" if content else "EmptyReply"
                reply = Class(name, base, response.description, attributes)
                # Beside an event stream, an async iterator alone is taken for the events.
                has_rival = any(other.events for other in response.contents)
                needs_reply = bool(attributes or not is_bare)
                if has_rival and content and content.kind == "binary":
                    body, needs_reply = "bytes", True
                elif has_rival and content and content.kind == "lines":
                    body, needs_reply = f"Iterable[{self.annotation(content)}]", True
                yield Outcome(
                    response, content, body, headers, reply if needs_reply else None, is_bare
                )

    def _body_annotation(self, content: Content | None, events: dict[str, Class]) -> str:
        if content is None:
            return "None"
        match content.kind:
            case "binary":
                return "Binary"
            case "json" | "text" | "form" | "multipart":
                return self.annotation(content)
            case "lines":
                item = self.annotation(content)
                return f"Iterable[{item}] | AsyncIterable[{item}]"
            case "events":
                kinds = (
                    f"Event[{self.annotation(event)}]"
                    if event.name is None
                    else events[event.name].name
                    for event in content.events
                )
                return f"AsyncIterator[{' | '.join(kinds)}]"

    def _reply_attributes(
        self, response: Response, content: Content | None, headers: dict[str, Parameter]
    ) -> list[Attribute]:
        attributes = [self._parameter(*header, has_default=False) for header in headers.items()]
        if content and content.sent_type.is_range:
            attributes.insert(0, Attribute("media_type", "str"))
        elif content and content.kind == "text" and content.media_type.is_range:
            attributes.insert(0, Attribute("media_type", "str", literal(str(content.sent_type))))
        if not response.status.isdigit():
            attributes.insert(0, Attribute("status", "int"))
        return attributes


def _unprinted(default: str | None) -> str:
    return "_field(repr=False)" if default is None else f"_field(default={default}, repr=False)"


def _may_be_null(shape: Shape) -> bool:
    return not {ANY, NULL}.isdisjoint(alternatives(shape))


def _or_null(shape: Shape) -> Shape:
    return shape if _may_be_null(shape) else union_of([shape, NULL])


def by_attribute(parameters: Sequence[Parameter], reserved: frozenset[str]) -> dict[str, Parameter]:
    """Where locations share a name, the path keeps it and the others say where they are from."""
    counts = Counter(parameter.name for parameter in parameters)
    labels = [
        f"{parameter.name} {parameter.location}"
        if counts[parameter.name] > 1 and parameter.location != "path"
        else parameter.name
        for parameter in parameters
    ]
    names = attribute_names(labels, reserved)
    return {names[label]: parameter for label, parameter in zip(labels, parameters, strict=True)}
