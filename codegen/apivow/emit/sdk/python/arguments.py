"""A method's arguments, which are its parameters and the fields of each of its bodies."""

from dataclasses import dataclass

from apivow.contract.names import Claim, settle
from apivow.emit.python.models import documentation
from apivow.emit.python.names import attribute_names
from apivow.ir.sdk.field_names import sdk_name
from apivow.ir.sdk.plan import Input, Method, Payload
from apivow.ir.shapes.model import ANY, NULL, Field, alternatives

_OPTIONS = frozenset(
    {"options", "locals", "timeout", "max_retries", "content_type", "websocket"}
    | {"part_headers", "headers_from_body", "extra_headers", "extra_query", "extra_body"}
)
_OTHER_BODY = "other body"
_LOCATIONS = ("body", "path", "query", "querystring", "header", "cookie", _OTHER_BODY)


@dataclass(frozen=True)
class Argument:
    name: str
    sources: list[Input | Field | Payload]
    """More than one where several media types have it."""
    required: bool
    constant: object = None
    """Its only value, in every media type."""

    @property
    def source(self) -> Input | Field | Payload:
        return self.sources[0]

    @property
    def description(self) -> str:
        source = self.source
        if isinstance(source, Payload):
            return source.description
        return documentation(source.parameter if isinstance(source, Input) else source)

    @property
    def is_positional(self) -> bool:
        return isinstance(self.source, Input) and self.source.parameter.location == "path"

    @property
    def is_nullable(self) -> bool:
        return any(map(takes_null, self.sources))


def takes_null(source: Input | Field | Payload) -> bool:
    if isinstance(source, Input) or is_lines(source):
        return False
    return not {ANY, NULL}.isdisjoint(alternatives(source.shape))


def is_lines(source: Input | Field | Payload) -> bool:
    return isinstance(source, Payload) and source.content.kind == "lines"


def sources_in(payload: Payload) -> dict[str, Field | Payload]:
    if payload.fields is None:
        return {"body": payload}
    return {field.name: field for field in payload.fields}


def arguments_of(method: Method) -> dict[tuple[str, str], Argument]:
    """By location and name on the wire.

    Where two share a name, the usual body's keeps it and the other says where it goes.
    """
    sources: dict[tuple[str, str], list[Input | Field | Payload]] = {
        (input_.parameter.location, input_.parameter.name): [input_] for input_ in method.inputs
    }
    texts: dict[str, dict[str, str]] = {location: {} for location in _LOCATIONS}
    for input_ in method.inputs:
        texts[input_.parameter.location][input_.parameter.name] = sdk_name(input_.parameter)
    for payload in method.payloads:
        for name, source in sources_in(payload).items():
            if ("body", name) not in sources:
                text = sdk_name(source) if isinstance(source, Field) else name
                texts["body" if payload is method.payload else _OTHER_BODY][name] = text
            sources.setdefault(("body", name), []).append(source)
    reserved = _OPTIONS | ({"stream"} if method.events or method.lines else set())
    claims: dict[tuple[str, str], Claim] = {}
    for rank, (group, own) in enumerate(texts.items()):
        location = "body" if group == _OTHER_BODY else group
        taken = {claim.name for claim in claims.values()}
        spelled = attribute_names(own.values(), reserved)
        for name, text in own.items():
            preferred = f"{location}_{spelled[text]}" if spelled[text] in taken else spelled[text]
            claims[location, name] = Claim(preferred, f"{location}/{name}", rank)
    names = settle(claims)
    return {key: _argument(names[key], own, method) for key, own in sources.items()}


def _argument(name: str, sources: list[Input | Field | Payload], method: Method) -> Argument:
    if isinstance(sources[0], Input):
        return Argument(name, sources, sources[0].required)
    if not (len(sources) == len(method.payloads) and method.payloads[0].required):
        return Argument(name, sources, False)
    first, *others = constants = [getattr(source, "default", None) for source in sources]
    is_needed = all(own.required for own in sources) and all(c is None for c in constants)
    return Argument(name, sources, is_needed, first if all(c == first for c in others) else None)
