"""Models that datamodel-code-generator makes of a published document, against real responses."""

import json
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter, ValidationError

from apivow.common.media_types import MediaType
from apivow.common.statuses import status_key
from apivow.contract.grammar import objects
from apivow.contract.model import Major
from apivow.contract.nodes import Node, Position, to_node
from apivow.contract.schemas import descendants
from apivow.testing.app_under_test import AppUnderTest
from apivow.testing.cases import not_requiring
from apivow.testing.exchanges import Exchange
from apivow.testing.json_lines import read_lines

# pydantic's types for these refuse some values that JSON Schema allows, such as `a@b.test`,
# or base64 that does not hold text.
_NARROWED_FORMATS = (
    "byte",
    "email",
    "idn-email",
    "hostname",
    "uri",
    "uuid1",
    "uuid3",
    "uuid4",
    "uuid5",
    "time",
)


def reading_problems(
    target: AppUnderTest, major: Major, exchanges: list[Exchange]
) -> Iterator[str]:
    """The first for each operation."""
    file = target.root / "generated" / major.name / "openapi.json"
    # The tool makes one model for both directions, which would want a password in a response.
    document = json.loads(file.read_bytes(), object_hook=partial(not_requiring, "writeOnly"))
    components = document.setdefault("components", {}).setdefault("schemas", {})
    # Each body's schema becomes a component, so that the name of its model is known.
    names: dict[str, str] = {}
    bodies = []
    for exchange in exchanges:
        for schema, text in _bodies(exchange, document):
            name = names.setdefault(json.dumps(schema), f"ApivowBody{len(names)}")
            components[name] = schema
            bodies.append((exchange, name, text))
    try:
        module = _models(document, f"apivow_client_models_{major.name}")
        models = {name: TypeAdapter(getattr(module, name)) for name in names.values()}
    except Exception as error:  # noqa: BLE001
        yield f"datamodel-code-generator makes no usable models of {major.name}: {error!r:.600}"
        return
    problems: dict[str, str] = {}
    for exchange, name, text in bodies:
        try:
            models[name].validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the body"
            problem = f"a generated model cannot read the {exchange.status} response"
            problems.setdefault(
                exchange.operation.id, exchange.describe(f"{problem}: {place}: {first['msg']}")
            )
    yield from problems.values()


def _bodies(exchange: Exchange, document: dict[str, Any]) -> Iterator[tuple[Any, str | bytes]]:
    """The JSON in a response, each piece with its published schema."""
    operation, sent = exchange.operation, exchange.media_type
    node = document["paths"].get(operation.path, {}).get(operation.method.lower(), {})
    responses = node.get("responses", {})
    response = responses.get(status_key(exchange.status, responses), {})
    while "$ref" in response:
        response = document["components"]["responses"][response["$ref"].rpartition("/")[2]]
    contents = response.get("content", {}).items()
    schemas = (media.get("schema") for key, media in contents if MediaType.parse(key).covers(sent))
    if not (schema := next(schemas, None)) or not exchange.response.content:
        return
    if sent.is_json:
        yield schema, exchange.response.content
    elif sent.is_json_lines:
        yield from _lines(exchange, schema)
    elif sent.essence == "text/event-stream" and operation.events:
        yield from _events(exchange.response.content.decode(), schema.get("anyOf", [schema]))


def _lines(exchange: Exchange, schema: Any) -> Iterator[tuple[Any, str]]:
    """A spec's own `schema` may be that of all the items, of their text, or of one item."""
    declared = exchange.operation.response_for(exchange.status)
    for content in declared.contents if declared else ():
        if content.kind == "lines" and content.media_type.covers(exchange.media_type):
            written = content.node.get("schema")
            types = exchange.major.schemas.types(written) - {"null"} if written else {"array"}
            items = read_lines(exchange.response.content)
            if types == {"array"}:
                yield schema, json.dumps(items)
            elif types != {"string"}:
                yield from ((schema, json.dumps(item)) for item in items)


def _events(stream: str, frames: list[Any]) -> Iterator[tuple[Any, str]]:
    for block in stream.split("\n\n")[:-1]:
        fields = dict(line.partition(": ")[::2] for line in block.split("\n"))
        schemas = [
            frame["properties"]["data"].get("contentSchema")
            for frame in frames
            if frame["properties"]["event"].get("const") in (None, fields.get("event"))
        ]
        if "data" in fields and schemas and all(schemas):
            yield schemas[0] if len(schemas) == 1 else {"anyOf": schemas}, fields["data"]


def _without_key_patterns(document: Node) -> Node:
    """The tool would refuse either the keys that a pattern allows, or those beside them."""
    for schema in list(descendants(*objects(document, "schema"))):
        schema.pop("unevaluatedProperties", None)
        if schema.pop("patternProperties", None):
            schema.pop("additionalProperties", None)
    return document


def _models(document: dict[str, Any], name: str) -> ModuleType:
    # Late, since it is slow to import and a project with no handlers never gets here.
    from datamodel_code_generator import DataModelType, InputFileType, generate

    # pydantic looks up a model's forward references in its module.
    module = sys.modules[name] = ModuleType(name)
    with warnings.catch_warnings(action="ignore"):
        source = generate(
            json.dumps(_without_key_patterns(to_node(document, Position(name, 1)))),
            input_file_type=InputFileType.OpenAPI,
            output_model_type=DataModelType.PydanticV2BaseModel,
            type_mappings=[f"string+{format_}=string" for format_ in _NARROWED_FORMATS],
            treat_dot_as_module=False,
            formatters=[],
        )
        exec(compile(str(source), name, "exec"), vars(module))  # noqa: S102
    return module
