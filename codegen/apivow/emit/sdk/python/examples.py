"""An example call in Python."""

from apivow.emit.python.source import Code, literal
from apivow.emit.sdk.python.methods import arguments_of, method_name, resource_attribute
from apivow.ir.examples import Examples
from apivow.ir.sdk.examples import example_body, example_input
from apivow.ir.sdk.plan import Input, Method, Payload

_WIDTH = 48


def python_example(method: Method, examples: Examples) -> str:
    body = example_body(method, examples, Code('b"..."'))
    texts = []
    for argument in arguments_of(method):
        label = "" if argument.is_positional else f"{argument.name}="
        if isinstance(argument.source, Input):
            if argument.required:
                texts.append(label + literal(example_input(argument.source, examples)))
        elif isinstance(argument.source, Payload):
            texts.append(label + literal(body))
        elif argument.source.name in body:
            texts.append(label + literal(body[argument.source.name]))
    listed = ", ".join(texts)
    if len(listed) > _WIDTH:
        listed = "\n" + "".join(f"    {text},\n" for text in texts)
    call = f"client.{resource_attribute(method.name.resource)}.{method_name(method)}({listed})"
    if not method.results:
        return f"with {call} as events:\n    for event in events:\n        print(event.data)"
    return call if set(method.results.values()) == {"nothing"} else f"result = {call}"
