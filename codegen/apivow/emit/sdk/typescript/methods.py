"""A resource's methods: their signatures, and the declarations that they hand to the core."""

from collections.abc import Iterable, Iterator
from typing import Any

from apivow.contract.names import Claim, pascal, settle
from apivow.contract.nodes import drop_empty
from apivow.emit.sdk.typescript.shapes import Shapes
from apivow.emit.sdk.typescript.source import (
    camel,
    camel_keys,
    comment,
    documentation,
    key,
    literal,
    variable,
)
from apivow.emit.sdk.typescript.types import Types
from apivow.ir.sdk.declarations import (
    body_facts,
    deprecation_facts,
    operation_facts,
    pagination_facts,
    parameter_facts,
    socket_facts,
    stream_facts,
)
from apivow.ir.sdk.field_names import fields_named, sdk_name
from apivow.ir.sdk.plan import Input, Method, Payload, Plan, Result
from apivow.ir.shapes.model import WIDE_INTEGER, Shape

_OWN_VARIABLES = frozenset({"params", "options", "core", "models"})
_LOCATIONS = ("query", "querystring", "header", "cookie")


def member_name(text: str) -> str:
    """Of a method, or of a resource after those that hold it."""
    # An object with a `then` would be taken for a promise.
    names = map(camel, text.split("."))
    return ".".join(f"{name}_" if name in ("constructor", "then") else name for name in names)


def resource_class(resource: str) -> str:
    name = camel(resource)
    return f"{name[0].upper()}{name[1:]}Resource"


def keyed_inputs(method: Method) -> dict[str, Input]:
    """By key in `params`. One that is taken says where its parameter goes."""
    payload = method.payload
    fields = map(sdk_name, payload.fields or ()) if payload else ()
    taken = {*fields, *["body"] * bool(payload and payload.fields is None)}
    taken |= {"stream"} if method.events or method.lines else set()
    claims = {}
    for rank, location in enumerate(_LOCATIONS):
        for index, input_ in enumerate(method.inputs):
            if input_.parameter.location == location:
                text = sdk_name(input_.parameter)
                name = text if location == "query" else camel(text)
                preferred = location + pascal(name) if name in taken else name
                claims[index] = Claim(preferred, f"{location}/{text}", rank)
        taken |= {claim.name for claim in claims.values()}
    return {name: method.inputs[index] for index, name in settle(claims).items()}


