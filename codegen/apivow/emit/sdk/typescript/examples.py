"""An example call in TypeScript."""

from typing import Any

from apivow.emit.sdk.typescript.methods import keyed_inputs, member_name
from apivow.emit.sdk.typescript.source import key, literal
from apivow.emit.source import Code
from apivow.ir.examples import Examples, example_origin
from apivow.ir.sdk.examples import (
    example_body,
    example_credentials,
    is_shown_by_line,
    sent_part_headers,
)
from apivow.ir.sdk.field_names import sdk_name
from apivow.ir.sdk.plan import Input, Method, Plan
from apivow.ir.shapes.model import ANY, Field, ListOf, MapOf, Record, Shape, alternatives

_WIDTH = 48
_BLOB, _FILE = Code('new Blob(["..."])'), Code('new File(["..."], "FILE")')


def typescript_client(plan: Plan, package: str) -> str:
    options = literal({"baseUrl": example_origin(plan.major), **example_credentials(plan)})
    head = f"import {{ Client }} from {literal(package)};"
    return f"{head}\n\nconst client = new Client({options});"


def typescript_webhook(package: str) -> str:
    head = f"import {{ verifyWebhook }} from {literal(package)};"
    return f"{head}\n\nconst event = await verifyWebhook(body, headers, secret);"


def typescript_example(method: Method, examples: Examples) -> str:
    if method.item:
        return _loop("item", example_call(method, examples))
    if is_shown_by_line(method):
        return _loop("item", f"await {example_call(method, examples, as_stream=True)}")
    call = f"await {example_call(method, examples)}"
    if not method.results:
        return _loop("event", call, ".data")
    return f"{call};" if set(method.results.values()) == {"nothing"} else f"const result = {call};"


def example_call(method: Method, examples: Examples, *, as_stream: bool = False) -> str:
    in_path = (input_ for input_ in method.inputs if input_.parameter.location == "path")
    texts = [literal(_value(input_, examples)) for input_ in in_path]
    keyed = keyed_inputs(method).items()
    params = {name: _value(input_, examples) for name, input_ in keyed if input_.required}
    body = example_body(method, examples, _BLOB, _FILE)
    headers = sent_part_headers(method, examples, body)
    if payload := method.payload:
        body = _renamed(body, payload.shape)
        body = [body] if payload.content.kind == "lines" else body
        params |= {"body": body} if payload.fields is None else body
    params |= {"stream": True} if as_stream and (method.is_dual or method.lines) else {}
    if len(literal(params)) > _WIDTH:
        lines = "".join(f"  {key(name)}: {literal(value)},\n" for name, value in params.items())
        texts.append(f"{{\n{lines}}}")
    elif params:
        texts.append(literal(params))
    texts += [literal({"partHeaders": headers})] if headers else []
    return f"client.{'.'.join(map(member_name, method.name))}({', '.join(texts)})"


def _loop(name: str, source: str, member: str = "") -> str:
    return f"for await (const {name} of {source}) {{\n  console.log({name}{member});\n}}"


def _value(argument: Input, examples: Examples) -> Any:
    return _renamed(examples.parameter(argument.parameter), argument.shape)


def _renamed(value: Any, shape: Shape) -> Any:
    """With the SDK's names for its properties."""
    options = alternatives(shape)
    if isinstance(value, list) and (lists := [own for own in options if isinstance(own, ListOf)]):
        return [_renamed(item, lists[0].at(index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    records = ({f.name: f for f in own.fields} for own in options if isinstance(own, Record))
    fields = max(records, key=lambda own: len(own.keys() & value.keys()), default={})
    other = next((own.value for own in options if isinstance(own, MapOf)), ANY)
    places = {name: fields.get(name, Field(name, other)) for name in value}
    return {sdk_name(field): _renamed(value[name], field.shape) for name, field in places.items()}
