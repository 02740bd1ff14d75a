"""A resource's methods: their signatures, and the declarations that they hand to the core."""

import re
from textwrap import indent
from typing import NamedTuple

from apivow.contract.names import pascal
from apivow.emit.python.models import withheld_names
from apivow.emit.python.names import identifier
from apivow.emit.sdk.python.annotations import SdkAnnotations, tag_attribute
from apivow.emit.sdk.python.arguments import (
    Argument,
    arguments_of,
    is_lines,
    sources_in,
    takes_null,
)
from apivow.emit.sdk.python.params import Params
from apivow.emit.source import Code, call, literal
from apivow.ir.sdk.declarations import (
    body_facts,
    deprecation_facts,
    operation_facts,
    pagination_facts,
    parameter_facts,
    socket_facts,
    stream_facts,
)
from apivow.ir.sdk.open_shapes import UNKNOWN
from apivow.ir.sdk.plan import Input, Method, Payload, Plan, Result, holds_records
from apivow.ir.shapes.model import (
    Alias,
    Field,
    ListOf,
    Record,
    Shape,
    TaggedUnion,
    alternatives,
    union_of,
)

# `list` is too good a name to lose, so annotations in a resource say `builtins.list`.
_METHOD_NAMES = {"list_": "list"}
_LIST = re.compile(r'("(?:[^"\\]|\\.)*")|\blist\[')


class Signature(NamedTuple):
    parameters: str
    result: str

    @property
    def keyword(self) -> str:
        return "" if self.result == "None" else "return "


def resource_attribute(resource: str) -> str:
    """What follows `client.`."""
    return ".".join(
        name if name in ("models", "api") else identifier(name, {"close", "with_raw_response"})
        for name in resource.split(".")
    )


def resource_class(resource: str) -> str:
    return f"{pascal(identifier(resource))}Resource"


def method_name(method: Method) -> str:
    name = identifier(method.name.method, {"builtins", "overload"})
    return _METHOD_NAMES.get(name, name)