class TypeScriptMethod:
    def __init__(self, method: Method, plan: Plan, types: Types, shapes: Shapes) -> None:
        self.name = member_name(method.name.method)
        self.constant = f"${self.name}"
        self._method = method
        self._plan = plan
        self._types = types
        self._shapes = shapes
        self._keyed = keyed_inputs(method)
        in_path = [input_ for input_ in method.inputs if input_.parameter.location == "path"]
        texts = [sdk_name(input_.parameter) for input_ in in_path]
        names = settle({text: Claim(variable(text, _OWN_VARIABLES), text) for text in texts})
        self.positional = dict(zip(names.values(), in_path, strict=True))
        self.declaration = self._declaration()

    @property
    def comment(self) -> str:
        described = self.positional.items()
        tags = [
            f"@param {k} {input_.parameter.description}"
            for k, input_ in described
            if input_.parameter.description
        ]
        tags += ["@deprecated"] * bool(self._method.operation.notice)
        return comment("\n\n".join([self._method.description, "\n".join(tags)]), 2)

    @property
    def signatures(self) -> list[str]:
        """Any overloads, and then the implementation."""
        method, types = self._method, self._types
        whole = " | ".join(dict.fromkeys(map(types.result, method.results.values())))
        events = [
            f"core.StreamEvent<{literal(name) if name else 'string'}, {types.result(data)}>"
            for name, data in method.delivered.items()
        ]
        unknown = [] if "" in method.events else ["core.UnknownEvent"]
        stream = f"core.Stream<{' | '.join([*events, *unknown])}>"
        if method.lines:
            stream = f"core.Lines<{types.result(method.lines.item)}>"
        results = {"": self._promise(whole) if whole else f"core.ApiPromise<{stream}>"}
        if method.is_dual or method.lines:
            results = {
                "stream?: false": results[""],
                "stream: true": f"core.ApiPromise<{stream}>",
                "stream?: boolean": f"core.ApiPromise<{stream} | {whole}>",
            }
        usual = method.payload
        others = [own for own in method.other_payloads if self._body(own) != self._body(usual)]
        overloads = [
            self._signature(self._params(payload, flag), _options(payload, usual), result)
            for payload in [*others, usual]
            for flag, result in results.items()
        ]
        if not overloads[1:]:
            return overloads
        untyped = ("params?: object", "options?: core.RequestOptions", "unknown")
        return [*overloads, self._signature(*untyped)]

    def _promise(self, whole: str) -> str:
        if item := self._method.item:
            return f"core.PagePromise<{whole}, {self._types.of(item, 'models.')}>"
        return f"core.ApiPromise<{whole}>"

    def _signature(self, params: str, options: str, result: str) -> str:
        in_path = [f"{name}: {self._input(own.shape)}" for name, own in self.positional.items()]
        listed = "".join(f"    {parameter},\n" for parameter in [*in_path, params, options])
        return f"{self.name}(\n{listed}  ): {result}"

    def _body(self, payload: Payload | None) -> str:
        if payload and payload.content.kind == "lines":
            item = self._types.of(payload.shape, "models.")
            return f"core.LinesInput<{item}> | core.FileInput"
        return self._input(payload.shape) if payload else ""

    def _params(self, payload: Payload | None, flag: str) -> str:
        members = [
            (name, self._input(input_.shape), input_.required, documentation(input_.parameter))
            for name, input_ in self._keyed.items()
        ]
        parts: list[str] = []
        is_needed = flag.endswith("true") or payload is not self._method.payload
        if payload and payload.fields is None:
            members.append(("body", self._body(payload), payload.required, payload.description))
        elif payload and payload.fields is not None:
            name = self._body(payload)
            parts.append(name if payload.required else f"Partial<{name}>")
            is_needed |= payload.required and any(field.required for field in payload.fields)
        is_needed |= any(required for _, _, required, _ in members)
        lines = [
            f"{comment(text, 6)}      {key(name)}{'?' * (not required)}: {type_};\n"
            for name, type_, required, text in members
        ]
        lines += [f"      {flag};\n"] if flag else []
        parts += [f"{{\n{''.join(lines)}    }}"] if lines else []
        return f"params{'?' * (not is_needed)}: {' & '.join(parts) or 'core.NoParams'}"

    def _input(self, shape: Shape) -> str:
        """Any integer argument takes a `bigint`, since it may be an id that came as one."""
        return self._types.of(WIDE_INTEGER if shape == WIDE_INTEGER else shape, "models.")

    def _declaration(self) -> dict[str, str]:
        method = self._method
        inputs = [*((None, input_) for input_ in self.positional.values()), *self._keyed.items()]
        events = {name: self._result(shape) for name, shape in method.delivered.items()}
        facts = drop_empty(
            name=f"{member_name(method.name.resource)}.{self.name}",
            method=method.operation.method,
            path=method.path,
            parameters=[self._parameter(*pair) for pair in inputs],
            body=method.payload and self._body_facts(method.payload),
            otherBodies=list(map(self._body_facts, method.other_payloads)),
            results={status: self._result(result) for status, result in method.results.items()},
            errors={
                status: self._shapes.of_response(shape) for status, shape in method.errors.items()
            },
            pagination=_pagination(method),
            stream=method.events and {"events": events, **self._stream_facts()},
            lines=self._lines_facts(),
            **camel_keys(operation_facts(method, self._plan)),
        )
        if (deprecation := deprecation_facts(method)) is not None:
            facts["deprecation"] = deprecation
        return {name: literal(value) for name, value in facts.items()}

    def _body_facts(self, payload: Payload) -> dict[str, Any]:
        return drop_empty(
            mediaType=str(payload.content.media_type),
            kind=payload.content.kind,
            spread=payload.fields is not None,
            **body_facts(payload, self._method, self._plan),
            shape=self._shapes.of_request(payload.shape),
        )

    def _lines_facts(self) -> dict[str, Any] | None:
        if not (lines := self._method.lines):
            return None
        item, switch = self._answer(lines.item), self._method.switch
        return drop_empty(mediaType=lines.media_type, item=item, switch=switch)

    def _stream_facts(self) -> dict[str, object]:
        link = socket_facts(self._method, self._plan)
        facts = camel_keys(stream_facts(self._method))
        return facts | ({"socket": camel_keys(link)} if link else {})

    def _result(self, result: Result) -> Any:
        return result if isinstance(result, str) else {"json": self._answer(result)}

    def _answer(self, shape: Shape) -> Any:
        holds_a_secret = self._plan.answers_with_a_secret(self._method.operation)
        return self._shapes.of_response(shape, holds_a_secret=holds_a_secret)

    def _parameter(self, name: str | None, source: Input) -> dict[str, Any]:
        parameter = source.parameter
        own = {"in": parameter.location, "name": parameter.name}
        keyed = {} if name is None else {"key": name}
        shape = drop_empty(shape=self._shapes.of_request(source.shape))
        return keyed | own | parameter_facts(parameter, self._method, self._plan) | shape


def _options(payload: Payload | None, usual: Payload | None) -> str:
    if payload is None or payload is usual:
        return "options?: core.RequestOptions"
    media_type = payload.content.media_type
    wanted = "string" if media_type.is_range else literal(str(media_type))
    return f"options: core.RequestOptions & {{ contentType: {wanted} }}"


def _pagination(method: Method) -> dict[str, Any] | None:
    """The core walks a page that already has the SDK's names."""
    if not (facts := pagination_facts(method)):
        return None
    for role in facts.keys() & {"items", "next", "has_more", "total"}:
        is_in_item = role == "next" and facts["kind"] == "item_id"
        starts = [method.item] if is_in_item and method.item else method.json_results
        facts[role] = list(_sdk_path(facts[role], starts))
    return camel_keys(facts)


def _sdk_path(names: Iterable[str], shapes: list[Shape]) -> Iterator[str]:
    for name in names:
        fields = fields_named(name, shapes)
        yield next(map(sdk_name, fields), name)
        shapes = [field.shape for field in fields]
