"""An example call in Python."""

from textwrap import indent

from apivow.emit.sdk.python.arguments import arguments_of, is_lines
from apivow.emit.sdk.python.methods import method_name, resource_attribute
from apivow.emit.source import Code, literal
from apivow.ir.examples import Examples, example_origin
from apivow.ir.sdk.examples import (
    example_body,
    example_credentials,
    is_shown_by_line,
    sent_part_headers,
)
from apivow.ir.sdk.plan import Input, Method, Payload, Plan

_WIDTH = 48
_HANDLED = """\
try:
{}
except NotFoundError:
    print("It does not exist.")
except ApiStatusError as error:
    print(error.status, error.code, error.message, error.request_id)
except ApiConnectionError:
    print("The server could not be reached.")"""


def python_client(plan: Plan, package: str) -> str:
    options = (f"{name}={literal(value)}" for name, value in example_credentials(plan).items())
    arguments = ", ".join([literal(example_origin(plan.major)), *options])
    return f"from {package} import Client\n\nclient = Client({arguments})"


def python_webhook(package: str) -> str:
    return f"from {package} import verify_webhook\n\nevent = verify_webhook(body, headers, secret)"


def python_example(method: Method, examples: Examples) -> str:
    if not method.results or is_shown_by_line(method):
        return _stream(method, examples)
    call = _call(method, examples)
    if method.item:
        return f"for item in {call}:\n    print(item)"
    return call if set(method.results.values()) == {"nothing"} else f"result = {call}"


def readme_examples(plan: Plan) -> dict[str, str]:
    """By topic, with the API's own operations."""
    methods, examples = plan.methods.values(), plan.api.request_examples
    texts = {"first": "", "pages": "", "stream": "", "errors": ""}
    if first := next(iter(methods), None):
        texts["first"] = python_example(first, examples)
        found = next((method for method in methods if "{" in method.path), first)
        texts["errors"] = _HANDLED.format(indent(python_example(found, examples), " " * 4))
    if paged := next((method for method in methods if method.item), None):
        texts["pages"] = python_example(paged, examples)
    if streamed := next((method for method in methods if method.events or method.lines), None):
        texts["stream"] = _stream(streamed, examples)
    return texts


def _stream(method: Method, examples: Examples) -> str:
    call = _call(method, examples, *["stream=True"] * bool(method.results))
    if method.lines:
        return f"with {call} as items:\n    for item in items:\n        print(item)"
    return f"with {call} as events:\n    for event in events:\n        print(event.data)"


def _call(method: Method, examples: Examples, *more: str) -> str:
    body = example_body(method, examples, Code('b"..."'), Code('("FILE", b"...")'))
    texts = []
    for argument in arguments_of(method).values():
        label = "" if argument.is_positional else f"{argument.name}="
        if isinstance(argument.source, Input):
            if argument.required:
                texts.append(label + literal(examples.parameter(argument.source.parameter)))
        elif isinstance(argument.source, Payload):
            if argument.source is method.payload:
                texts.append(label + literal([body] if is_lines(argument.source) else body))
        elif method.payload and method.payload.fields and argument.source.name in body:
            texts.append(label + literal(body[argument.source.name]))
    if headers := sent_part_headers(method, examples, body):
        texts.append(f"part_headers={literal(headers)}")
    listed = ", ".join(texts := [*texts, *more])
    if len(listed) > _WIDTH:
        listed = "\n" + "".join(f"    {text},\n" for text in texts)
    return f"client.{resource_attribute(method.name.resource)}.{method_name(method)}({listed})"
