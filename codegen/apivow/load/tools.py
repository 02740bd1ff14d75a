"""mcp.yaml, and the operations that `x-mcp` makes tools of."""

import re
from collections.abc import Iterable, Mapping
from typing import assert_never

from apivow.common.media_types import carried_by
from apivow.common.paths import full_path
from apivow.contract.diagnostics import Report, suggest
from apivow.contract.extensions import DEPRECATION
from apivow.contract.model import Content, Major, Mcp, Operation, Parameter, Tool
from apivow.contract.nodes import Node, Schema, drop_empty, to_node
from apivow.contract.schemas import APPLICATORS, ASSERTIONS, Schemas

_PLAIN_KEYWORDS = {"type", "properties", "required", "allOf", "additionalProperties"}


def read_mcp(node: Node | None, majors: Mapping[str, Major], report: Report) -> Mcp | None:
    """None if there is no mcp.yaml and no operation is marked."""
    live = {name: major for name, major in majors.items() if major.status != "retired"}
    names = [name for name, major in live.items() if not major.is_surface]
    if not names:
        return None
    source = node.get("major", names[0]) if node else names[0]
    if node and source not in names:
        fix = suggest(source, names, f"Name one of: {', '.join(names)}.")
        report.error("major", node.at("major"), f"`{source}` is not a major that is served.", fix)
        return None
    tools: dict[str, Tool] = {}
    for major in (major for major in live.values() if major.is_surface or major.name == source):
        marked = (op for op in major.operations if op.node.get("x-mcp", False) is not False)
        for operation in (operation for operation in marked if not operation.retired):
            tool = _tool(operation, major, report)
            if (first := tools.setdefault(tool.name, tool)) is not tool:
                message = f"The tool name `{tool.name}` is already used at {first.position}."
                report.error("tool", tool.position, message, "Give `x-mcp` a `name`.")
    if node is None and not tools:
        return None
    node = node if node is not None else Node({}, next(iter(tools.values())).position)
    mcp = Mcp(
        paths=tuple(node.get("paths", ["/mcp"])),
        major=source,
        instructions=node.get("instructions", ""),
        is_lenient=node.get("lenient", False),
        max_batch=int(node.get("max_batch", 100)),
        tools=tools,
        position=node.position,
    )
    _check_paths(mcp, majors.values(), report)
    return mcp


def _check_paths(mcp: Mcp, majors: Iterable[Major], report: Report) -> None:
    for major in majors:
        for operation in major.operations:
            for path in {full_path(p, operation.path) for p in major.prefixes} & {*mcp.paths}:
                message = f"`{path}` is also a path of the MCP endpoint."
                fix = "Give the endpoint other `paths` in mcp.yaml."
                report.error("prefix", operation.position, message, fix)


def _tool(operation: Operation, major: Major, report: Report) -> Tool:
    marks, at = operation.node.child("x-mcp"), operation.at("x-mcp")
    body = min(filter(_rank, operation.request_contents), key=_rank, default=None)
    if obstacle := _obstacle(operation, body):
        message = f"`{operation.id}` cannot be a tool: {obstacle}."
        report.error("tool", at, message, "Remove `x-mcp`.")
    parameters = _by_argument(operation.parameters, has_body=bool(body))
    arguments: dict[str, Schema] = {name: _described(p) for name, p in parameters.items()}
    required = [name for name, parameter in parameters.items() if parameter.required]
    is_spread, is_open = False, False
    if body and operation.body:
        fields, needed = major.schemas.properties(body.schema), major.schemas.required(body.schema)
        is_spread = _is_plain_object(body.schema, major.schemas) and not fields.keys() & parameters
        is_spread = is_spread and (operation.body.required or not needed)
        if is_spread:
            arguments |= {name: _all_of(field, body) for name, field in fields.items()}
            required += sorted(needed)
            is_open = major.schemas.annotation("additionalProperties", body.schema) is not False
        else:
            arguments["body"] = body.schema
            required += ["body"] if operation.body.required else []
    omitted = tuple(marks.get("omit", ()))
    for name in omitted:
        if name in required or arguments.pop(name, None) is None:
            fix = suggest(name, arguments.keys() - {*required}, "Name an optional one.")
            report.error("tool", marks.at("omit"), f"`{name}` is no optional argument.", fix)
    schema = {"type": "object", "properties": arguments, "required": required}
    return Tool(
        name=marks.get("name") or re.sub(r"[^A-Za-z0-9_-]+", "_", operation.id)[:128],
        description=marks.get("description", ""),
        major=major.name,
        operation=operation,
        parameters={name: p for name, p in parameters.items() if name not in omitted},
        body=body,
        is_body_spread=is_spread,
        omitted=omitted,
        arguments=to_node(schema if is_open else {**schema, "additionalProperties": False}, at),
        result=_result_schema(operation, major.schemas),
        position=at,
    )


def _rank(body: Content) -> int:
    """Which body a tool takes, from 1 up. It is 0 for one that JSON arguments cannot fill."""
    match body.kind:
        case "json":
            return 1
        case "form":
            return 2
        case "text":
            return 3
        case "multipart" | "binary" | "events" | "lines":
            return 0
        case kind:
            assert_never(kind)


def _obstacle(operation: Operation, body: Content | None) -> str | None:
    successes = [response for response in operation.responses if not response.is_error]
    kinds = {carried_by(content.kind) for response in successes for content in response.contents}
    if operation.visibility == "internal":
        return "it is internal, and a tool is a promise"
    if operation.serves:
        return "it serves a document"
    if operation.is_pass_through:
        return "it passes bytes through"
    if operation.body and operation.body.required and not body:
        return "its body is not JSON, a form or text"
    return "it answers only with a stream" if kinds == {"events"} else None


def _by_argument(parameters: Iterable[Parameter], *, has_body: bool) -> dict[str, Parameter]:
    named: dict[str, Parameter] = {}
    for parameter in sorted(parameters, key=lambda parameter: parameter.location != "path"):
        name = parameter.name
        while name in named or (has_body and name == "body"):
            name = f"{parameter.location}_{name}"
        named[name] = parameter
    return named


def _described(parameter: Parameter) -> Schema:
    schema = parameter.schema
    notes = {key: parameter.node.get(key) for key in ("description", "deprecated", DEPRECATION)}
    if schema is not False and (notes := drop_empty(**notes)):
        return (
            schema.derive({**schema, **notes})
            if isinstance(schema, Node)
            else Node(notes, parameter.position)
        )
    return schema


def _all_of(schemas: list[Schema], body: Content) -> Schema:
    return schemas[0] if len(schemas) == 1 else Node({"allOf": schemas}, body.position)


def _is_plain_object(schema: Schema, schemas: Schemas) -> bool:
    """Whether its properties, and which are required, say all there is to say of it."""
    parts = schemas.parts(schema)
    keywords = {key for part in parts for key in part} & (APPLICATORS | ASSERTIONS)
    has_map = any(isinstance(part.get("additionalProperties"), Node) for part in parts)
    is_object = schemas.types(schema) == {"object"} and bool(schemas.properties(schema))
    return is_object and keywords <= _PLAIN_KEYWORDS and not has_map


def _result_schema(operation: Operation, schemas: Schemas) -> Schema | None:
    responses = operation.successes
    contents = [c for r in responses for c in r.contents if carried_by(c.kind) != "events"]
    are_objects = all(c.kind == "json" and schemas.types(c.schema) == {"object"} for c in contents)
    if not (contents and are_objects and all(response.contents for response in responses)):
        return None
    results = [content.schema for content in contents]
    return results[0] if len(results) == 1 else Node({"anyOf": results}, contents[0].position)