class PythonMethod:
    def __init__(
        self, method: Method, plan: Plan, annotations: SdkAnnotations, params: Params
    ) -> None:
        self.name = method_name(method)
        self.constant = f"_{method.name.method.upper()}"
        self._method = method
        self._plan = plan
        self._annotations = annotations
        self._params = params
        self._type = annotations.declared
        self._by_place = arguments_of(method)
        self._arguments = list(self._by_place.values())
        self._parameters = [self._parameter(argument) for argument in self._arguments]

    @property
    def description(self) -> str:
        described = [argument for argument in self._arguments if argument.description.strip()]
        lines = [
            f"    {argument.name}: {indent(argument.description.strip(), ' ' * 8).lstrip()}"
            for argument in described
        ]
        paragraphs = [
            self._method.description,
            "Deprecated." * bool(self._method.operation.notice),
            "\n".join(["Args:", *lines]) if lines else "",
        ]
        return "\n\n".join(filter(None, paragraphs))

    def signatures(self, stream_class: str) -> list[Signature]:
        """Any overloads, and then the implementation."""
        method, annotations = self._method, self._annotations
        results = dict.fromkeys(map(self._result, method.results.values()))
        whole = " | ".join(sorted(results, key=lambda result: result == "None"))
        item = annotations.result(method.lines.item) if method.lines else self._events()
        stream = f"{stream_class}[{item}]"
        if not (method.is_dual or method.lines):
            return [self._signature(whole or stream)]
        return [
            self._signature(whole, "stream: Literal[False] = False"),
            self._signature(stream, "stream: Literal[True]"),
            self._signature(f"{stream} | {whole}", "stream: bool = False"),
        ]

    def _result(self, result: Result) -> str:
        item = self._method.item
        if item and not isinstance(result, str):
            kinds = alternatives(result)
            if any(isinstance(kind, ListOf) for kind in kinds):
                others = (kind for kind in kinds if not isinstance(kind, ListOf))
                page = f"_core.ListPage[{self._annotations.result(item)}]"
                return " | ".join([page, *(self._other(kind) for kind in others)])
        return self._annotations.result(result)

    def _other(self, kind: Shape) -> str:
        return "_core.Unknown" if kind is UNKNOWN else self._annotations.result(kind)

    def _events(self) -> str:
        events = [self._annotations.event(*event) for event in self._method.delivered.items()]
        return " | ".join(events if self._tag else [*events, "UnknownEvent"])

    @property
    def _tag(self) -> str | None:
        """The tag in the data that says what every event is, so that a new one is `Unknown`."""
        data = self._method.delivered.get("")
        data = data.shape if isinstance(data, Alias) else data
        if len(self._method.delivered) == 1 and isinstance(data, TaggedUnion) and data.members:
            return tag_attribute(data)
        return None

    def _signature(self, result: str, *more: str) -> Signature:
        count = sum(argument.is_positional for argument in self._arguments)
        keywords = [*self._parameters[count:], *more]
        texts = ["self", *self._parameters[:count], *["*"] * bool(keywords), *keywords]
        return Signature(", ".join([*texts, "**options: Unpack[Options]"]), _unshadowed(result))

    def _parameter(self, argument: Argument) -> str:
        shapes = [source.shape for source in argument.sources if not is_lines(source)]
        texts = self._params.members(union_of(shapes)) if shapes else []
        for source in filter(is_lines, argument.sources):
            item = " | ".join(self._params.members(source.shape))
            texts += [f"Iterable[{item}]", f"AsyncIterable[{item}]", "FileInput"]
        members = list(dict.fromkeys(texts))
        default = ""
        if argument.constant is not None:
            default = f" = {literal(argument.constant)}"
        elif not argument.required:
            default = " = ABSENT" if argument.is_nullable else " = None"
            rest = ["Absent", "None"] if argument.is_nullable else ["None"]
            members = [*(member for member in members if member != "None"), *rest]
        return f"{argument.name}: {'Any' if 'Any' in members else ' | '.join(members)}{default}"

    @property
    def declaration(self) -> Code:
        method, operation = self._method, self._method.operation
        events = {name: self._type(shape) for name, shape in method.delivered.items()}
        deprecation, paging, lines = (
            deprecation_facts(method),
            pagination_facts(method),
            method.lines,
        )
        return call(
            "Operation",
            f"{resource_attribute(method.name.resource)}.{self.name}",
            operation.method,
            method.path,
            parameters=[
                self._declared_parameter(argument.name, argument.source)
                for argument in self._arguments
                if isinstance(argument.source, Input)
            ],
            bodies=list(map(self._declared_body, method.payloads)),
            results={status: self._type(result) for status, result in method.results.items()},
            errors={status: self._type(shape) for status, shape in method.errors.items()},
            holds_a_secret=self._plan.answers_with_a_secret(operation) or None,
            has_a_secret_url=self._plan.has_a_secret_url(operation) or None,
            stream=self._streaming(events) if method.events else None,
            lines=lines
            and call("Lines", lines.media_type, self._type(lines.item), switch=method.switch),
            paging=paging and call("Paging", **paging),
            **operation_facts(method, self._plan),
            deprecation=None if deprecation is None else literal(deprecation),
        )

    def _streaming(self, events: object) -> Code:
        link = socket_facts(self._method, self._plan)
        socket = link and call("SocketLink", **link)
        return call(
            "Streaming",
            events,
            **stream_facts(self._method),
            tag=self._tag,
            socket=socket,
        )

    def _declared_parameter(self, name: str, source: Input) -> Code:
        parameter = source.parameter
        return call(
            "Parameter",
            name,
            parameter.location,
            parameter.name,
            type=self._type(source.shape) if holds_records(source.shape) else None,
            **parameter_facts(parameter, self._method, self._plan),
        )

    def _declared_body(self, payload: Payload) -> Code:
        content, shape = payload.content, payload.shape
        sources = [
            (self._by_place["body", name], source) for name, source in sources_in(payload).items()
        ]
        fields = [(argument, source) for argument, source in sources if isinstance(source, Field)]
        names = {argument.name: field.name for argument, field in fields}
        return call(
            "Body",
            str(content.media_type),
            content.kind,
            type=None if content.kind == "binary" else self._type(payload.shape),
            fields=None if payload.fields is None else literal(names),
            nullable=[argument.name for argument, source in sources if takes_null(source)],
            **body_facts(payload, self._method, self._plan),
            read_only=sorted(withheld_names(shape, is_sdk=True))
            if isinstance(shape, Record)
            else None,
            constants={
                field.name: field.default
                for argument, field in fields
                if payload.required and field.default is not None and argument.constant is None
            },
        )


def _unshadowed(annotation: str) -> str:
    return _LIST.sub(lambda found: found[0] if found[1] else "builtins.list[", annotation)
