"""An example call in TypeScript."""

from apivow.emit.python.source import Code
from apivow.emit.sdk.typescript.methods import keyed_inputs, member_name
from apivow.emit.sdk.typescript.source import key, literal
from apivow.ir.examples import Examples
from apivow.ir.sdk.examples import example_body, example_input
from apivow.ir.sdk.plan import Method

_WIDTH = 48


def typescript_example(method: Method, examples: Examples) -> str:
    in_path = (input_ for input_ in method.inputs if input_.parameter.location == "path")
    texts = [literal(example_input(input_, examples)) for input_ in in_path]
    keyed = keyed_inputs(method).items()
    params = {name: example_input(input_, examples) for name, input_ in keyed if input_.required}
    body = example_body(method, examples, Code('new Blob(["..."])'))
    params |= {"body": body} if method.payload and method.payload.fields is None else body
    if len(literal(params)) > _WIDTH:
        lines = "".join(f"  {key(name)}: {literal(value)},\n" for name, value in params.items())
        texts.append(f"{{\n{lines}}}")
    elif params:
        texts.append(literal(params))
    call = f"await client.{'.'.join(map(member_name, method.name))}({', '.join(texts)})"
    if not method.results:
        return f"for await (const event of {call}) {{\n  console.log(event.data);\n}}"
    return f"{call};" if set(method.results.values()) == {"nothing"} else f"const result = {call};"
